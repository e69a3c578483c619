"""A scripted model server for the proxy. It streams, and a script decides every byte of its reply."""

import json
import select
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from typing import NamedTuple

from tests.support.llm import MODEL, completion
from tests.support.threaded import ThreadedServer

DONE = b"data: [DONE]\n\n"
UNTIL_THE_PROXY_LEAVES, CUT = object(), object()


class Answer(NamedTuple):
    chunks: Iterable
    """Bytes to send, a threading.Event to wait for, UNTIL_THE_PROXY_LEAVES, or CUT to drop the connection."""
    status: int = 200
    headers: tuple = (("Content-Type", "text/event-stream"),)


class Seen(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def fields(self):
        return json.loads(self.body)


def event(delta, finish_reason=None, index=0):
    choice = {"index": index, "delta": delta, "finish_reason": finish_reason}
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": MODEL, "choices": [choice]}
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()


def streamed(text):
    halves = text[: len(text) // 2], text[len(text) // 2 :]
    return [*(event({"role": "assistant", "content": half}) for half in halves), event({}, "stop"), DONE]


def streamed_call(name, arguments):
    start = {"index": 0, "id": "call_1", "type": "function", "function": {"name": name, "arguments": ""}}
    rest = [{"index": 0, "function": {"arguments": piece}} for piece in (arguments[:5], arguments[5:])]
    calls = (event({"role": "assistant", "tool_calls": [call]}) for call in (start, *rest))
    return [*calls, event({}, "tool_calls"), DONE]


def whole(body, status=200, headers=()):
    return Answer([json.dumps(body).encode()], status, (("Content-Type", "application/json"), *headers))


def saying(text):
    return lambda fields: Answer(streamed(text)) if fields.get("stream") else whole(completion(text)[1])


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class ScriptedUpstream(ThreadedServer):
    def __init__(self):
        self.script, self.seen, self.left = saying("Noted."), [], threading.Event()
        self._server = _Server(("127.0.0.1", 0), type("Handler", (_Handler,), {"upstream": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.upstream.seen.append(Seen(self.path, {name.lower(): v for name, v in self.headers.items()}, body))
        answer = self.upstream.script(json.loads(body or "{}"))
        self.send_response(answer.status)
        for header in (*answer.headers, ("Transfer-Encoding", "chunked")):
            self.send_header(*header)
        with suppress(ConnectionError):
            self.end_headers()
            for chunk in chain(answer.chunks, [b""]):
                self._send(chunk)

    def _send(self, chunk):
        if chunk is CUT:
            self.connection.shutdown(socket.SHUT_RDWR)
        elif chunk is UNTIL_THE_PROXY_LEAVES:
            if select.select([self.connection], [], [], 60)[0]:
                self.upstream.left.set()
        elif isinstance(chunk, threading.Event):
            chunk.wait(120)
        else:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    do_GET = do_POST = _answer

    def log_message(self, *_):
        pass
