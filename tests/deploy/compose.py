"""docker-compose.yml as compose reads it, and its services as plain processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

from tests.support.processes import Process, need

ROOT = Path(__file__).parents[2]


def run_compose(folder, *arguments):
    """As in a clone at `folder`, so that the developer's own .env stays out."""
    plugin = (
        shutil.which("docker") and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    program = ["docker", "compose"] if plugin else [need("docker-compose")]
    options = ["--file", ROOT / "docker-compose.yml", "--project-directory", folder, "--profile", "gpu"]
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    return subprocess.run([*program, *options, *arguments], capture_output=True, text=True, env=env)


def read_compose(folder, **settings):
    """With a new .env from deploy/write-env.sh, and `settings` added to it."""
    subprocess.run([ROOT / "deploy/write-env.sh", folder / ".env"], check=True, capture_output=True)
    with (folder / ".env").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in settings.items())
    ended = run_compose(folder, "config", "--format", "json")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def swapped(text, swaps):
    for old, new in swaps.items():
        text = text.replace(old, str(new))
    return text


class Service(Process):
    """Has started once its health check passes. The check's program must be on PATH."""

    def __init__(self, name, port, command, env, check):
        super().__init__(port)
        self.name, self.url = name, f"http://127.0.0.1:{port}"
        self._command, self._env, self._check = command, env, check

    def begin(self):
        """Start it without waiting, so that several can load at once."""
        self.process = self._launch()

    def healthy(self):
        assert self.running, self.log()
        return self._answers()

    def _launch(self):
        return self._spawn(self._command, env=self._env)

    def _answers(self):
        with socket.socket() as probe:  # Far cheaper than the check, which is a process.
            if probe.connect_ex(("127.0.0.1", self.port)):
                return False
        return subprocess.run(self._check, env=self._env, capture_output=True).returncode == 0
