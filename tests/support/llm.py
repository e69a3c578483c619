"""A scripted LLM server whose replies have vLLM's shapes. It stands in for a real one's bad days."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted/model"
_LINE = re.compile(r"^\[(\d+)\] (?:([^:\n]+): )?(.*)$", re.MULTILINE)


def lines_of(request):
    """The numbered lines that a request shows the model, as (number, speaker, text)."""
    block = request["messages"][-1]["content"].partition("\nEarlier notes")[0]
    return [(int(number), speaker, text) for number, speaker, text in _LINE.findall(block)]


def fact(text, line, replaces=()):
    return text, line, replaces


def facts(*written, digest=None, topic=""):
    """The content of a reply."""
    notes = {}
    for text, line, _ in written:
        notes.setdefault(line, []).append(text)
    outdated = [{"line": old, "by": line} for _, line, replaces in written for old in replaces]
    return json.dumps({"notes": notes, "outdated": outdated, "digest": digest or {}, "topic": topic})


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content} | message,
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return 200, {"id": "chatcmpl-1", "object": "chat.completion", "model": MODEL, "choices": [choice], "usage": usage}


def error(status, message):
    return status, {"error": {"message": message, "type": "BadRequestError", "param": None, "code": status}}


def faithful(request):
    """What a good model would write: each line that starts with "I", in the third person."""
    own = [(number, speaker, text) for number, speaker, text in lines_of(request) if text.startswith("I ")]
    return facts(*(fact(f"{speaker} {text[2:].partition(', ')[0].rstrip('.')}.", n) for n, speaker, text in own))


class ScriptedLlm:
    """`script(request)` gives the content of a reply, or a (status, body) pair. `hanging` holds every reply back."""

    def __init__(self, script=faithful, window=4096, owned_by="vllm", key=None, port=0):
        self.script, self.key, self.requests, self.keys_seen = script, key, [], set()
        self.models = [{"id": MODEL, "object": "model", "owned_by": owned_by, "max_model_len": window}]
        self._awake = threading.Event()
        self._awake.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), type("Handler", (_Handler,), {"llm": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def hang(self):
        self._awake.clear()

    def wake(self):
        self._awake.set()

    def answer(self, path, authorization, request):
        self.keys_seen.add(authorization)
        if self.key and authorization != f"Bearer {self.key}":
            return 401, {"error": "Unauthorized"}
        if path == "/v1/models":
            return 200, {"object": "list", "data": self.models}
        if path != "/v1/chat/completions":
            return 404, {"detail": "Not Found"}
        self.requests.append(request)
        self._awake.wait()
        reply = self.script(request)
        return reply if isinstance(reply, tuple) else completion(reply)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.wake()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def _reply(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.llm.answer(self.path, self.headers.get("Authorization"), json.loads(body or "{}"))
        payload = json.dumps(reply).encode()
        with suppress(ConnectionError):  # The client gave up waiting.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    do_GET = do_POST = _reply

    def log_message(self, *_):
        pass
