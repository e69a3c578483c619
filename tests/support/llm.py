"""A scripted LLM server whose replies have vLLM's shapes. It stands in for a real one's bad days."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memfold_engine.text.claims import claim_of
from tests.support.threaded import ThreadedServer

MODEL = "scripted/model"
_LINE = re.compile(r"^\[(\d+)\] (?:([^:\n]+): )?(.*)$", re.MULTILINE)
_ITEM = re.compile(r"^\((\d+)\) (.*)$", re.MULTILINE)
_DATE = re.compile(r"(?:\d+ )?[A-Z][a-z]+ 20\d\d")


def lines_of(request):
    """The numbered lines that a request shows the model, as (number, speaker, text)."""
    return [(int(number), speaker, text) for number, speaker, text in _LINE.findall(request["messages"][-1]["content"])]


def items_of(request):
    """The numbers of the current items that a request shows the model, by their text."""
    return {text: int(number) for number, text in _ITEM.findall(request["messages"][-1]["content"])}


def fact(text, *rests_on, who="Ana", topic="", **fields):
    return who, topic, {"text": text, "from": rests_on, "rank": 3, "wish": False, "replaces": []} | fields


def facts(*written, keep=()):
    """The content of a reply. `keep` has the numbers of the current items that are unchanged."""
    subjects = {("Ana", ""): list(keep)} if keep else {}
    for who, topic, item in written:
        subjects.setdefault((who, topic), []).append(item)
    return json.dumps({"subjects": [{"who": who, "topic": t, "items": own} for (who, t), own in subjects.items()]})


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
    """What a good model would write: the current items, and the first clause of each line that starts with "I"."""
    own = [(number, speaker, text) for number, speaker, text in lines_of(request) if text.startswith("I ")]
    written = (fact(text[2:].partition(", ")[0], number, who=speaker or "user") for number, speaker, text in own)
    return facts(*written, keep=items_of(request).values())


def verdicts(request, doubts=lambda text: False):
    """What a good judge would answer. A true item shares a word with its events, and adds no name or number."""
    events, _, items = request["messages"][-1]["content"].rpartition("\nItems:\n")
    said = dict(re.findall(r"^\[(\d+)\] (.*(?:\n \| .*)*)", events, re.MULTILINE))
    answers = {}
    for number, cited, text in re.findall(r"^(\d+)\. \[([\d,]+)\] \(.*?\) (.*)$", items, re.MULTILINE):
        known, own = claim_of(" ".join(said[n] for n in cited.split(","))), claim_of(_DATE.sub("", text))
        holds = own.terms & known.terms and own.names <= known.terms and own.numbers <= known.numbers
        answers[number] = bool(holds) and not doubts(text)
    return json.dumps(answers)


class ScriptedLlm(ThreadedServer):
    """`script(request)` gives the content of a reply, or a (status, body) pair. `hang` holds every reply back.

    Requests to judge items are answered by `judge`, and are listed in `judged` and not in `requests`.
    """

    def __init__(self, script=faithful, window=4096, owned_by="vllm", key=None, port=0):
        self.script, self.key, self.requests, self.keys_seen = script, key, [], set()
        self.judge, self.judged = verdicts, []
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
        judging = request["messages"][0]["content"].startswith("Check memory items")
        (self.judged if judging else self.requests).append(request)
        self._awake.wait()
        reply = (self.judge if judging else self.script)(request)
        return reply if isinstance(reply, tuple) else completion(reply)

    def __exit__(self, *_):
        self.wake()
        super().__exit__()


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
