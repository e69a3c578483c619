"""Starts the server."""

import logging
import signal
import socket

import uvicorn

from memfold_engine.engine import Engine
from memfold_engine.indexer import sync
from memfold_engine.runtime.logs import log
from memfold_schemas.errors import Misconfigured, Unavailable
from memfold_server.api.access import LOOPBACK_NAMES, needs_key
from memfold_server.api.app import make_app


def serve(engine: Engine, host: str, port: int) -> None:
    if host not in LOOPBACK_NAMES and not needs_key(engine):
        raise Misconfigured(
            f"--host {host} would let other machines read every memory. "
            "Set MEMFOLD_API_KEY, or make a key with `memfold keys create`."
        )
    _warm_up(engine)
    listener = _listen(host, port)
    # The access log is off, because a path holds a user's name.
    server = uvicorn.Server(
        uvicorn.Config(make_app(engine), log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=10)
    )
    # Once it has shut down, uvicorn raises the signal again, which would make a clean stop look like a kill.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    log("server_started", url=f"http://{host}:{port}", database=engine.database.address)
    server.run([listener])
    log("server_stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Misconfigured(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(engine: Engine) -> None:
    """Load the models, so that a wrong setting stops the start and no request waits for them."""
    _ = engine.tokenizer
    try:
        sync.prepare(engine)
        engine.embedder.embed(["ready"])
    except Unavailable as error:
        # Writes and contexts need neither the index nor the embedder, and the indexer keeps trying.
        log("index_not_ready", logging.WARNING, error)
