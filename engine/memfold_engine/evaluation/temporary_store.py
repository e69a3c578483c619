"""The whole pipeline in a store that lasts for one call."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from memfold_engine.engine import Engine
from memfold_engine.ingest import storing
from memfold_engine.reads import runs, versions
from memfold_engine.reads.context import read_context
from memfold_engine.runs import turns
from memfold_engine.settings import load_settings
from memfold_engine.storage import users
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import InvalidInput, MemfoldError
from memfold_schemas.events import DEFAULT_TENANT, Event
from memfold_schemas.notes import Context
from memfold_schemas.versions import Run, VersionDetail

_BATCH = 1000


@contextmanager
def throwaway_engine() -> Iterator[Engine]:
    """The configured models, but none of the configured stores."""
    with TemporaryDirectory(prefix="memfold-") as home:
        stores = {"home": Path(home), "database_url": None, "redis_url": None, "qdrant_url": None}
        engine = Engine(load_settings(**stores, retry_seconds=0.01))
        try:
            engine.database.migrate()
            yield engine
        finally:
            engine.close()


def add_all(engine: Engine, owner: Owner, events: Iterable[Event]) -> None:
    remaining = iter(events)
    while batch := list(islice(remaining, _BATCH)):
        if conflicts := storing.add_events(
            engine, owner, [e.model_copy(update={"user": None}) for e in batch]
        ).conflicts:
            raise InvalidInput(f"id: {conflicts[0]!r} is given to two events with different text")


def run_now(engine: Engine, owner: Owner, budget: int | None, on_progress: Callable[[Run], None] | None = None) -> Run:
    """Do a run in this thread, and any that follow it at once because the LLM has more to read."""
    user_id, run = turns.request_run(engine, owner, budget)
    done = threading.Event()

    def report() -> None:
        while on_progress and not done.wait(0.2):
            on_progress(runs.read_run(engine, owner, run.id))

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        while run.state in ("queued", "running") or (not run.llm_error and _is_due(engine, user_id)):
            if not turns.take_turn(engine, user_id):
                done.wait(0.01)
            run = runs.list_runs(engine, owner).runs[0]
            if run.state == "failed":
                raise MemfoldError(run.error)
    finally:
        done.set()
        reporter.join()
    if on_progress:
        on_progress(run)
    return run


def _is_due(engine: Engine, user_id: int) -> bool:
    with engine.database.read() as connection:
        return user_id in users.due(connection, limit=1000)


def compress_events(
    events: Iterable[Event], budget: int | None, on_progress: Callable[[Run], None]
) -> tuple[Context, VersionDetail]:
    owner = Owner(DEFAULT_TENANT, "file")
    with throwaway_engine() as engine:
        _ = engine.model  # A wrong setting is reported now, not after the file has been read.
        add_all(engine, owner, events)
        run_now(engine, owner, budget, on_progress)
        return read_context(engine, owner, budget), versions.read_version(engine, owner, None)
