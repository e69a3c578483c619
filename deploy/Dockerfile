# Build from the repository's root: docker build -f deploy/Dockerfile -t memfold .
ARG PYTHON_VERSION=3.11.14

# The full image has a compiler, for a dependency that has no wheel for this processor.
FROM python:${PYTHON_VERSION}-trixie AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY deploy/requirements.txt .
RUN python -m venv /opt/memfold && /opt/memfold/bin/pip install --no-deps -r requirements.txt
COPY . .
# `pip check` stops the build when requirements.txt has fallen behind pyproject.toml.
RUN /opt/memfold/bin/pip install --no-deps . && /opt/memfold/bin/pip check

FROM python:${PYTHON_VERSION}-slim-trixie
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home memfold && install -d -o memfold -g memfold /data /models
COPY --from=build /opt/memfold /opt/memfold
ENV PATH=/opt/memfold/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    MEMFOLD_HOME=/data \
    HF_HOME=/models \
    HF_HUB_DISABLE_TELEMETRY=1 \
    ORT_DISABLE_TELEMETRY=1 \
    DO_NOT_TRACK=1
USER 10001:10001
WORKDIR /data
EXPOSE 8420 9420
ENTRYPOINT ["memfold"]
CMD ["serve", "--host", "0.0.0.0"]
