"""A reverse proxy before a test's own server, which can fail as nginx does or hold requests back."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.threaded import ThreadedServer

_BAD_GATEWAY = httpx.Response(502, html="<html><body><h1>502 Bad Gateway</h1></body></html>")


class Relay(ThreadedServer):
    """While `broken` is true, every request gets a page of HTML with the status 502."""

    def __init__(self, upstream):
        self.broken, self.seen = False, []
        self._holds = {}
        self._client = httpx.Client(base_url=upstream, trust_env=False, timeout=120)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"relay": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    @contextmanager
    def holding(self, text):
        """Requests with this text in their path or body wait until the block ends. Yields the list of those."""
        released, waiting = self._holds[text] = threading.Event(), []
        try:
            yield waiting
        finally:
            del self._holds[text]
            released.set()

    def answer(self, method, path, headers, body):
        line = f"{method} {path} {body.decode()}"
        for text, (released, waiting) in self._holds.copy().items():
            if text in line:
                waiting.append(line)
                released.wait()
        reply = _BAD_GATEWAY if self.broken else self._client.request(method, path, headers=headers, content=body)
        self.seen.append(line)
        return reply

    def __exit__(self, *_):
        super().__exit__()
        self._client.close()


class _Handler(BaseHTTPRequestHandler):
    def _reply(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.relay.answer(self.command, self.path, self.headers.items(), body)
        with suppress(ConnectionError):  # The browser has left the page.
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_DELETE = _reply

    def log_message(self, *_):
        pass
