name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # .ci/run installs Debian's packages. Ubuntu's Chromium is a snap.
    container:
      image: python:3.11-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  stack:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      COMPOSE_FILE: docker-compose.yml:.github/test-ports.yml
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the tests, with the image's versions
        run: |
          pip install 'uv<1'
          uv venv
          uv pip install --constraint deploy/requirements.txt --group dev --editable .
      - run: deploy/write-env.sh && echo MEMFOLD_TARGET_TOKENS=800 >>.env
      - name: Build the image
        run: docker compose build
      - name: Start the stack
        run: docker compose up --detach --wait --wait-timeout 600 --scale worker=2
      - name: Smoke test
        run: .venv/bin/python -m tests.deploy.smoke --workers 2
      - name: Index contract, against the Qdrant server
        env:
          TEST_QDRANT_URL: http://127.0.0.1:6333
        run: |
          TEST_QDRANT_API_KEY=$(sed -n 's/^MEMFOLD_QDRANT_API_KEY=//p' .env) \
            .venv/bin/pytest tests/storage/test_index_contract.py
      - if: failure()
        run: docker compose ps --all && docker compose logs --tail 200
