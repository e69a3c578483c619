"""Starts and stops a worker's roles.

Intake and the indexer are threads of this process. Celery runs in children, because it forks, and a process with
threads and a loaded model must not.
"""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress

from prometheus_client import CollectorRegistry, multiprocess, start_http_server

from memfold_engine.background import Background
from memfold_engine.engine import Engine
from memfold_engine.reads.status import HEARTBEAT_SECONDS
from memfold_engine.runtime.logs import log
from memfold_engine.storage import overview
from memfold_engine.storage.stream import Stream
from memfold_schemas.errors import MemfoldError, Misconfigured
from memfold_worker.broker import drop_celery_variables
from memfold_worker.intake import Intake

DEFAULT_METRICS_PORT = 9420
_GRACE_SECONDS = 25


def work(engine: Engine, stream: Stream, roles: Collection[str], concurrency: int) -> None:
    """Run the roles until SIGTERM or SIGINT. If Celery stops, raise so that a supervisor restarts the worker."""
    background = Background(engine)
    # A list is used because `threading.Event` takes a lock, and a signal handler that takes a lock can deadlock.
    signalled: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signalled.append(received))
    children = _start_celery(roles, concurrency)
    if "intake" in roles:
        background.repeat("intake", Intake(engine, stream).step, 0)
    if "index" in roles and "index" in engine.worker_roles:
        background.start_index()
    background.repeat("heartbeat", lambda: _report_in(engine, roles), HEARTBEAT_SECONDS)
    log("worker_started", roles=sorted(roles), concurrency=concurrency)
    try:
        while not signalled:
            if ended := [role for role, child in children.items() if child.poll() is not None]:
                raise MemfoldError(f"Celery's process for {ended[0]} stopped by itself.")
            time.sleep(0.2)
    finally:
        _stop(background, children.values())


def serve_metrics(host: str, port: int | None) -> None:
    """Serve the summed metrics of this process and its children, which write under PROMETHEUS_MULTIPROC_DIR."""
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    try:
        server, _ = start_http_server(port or DEFAULT_METRICS_PORT, host, registry)
    except OSError as error:
        if port:
            raise Misconfigured(f"--metrics-port: cannot listen on {host}:{port} ({error.strerror})") from error
        server, _ = start_http_server(0, host, registry)  # Another worker on this machine has the default port.
    log("metrics_served", port=server.server_port)


def _start_celery(roles: Collection[str], concurrency: int) -> dict[str, "subprocess.Popen[bytes]"]:
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    arguments = {"runs": ["worker", f"--concurrency={concurrency}", *alone], "beat": ["beat"]}
    command = [sys.executable, "-m", "memfold_worker.celery_process", "--quiet"]
    # Celery reads some of these variables as soon as it is imported.
    drop_celery_variables()
    # Celery warns against running as root because of pickle. memfold accepts no pickle, so the warning is hidden.
    env = {"PYTHONWARNINGS": "ignore:You're running the worker"} | os.environ
    # Logs go to standard error. On standard output Celery prints only plain-text notices, even when quiet.
    return {
        role: subprocess.Popen([*command, *own], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env)
        for role, own in arguments.items()
        if role in roles
    }


def _report_in(engine: Engine, roles: Collection[str]) -> None:
    with engine.database.write() as connection:
        for role in sorted(roles):
            overview.report_in(connection, role)


def _stop(background: Background, children: Collection["subprocess.Popen[bytes]"]) -> None:
    """Stop the roles, giving tasks time to finish. A run that is cut short is resumed when its lease ends."""
    for child in children:
        child.terminate()
    background.stop()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        if child.poll() is None:
            log("turn_cut_short", logging.WARNING)
            child.kill()
    log("worker_stopped")
