"""A body that is wrong all over, or that stops arriving, does not tie the server up."""

import json
import socket
import threading
import tracemalloc

import pytest
import uvicorn

from memfold_engine.ingest import stream_entries
from memfold_engine.storage.stream import StreamEntry
from memfold_schemas import limits
from memfold_server.api.app import make_app
from tests.support.apps import client_of
from tests.support.processes import wait_until

USER = "/v1/users/ana"
JSON = {"Content-Type": "application/json"}


def unknown(count):
    return {f"f{n}": 1 for n in range(count)}


def with_peak(work):
    """The result, and the most memory that Python held for it. Unlike time, that is the same on a busy machine."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("request_line", "make", "named"),
    [
        (f"POST {USER}/events", lambda: {"events": [{"text": "Hi"} | unknown(100)] * 1000}, "events.0.f0: "),
        (f"POST {USER}/events", lambda: {"events": [{"text": "Hi"} | unknown(50_000)]}, "events.0.f0: "),
        (f"POST {USER}/events", lambda: {"events": [{"id": "", "time": "x", "pinned": 7}] * 10_000}, "events.0.text: "),
        (f"POST {USER}/events", lambda: unknown(50_000) | {"events": []}, "f0: "),
        (f"POST {USER}/recall", lambda: unknown(50_000) | {"query": "bees"}, "f0: "),
        (f"POST {USER}/messages", lambda: unknown(50_000) | {"text": "Hi"}, "f0: "),
        (f"POST {USER}/compress", lambda: unknown(50_000), "f0: "),
        (f"POST {USER}/rollback", lambda: unknown(50_000) | {"version": 1}, "f0: "),
        (f"PUT {USER}/events/1/pin", lambda: unknown(50_000) | {"pinned": True}, "f0: "),
        ("POST /v1/dead-letters/1/replay", lambda: unknown(50_000) | {"user": "ana", "text": "Hi"}, "f0: "),
    ],
)
def test_refusing_a_body_with_very_many_faults_costs_little_more_than_parsing_it(engine, request_line, make, named):
    http, body = client_of(engine), json.dumps(make()).encode()
    http.request(*request_line.split(), json=[])  # A route's first request builds its validators.
    _, parsing = with_peak(lambda: json.loads(body))
    reply, refusing = with_peak(lambda: http.request(*request_line.split(), content=body, headers=JSON))
    assert (reply.status_code, reply.json()["detail"][: len(named)]) == (422, named)
    assert refusing < 2 * parsing


def test_a_stream_entry_with_very_many_faults_costs_little_more_than_parsing_it():
    payload = json.dumps(unknown(50_000) | {"user": "ana", "text": "Hi", "id": "1", "time": "2025-01-01"}).encode()
    _, parsing = with_peak(lambda: json.loads(payload))
    parsed, refusing = with_peak(lambda: stream_entries.parse_entry(StreamEntry("1-0", {b"event": payload})))
    assert parsed.reason.startswith("f0: ")
    assert refusing < 2 * parsing


def test_a_wrong_field_is_not_hidden_by_many_that_are_null(engine):
    http, event = client_of(engine), dict.fromkeys(unknown(100)) | {"text": "Hi"}
    assert http.post(f"{USER}/events", json={"events": [event]}).json()["accepted"] == 1
    assert "timestamp: " in http.post(f"{USER}/events", json={"events": [event | {"timestamp": 1}]}).text


@pytest.fixture
def impatient_address(engine, monkeypatch):
    monkeypatch.setattr(limits, "BODY_PAUSE_SECONDS", 0.2, raising=False)
    server = uvicorn.Server(uvicorn.Config(make_app(engine), log_config=None, ws="none", timeout_keep_alive=600))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_until(lambda: server.started)
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("path", [f"{USER}/events", "/mcp"])
@pytest.mark.parametrize("start", ["Content-Length: 99\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"])
def test_a_body_that_stops_arriving_is_answered_and_its_connection_closed(impatient_address, path, start):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\nContent-Type: application/json\r\n"
    with socket.create_connection(impatient_address, timeout=10) as connection, connection.makefile() as replies:
        connection.sendall((head + start).encode())
        reply = replies.read()
    assert reply.startswith("HTTP/1.1 408")
    assert json.loads(reply.partition("\n\n")[2])["code"] == "unavailable"
