"""The one place that turns settings into parts. Models and clients load on first use, so a process may fork first."""

import threading
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import sqlalchemy as sa

from memfold_engine.models.embedder import Embedder, load_embedder
from memfold_engine.models.tokenizer import Tokenizer, load_tokenizer
from memfold_engine.settings import Settings, address, reveal
from memfold_engine.storage import identities
from memfold_engine.storage.database import Database
from memfold_engine.storage.index import Index
from memfold_engine.storage.stream import Stream
from memfold_engine.triggers import Thresholds
from memfold_schemas.errors import Misconfigured

if TYPE_CHECKING:
    from memfold_engine.models.llm import Llm

T = TypeVar("T")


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
        # Hints to this process's own background threads, which poll SQL anyway.
        self.runs_waiting, self.index_waiting = threading.Event(), threading.Event()
        self._parts: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def once(self, name: str, make: Callable[[], T]) -> T:
        """A part that this engine makes on first use and then keeps."""
        if name not in self._parts:
            with self._locks.setdefault(name, threading.Lock()):
                if name not in self._parts:
                    self._parts[name] = make()
        return cast(T, self._parts[name])

    @property
    def tokenizer(self) -> Tokenizer:
        return self.once("tokenizer", lambda: load_tokenizer(self.settings.tokenizer))

    @property
    def embedder(self) -> Embedder:
        return self.once("embedder", lambda: load_embedder(self.settings))

    @property
    def index(self) -> Index:
        return self.once("index", self._open_index)

    @property
    def llm(self) -> "Llm | None":
        s = self.settings
        return self._llm("LLM", s.llm_url, s.llm_model, reveal(s.llm_api_key))

    @property
    def judge(self) -> "Llm | None":
        s = self.settings
        return self._llm("JUDGE", s.judge_url, s.judge_model, reveal(s.judge_api_key))

    @property
    def model(self) -> identities.Model:
        return self.once("model", self.probe_model)

    def probe_model(self) -> identities.Model:
        """The model as it is now: an endpoint's can be swapped under a running process."""
        model = identities.Model(self.settings.embedding_model, self.embedder.embed([identities.PROBE_TEXT])[0])
        self._parts["model"] = model
        return model

    def check_model(self, connection: sa.Connection, model: identities.Model | None = None) -> None:
        """Vectors of two models cannot be compared, so whoever reads or writes them checks first."""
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

    def wake(self) -> None:
        self.runs_waiting.set()
        self.index_waiting.set()

    def close(self) -> None:
        for part in (self._parts.pop("index", None), self.stream, self.database):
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

    def _llm(self, role: str, url: str | None, model: str | None, key: str | None) -> "Llm | None":
        if not url:
            return None
        from memfold_engine.models.llm import Llm

        s = self.settings
        return self.once(role, lambda: Llm(f"MEMFOLD_{role}", url, model, key, s.llm_timeout_seconds, s.llm_window))
