"""Moves events from the Redis stream into SQL. An entry is acknowledged only after its event is committed."""

import logging
import os
import socket
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from memfold_engine.engine import Engine
from memfold_engine.ingest import stream_entries
from memfold_engine.ingest.stream_entries import ParsedEntry, parse_entries
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import explain, log
from memfold_engine.storage.columns import now
from memfold_engine.storage.stream import Stream
from memfold_schemas.errors import MemfoldError

_BATCH = 2000


class Intake:
    def __init__(self, engine: Engine, stream: Stream) -> None:
        self._engine, self._stream = engine, stream
        self._name = f"{socket.gethostname()}-{os.getpid()}"
        self._recovering = True
        self._next_rescue = 0.0
        self._reader = ThreadPoolExecutor(1, "memfold-read-ahead")
        self._ahead: Future[list[ParsedEntry]] | None = None

    def step(self) -> bool:
        """Store one batch of entries.

        After a failure, the next step joins the consumer group again, since Redis may have lost it. It then reads the
        entries that this worker received and did not acknowledge.
        """
        recovering, self._recovering = self._recovering, True
        ahead, self._ahead = self._ahead, None
        if recovering and ahead:
            # The entries that were read ahead are now pending. They are read again after the batch that failed.
            wait([ahead])
            ahead = None
        if recovering and not self._stream.join():
            # Redis is too full to create the group, so storing the oldest entries frees some room.
            self._take(parse_entries(self._engine, self._stream.oldest(_BATCH)))
            return True
        if time.monotonic() >= self._next_rescue:
            patience = self._engine.settings.lease_seconds / 2
            for entries in self._stream.abandoned(self._name, patience, _BATCH):
                self._take(parse_entries(self._engine, entries))
            self._next_rescue = time.monotonic() + patience / 4
        batch = ahead.result() if ahead else self._read(own_pending=recovering)
        if len(batch) == _BATCH and not recovering:
            # With a backlog, the next batch is read and checked while the database works on this one.
            self._ahead = self._reader.submit(self._read, own_pending=False)
        self._take(batch)
        self._recovering = recovering and bool(batch)
        return True

    def _read(self, own_pending: bool) -> list[ParsedEntry]:
        return parse_entries(self._engine, self._stream.read(self._name, _BATCH, own_pending))

    def _take(self, batch: Sequence[ParsedEntry]) -> None:
        if batch:
            self._engine.database.require_room()
            with metrics.STAGE.labels("intake").time():
                self._store(batch)
            self._stream.settle([parsed.entry.id for parsed in batch])
            metrics.INTAKE_LAG.observe(max(0, (now() - batch[0].entry.added).total_seconds()))

    def _store(self, batch: Sequence[ParsedEntry]) -> None:
        try:
            stream_entries.deliver(self._engine, batch)
        except MemfoldError:
            raise  # A server is down. The entries stay pending.
        except Exception as error:  # noqa: BLE001
            # A bad entry must not block the stream. The batch is halved until that entry is found and set aside.
            if len(batch) > 1:
                self._store(batch[: len(batch) // 2])
                self._store(batch[len(batch) // 2 :])
            else:
                log("entry_set_aside", logging.ERROR, error, entry=batch[0].entry.id)
                stream_entries.set_aside(self._engine, batch[0], explain(error))
