import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


class BreakingHub(BaseHTTPRequestHandler):
    """Promises a file, and hangs up before sending any of it."""

    def do_GET(self):
        self.send_response(200)
        for name, value in {"Content-Length": "90000", "ETag": '"abc"', "X-Repo-Commit": "a" * 40}.items():
            self.send_header(name, value)
        self.end_headers()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), BreakingHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_that_breaks_off_ends_in_one_clear_line(hub, tmp_path):
    settings = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
    command = [Path(sys.executable).with_name("memfold"), "reindex"]
    done = subprocess.run(command, env=os.environ | settings, cwd=tmp_path, capture_output=True, text=True, check=False)
    said = [line for line in done.stderr.splitlines() if line.strip() and "model_download" not in line]
    assert done.returncode != 0
    assert len(said) == 1, done.stderr[-2000:]
    assert all(words in said[0] for words in ("MEMFOLD_EMBEDDING_MODEL", "tokenizer.json", "network"))
