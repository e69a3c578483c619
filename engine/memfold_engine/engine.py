"""The engine turns settings into parts, and is the only module that knows which set-up is running.

Models and clients are loaded on first use, so a process can fork before it has any.
"""

import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import sqlalchemy as sa
from pydantic import SecretStr

from memfold_engine.models.embedder import Embedder, load_embedder
from memfold_engine.models.tokenizer import Tokenizer, load_tokenizer
from memfold_engine.runtime import renewal
from memfold_engine.settings import Settings, address, reveal
from memfold_engine.storage import identities
from memfold_engine.storage.database import Database
from memfold_engine.storage.index import Index
from memfold_engine.storage.query_log import QueryLog
from memfold_engine.storage.stream import Stream
from memfold_engine.triggers import Thresholds
from memfold_schemas.errors import Misconfigured

if TYPE_CHECKING:
    from memfold_engine.models.llm import Llm

T = TypeVar("T")


class _Lazy(Generic[T]):
    """A part that is made once, by the first thread that needs it."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._lock = make, threading.Lock()
        self.value: T | None = None

    def get(self) -> T:
        if self.value is None:
            with self._lock:
                if self.value is None:
                    self.value = self._make()
        return self.value


def _worker_roles(settings: Settings) -> tuple[str, ...]:
    if not settings.redis_url:
        return ()
    # Only one process can open the embedded index, and the server needs it for recall.
    return ("intake", "runs", "beat", "index") if settings.qdrant_url else ("intake", "runs", "beat")


def _index_holder(settings: Settings) -> str | None:
    if not settings.database_url:
        return None
    return "a Qdrant server" if settings.qdrant_url else f"{settings.home.resolve()} on {socket.gethostname()}"


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.thresholds = Thresholds(
            settings.target_tokens,
            settings.trigger_tokens,
            settings.max_tokens,
            settings.trigger_churn,
            timedelta(seconds=settings.trigger_idle_seconds),
            timedelta(seconds=settings.recluster_seconds),
        )
        self.lease = timedelta(seconds=settings.lease_seconds)
        database_url = settings.database_url or f"sqlite:///{self._in_home('memfold.db')}"
        self.database = Database(database_url, settings.database_connections)
        self.stream = Stream(settings.redis_url) if settings.redis_url else None
        self.worker_roles = _worker_roles(settings)
        """The roles that `memfold worker` must fill. The server's own threads do the rest of the background work."""
        self.index_holder = _index_holder(settings)
        """The name under which this process leases the database for its index.

        It is None when the database is in MEMFOLD_HOME, where the embedded index's file lock does that job.
        """
        self.query_log = QueryLog(self.database)
        self.index_writer = threading.Lock()
        """The indexer holds this from reading SQL until it has written the index, so an erasure can wait for it."""
        # These wake this process's background threads early. The threads poll SQL in any case.
        self.runs_waiting, self.index_waiting = threading.Event(), threading.Event()
        self._tokenizer = _Lazy(lambda: load_tokenizer(settings.tokenizer))
        self._embedder = _Lazy(lambda: load_embedder(settings))
        self._index = _Lazy(self._open_index)
        self._model = _Lazy(self.probe_model)
        self._llm = _Lazy(lambda: self._open_llm("LLM", settings.llm_url, settings.llm_model, settings.llm_api_key))
        self._judge = _Lazy(
            lambda: self._open_llm("JUDGE", settings.judge_url, settings.judge_model, settings.judge_api_key)
        )

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer.get()

    @property
    def embedder(self) -> Embedder:
        return self._embedder.get()

    @property
    def index(self) -> Index:
        return self._index.get()

    @property
    def llm(self) -> "Llm | None":
        return self._llm.get()

    @property
    def judge(self) -> "Llm | None":
        return self._judge.get()

    @property
    def model(self) -> identities.Model:
        return self._model.get()

    def probe_model(self) -> identities.Model:
        """Identify the embedding model again, because an endpoint's model can be swapped while this process runs."""
        model = identities.Model(self.settings.embedding_model, self.embedder.embed([identities.PROBE_TEXT])[0])
        self._model.value = model
        return model

    def check_model(self, connection: sa.Connection, model: identities.Model | None = None) -> None:
        """Raise if another model made the stored vectors. Call this before reading or writing any vector."""
        self.check_stored_model(identities.model(connection), model)

    def check_stored_model(self, stored: identities.Model | None, model: identities.Model | None = None) -> None:
        if stored and not (
            stored.matches(model) if model else stored.matches(self.model) or stored.matches(self.probe_model())
        ):
            raise Misconfigured(
                f"The stored vectors were made by {stored.name}, and MEMFOLD_EMBEDDING_MODEL now gives other ones "
                f"({self.model.name}). Set it back, or stop memfold and run `memfold reindex`."
            )

    def current_model(self) -> identities.Model:
        return self.probe_model() if self.settings.embedding_url else self.model

    def renewing(self, extend: Callable[[sa.Connection], bool]) -> AbstractContextManager[None]:
        """Keep a lease alive during a block. `extend` moves its expiry, and returns False once the lease is lost."""

        def renew() -> bool:
            with self.database.write() as connection:
                return extend(connection)

        return renewal.renewing(renew, self.lease)

    def wake(self) -> None:
        self.runs_waiting.set()
        self.index_waiting.set()

    def close(self) -> None:
        index, self._index.value = self._index.value, None
        for part in (index, self.stream, self.database):
            if part:
                part.close()

    def _in_home(self, name: str) -> Path:
        try:
            self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Misconfigured(f"MEMFOLD_HOME: cannot use {self.settings.home} ({error.strerror})") from error
        return self.settings.home.resolve() / name

    def _open_index(self) -> Index:
        url = self.settings.qdrant_url
        if not url:
            from memfold_engine.storage.edge_index import EdgeIndex

            return EdgeIndex(self._in_home("index"))
        from qdrant_client import QdrantClient

        from memfold_engine.storage.server_index import ServerIndex

        client = QdrantClient(url, api_key=reveal(self.settings.qdrant_api_key), timeout=10, check_compatibility=False)
        return ServerIndex(client, self.settings.qdrant_collection, address(url))

    def _open_llm(self, role: str, url: str | None, model: str | None, key: SecretStr | None) -> "Llm | None":
        if not url:
            return None
        from memfold_engine.models.llm import Llm

        s = self.settings
        return Llm(f"MEMFOLD_{role}", url, model, reveal(key), s.llm_timeout_seconds, s.llm_window)
