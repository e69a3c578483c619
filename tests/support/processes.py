"""Child processes on loopback: starting them, waiting for them and ending them."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest

DEBIAN_PACKAGES = {
    "postgres": "postgresql",
    "initdb": "postgresql",
    "node": "nodejs",
    "promtool": "prometheus",
    "chromedriver": "chromium-driver",
}
START_SECONDS = 120
STOP_SECONDS = 15


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(predicate, seconds=30, what="the condition"):
    """The first true value of `predicate()`, or a TimeoutError that names `what`."""
    deadline = time.monotonic() + seconds
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


def need(program):
    """The program's path. Without it the test is skipped, or in CI fails."""
    # Debian keeps Postgres's server programs off PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if found := shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), *map(str, debian)])):
        return found
    reason = f"{program} is not installed (on Debian: apt-get install {DEBIAN_PACKAGES.get(program, program)})"
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


class Process:
    """A server in its own process group, with a temporary folder and a port that outlast a restart.

    A `with` block starts it if it is not running, and at the end stops it and removes the folder.
    """

    stop_signal = signal.SIGTERM

    def __init__(self, port=None):
        self.name = type(self).__name__
        self.port = port or free_port()
        self._temporary = tempfile.TemporaryDirectory(prefix=f"test-{self.name.lower()}-")
        self.folder = Path(self._temporary.name)
        self._log = self.folder / "output.log"
        self._log.touch()
        self._final_log = None
        self.process = None

    def _launch(self):
        raise NotImplementedError

    def _answers(self):
        raise NotImplementedError

    def _spawn(self, command, **options):
        with self._log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": subprocess.STDOUT}
            return subprocess.Popen(command, cwd=self.folder, start_new_session=True, **streams, **options)

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        """Start it, unless it is running, and wait until it answers."""
        if self.running:
            return self
        self.process = self._launch()
        try:
            wait_until(lambda: not self.running or self._answers(), START_SECONDS, f"{self.name} to answer")
        except BaseException as error:
            # Its own process group shields it from Ctrl-C, so an interrupted wait would leave it behind.
            self.kill()
            error.add_note(self.log())
            raise
        if not self.running:
            self.kill()
            raise RuntimeError(f"{self.name} exited with {self.process.returncode} while starting:\n{self.log()}")
        return self

    def stop(self):
        """Ask it to end, then kill whatever is left. Returns its exit code."""
        if self.running:
            self.resume()
            self.process.send_signal(self.stop_signal)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(STOP_SECONDS)
            self.kill()
        return self.process.returncode if self.process else None

    def kill(self):
        """End it and its children with no chance to clean up."""
        if self.process:
            self._signal_group(signal.SIGKILL)
            self.process.wait()

    def restart(self):
        """Start it again on the same port and data, stopping it first if it is running."""
        self.stop()
        return self.start()

    def pause(self):
        self._signal_group(signal.SIGSTOP)

    def resume(self):
        self._signal_group(signal.SIGCONT)

    def _signal_group(self, number):
        # macOS reports a group of zombies as a permission error.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def log(self):
        """Everything that it has printed, over all its starts."""
        return self._log.read_text(errors="replace") if self._final_log is None else self._final_log

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._final_log = self.log()
        self._temporary.cleanup()


class Memfold(Process):
    """The installed `memfold` command. Its only settings are those in `env`, and a temporary home."""

    def __init__(self, arguments, env, port, probe):
        super().__init__(port)
        self.name = f"memfold {arguments[0]}"
        self.url = f"http://127.0.0.1:{port}"
        self._command = [Path(sys.executable).with_name("memfold"), *map(str, arguments)]
        self._probe = probe
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("MEMFOLD_")}
        given = {name: str(value) for name, value in (env or {}).items()}
        self._env = inherited | {"MEMFOLD_HOME": str(self.folder / "home"), "PYTHONUNBUFFERED": "1"} | given

    @classmethod
    def serve(cls, env=None, *flags):
        """A running API server at `url`."""
        port = free_port()
        return cls(["serve", "--port", port, *flags], env, port, "/health").start()

    @classmethod
    def worker(cls, env=None, *flags):
        """A running worker, with its metrics at `url`/metrics."""
        port = free_port()
        return cls(["worker", "--metrics-port", port, *flags], env, port, "/metrics").start()

    def _launch(self):
        return self._spawn(self._command, env=self._env)

    def _answers(self):
        try:
            return httpx.get(self.url + self._probe, timeout=2, trust_env=False).is_success
        except httpx.TransportError:
            return False
