"""Intake: from the Redis stream into SQL. An entry is acknowledged only after its commit."""

import logging
import os
import socket
import time
from collections.abc import Sequence

from memfold_engine import letters, metrics
from memfold_engine.logs import explain, log
from memfold_engine.storage.columns import now
from memfold_engine.storage.stream import Stream, StreamEntry
from memfold_engine.wiring import Engine
from memfold_schemas.errors import MemfoldError

_BATCH = 1000


class Intake:
    def __init__(self, engine: Engine, stream: Stream) -> None:
        self._engine, self._stream = engine, stream
        self._name = f"{socket.gethostname()}-{os.getpid()}"
        self._recovering = True
        self._next_rescue = 0.0

    def step(self) -> bool:
        """Take one batch. After any failure it starts over: the group may be gone, and entries may be in hand."""
        recovering, self._recovering = self._recovering, True
        if recovering and not self._stream.join():
            self._take(self._stream.oldest(_BATCH))  # Makes room for the group.
            return True
        if time.monotonic() >= self._next_rescue:
            patience = self._engine.settings.lease_seconds / 2
            for entries in self._stream.abandoned(self._name, patience, _BATCH):
                self._take(entries)
            self._next_rescue = time.monotonic() + patience / 4
        entries = self._stream.read(self._name, _BATCH, own_pending=recovering)
        self._take(entries)
        self._recovering = recovering and bool(entries)
        return True

    def _take(self, entries: Sequence[StreamEntry]) -> None:
        if entries:
            with metrics.STAGE.labels("intake").time():
                self._store(entries)
            self._stream.settle([entry.id for entry in entries])
            metrics.INTAKE_LAG.observe(max(0, (now() - entries[0].added).total_seconds()))

    def _store(self, entries: Sequence[StreamEntry]) -> None:
        try:
            letters.deliver(self._engine, entries)
        except MemfoldError:
            raise  # A server is down. The entries stay pending.
        except Exception as error:  # noqa: BLE001
            # One entry must not block the stream, so it is found by halving and set aside.
            if len(entries) > 1:
                self._store(entries[: len(entries) // 2])
                self._store(entries[len(entries) // 2 :])
            else:
                log("entry_set_aside", logging.ERROR, error, entry=entries[0].id)
                letters.set_aside(self._engine, entries[0], explain(error))
