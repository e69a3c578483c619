import logging
import os
import subprocess
import sys

import pytest
from opentelemetry import trace

from memfold_engine.engine import Engine
from memfold_engine.indexer import sync
from memfold_engine.ingest import storing
from memfold_engine.runs import turns
from memfold_engine.runtime import logs
from memfold_engine.settings import load_settings
from tests.support.apps import bearer, client_of
from tests.support.engines import Memory, example_chat
from tests.support.llm import ScriptedLlm, error
from tests.support.processes import free_port

TEXT, NAME, SECRET = "Zqtext", "Zqname", "Zqsecret"
USER = f"/v1/users/{NAME}"


@pytest.fixture
def start_logging():
    """Sets logging up as in a server at its most talkative."""
    handlers = logging.root.handlers[:]
    yield lambda: logs.configure("debug")
    logging.root.handlers[:] = handlers
    logging.captureWarnings(False)
    logging.getLogger("memfold").setLevel(logging.NOTSET)


def test_failures_put_no_text_name_or_secret_in_logs_metrics_or_errors(make_engine, start_logging, capsys, monkeypatch):
    def crash(*arguments):
        raise ValueError(f"{TEXT} {arguments}")

    start_logging()
    down = f"memfold:{SECRET}@127.0.0.1:{free_port()}"
    with ScriptedLlm(lambda request: error(400, f"{SECRET} {request}")) as llm:
        secrets = {"api_key": SECRET, "llm_api_key": SECRET, "qdrant_api_key": SECRET}
        engine = make_engine(llm_url=llm.url, qdrant_url=f"http://{down}", **secrets)
        memory, http = Memory(engine, NAME), client_of(engine)
        http.headers.update(bearer(SECRET))
        memory.send([*example_chat(20), {"text": f"I love {TEXT}."}])
        assert memory.compress(100).llm_error
        monkeypatch.setattr(turns, "fold", crash)
        http.post(f"{USER}/compress")
        memory.work()
        monkeypatch.setattr(storing, "store", crash)
        errors = [
            http.post(f"{USER}/events", json={"events": [{"text": TEXT}]}),
            http.post(f"{USER}/events", json={"events": [{"text": [TEXT], "time": TEXT, "metadata": TEXT}]}),
            http.post(f"{USER}/events", content=f'{{"{TEXT}', headers={"Content-Type": "application/json"}),
            http.post(f"{USER}/recall", json={"query": TEXT, "scope": TEXT}),
            http.get(f"{USER}/{TEXT}"),
            http.get(f"{USER}/context", headers=bearer(SECRET + "2")),
        ]
        assert [reply.status_code for reply in errors] == [500, 422, 422, 422, 404, 401]
        sync.sync_next(engine)
        http.post(f"{USER}/recall", json={"query": TEXT})
        public = capsys.readouterr().err + http.get("/metrics").text + "".join(reply.text for reply in errors)
        own = http.get("/v1/status").text + http.get(f"{USER}/runs").text
    assert [
        action for action in ("llm_failed", "run_failed", "request_failed", "index_sync") if action not in public
    ] == []
    assert [mark for mark in (TEXT, NAME, SECRET) if mark in public] == []
    assert [mark for mark in (TEXT, SECRET) if mark in own] == []


@pytest.mark.parametrize(("setting", "scheme"), [("database_url", "postgresql"), ("redis_url", "redis")])
def test_an_unreachable_server_is_named_without_its_password(start_logging, capsys, setting, scheme):
    start_logging()
    address = f"127.0.0.1:{free_port()}"
    engine = Engine(load_settings(api_key="key", **{setting: f"{scheme}://memfold:{SECRET}@{address}/0"}))
    reply = client_of(engine).delete(USER, headers=bearer("key"))
    engine.close()
    assert reply.status_code == 503
    assert address in reply.text
    assert SECRET not in reply.text + capsys.readouterr().err


def test_importing_the_engine_switches_off_the_telemetry_of_its_libraries():
    script = (
        "import os, memfold_engine; from huggingface_hub import constants; "
        "print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    clean = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "DO_NOT_TRACK"}
    assert subprocess.check_output([sys.executable, "-c", script], env=clean, text=True) == "True 1\n"


def test_requests_are_not_traced_where_opentelemetry_is_set_up(engine, monkeypatch):
    asked = []

    class Provider(trace.TracerProvider):
        def get_tracer(self, *arguments, **_):
            asked.append(arguments)
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "_TRACER_PROVIDER", Provider())
    assert client_of(engine).get(f"{USER}/context").is_success
    assert asked == []
