"""A scripted OpenAI-compatible embedding endpoint, which hashes words into vectors."""

import json
import re
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.threaded import ThreadedServer


class ScriptedEmbedder(ThreadedServer):
    """Another `model` or `size` gives other vectors. `status(texts)` is the HTTP status of each reply."""

    def __init__(self):
        self.model, self.size, self.status, self.keys_seen = "first", 64, lambda texts: 200, set()
        self.complaint = "scripted"
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"embedder": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def vector(self, text):
        vector = [0.01] * self.size
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(f"{word} {self.model}".encode()) % 1009 % self.size] += 1
        return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.embedder.keys_seen.add(self.headers.get("Authorization"))
        status = self.embedder.status(texts) if self.path == "/v1/embeddings" else 404
        # Last first: only `index` says which text a row is for.
        rows = [{"index": at, "embedding": self.embedder.vector(text)} for at, text in enumerate(texts)][::-1]
        payload = json.dumps({"data": rows} if status == 200 else {"error": self.embedder.complaint}).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass
