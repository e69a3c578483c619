"""The state of each component, the backlog and the last failures."""

from collections.abc import Callable
from datetime import datetime, timedelta

from memfold_engine.engine import Engine
from memfold_engine.indexer import holder
from memfold_engine.runs import summarising
from memfold_engine.storage import outbox, overview, runs
from memfold_engine.storage.columns import now
from memfold_schemas.errors import MemfoldError, Unavailable
from memfold_schemas.status import Backlog, Component, Status

HEARTBEAT_SECONDS = 5
_SILENCE = timedelta(seconds=6 * HEARTBEAT_SECONDS)
_FAILURES = 10


def read_status(engine: Engine, tenant: str) -> Status:
    with engine.database.read() as connection:
        failures = runs.failures(connection, tenant, _FAILURES)
    return Status(components=components(engine), backlog=backlog(engine), failures=failures)


def read_own_status(engine: Engine, tenant: str) -> Status:
    """Return one tenant's status. It omits the stream's length and the components' addresses and errors."""
    with engine.database.read() as connection:
        failures = runs.failures(connection, tenant, _FAILURES)
        own = overview.of_tenant(connection, tenant)
    waiting = Backlog(
        due_users=own.due_users,
        oldest_due_seconds=_age(own.oldest_due),
        unindexed_users=own.unindexed_users,
        oldest_unindexed_seconds=_age(own.oldest_unindexed),
        stream_entries=None,
        dead_letters=own.dead_letters,
        events_set_aside=own.set_aside,
    )
    states = [found.model_copy(update={"detail": ""}) for found in components(engine)]
    return Status(components=states, backlog=waiting, failures=failures)


def backlog(engine: Engine) -> Backlog:
    return backlog_in_sql(engine).model_copy(update={"stream_entries": stream_entries(engine)})


def stream_entries(engine: Engine) -> int | None:
    try:
        return engine.stream.length() if engine.stream else None
    except Unavailable:
        return None


def backlog_in_sql(engine: Engine) -> Backlog:
    with engine.database.read() as connection:
        due, oldest_due = overview.due_users(connection)
        unindexed = outbox.backlog(connection)
        return Backlog(
            due_users=due,
            oldest_due_seconds=_age(oldest_due),
            unindexed_users=unindexed.users,
            oldest_unindexed_seconds=_age(unindexed.oldest),
            stream_entries=None,
            dead_letters=overview.dead_letter_count(connection),
            events_set_aside=overview.set_aside_count(connection),
        )


def _age(since: datetime | None) -> float:
    return round(max(0.0, (now() - since).total_seconds()), 1) if since else 0.0


def components(engine: Engine) -> list[Component]:
    return [component(engine, name) for name in CHECKS]


def component(engine: Engine, name: str) -> Component:
    try:
        detail = CHECKS[name](engine)
    except MemfoldError as error:
        return Component(name=name, state="failing", detail=str(error))
    return Component(name=name, state="ok" if detail else "off", detail=detail or "not set")


def silent_roles(engine: Engine) -> list[str]:
    """The roles that this set-up needs of `memfold worker`, and that none has reported for lately."""
    if not engine.worker_roles:
        return []
    with engine.database.read() as connection:
        seen = overview.last_seen(connection)
    return [role for role in engine.worker_roles if role not in seen or now() - seen[role] > _SILENCE]


def check_database(engine: Engine) -> str:
    engine.database.require_room()
    with engine.database.read() as connection:
        overview.last_seen(connection)
    return engine.database.address


def _redis(engine: Engine) -> str | None:
    if engine.stream:
        engine.stream.length()
    return engine.stream.address if engine.stream else None


def _workers(engine: Engine) -> str:
    if silent := silent_roles(engine):
        raise Unavailable(f"No worker has reported for: {', '.join(silent)}. Start `memfold worker`.")
    return "reporting" if engine.worker_roles else "threads of the server"


def _embedder(engine: Engine) -> str:
    engine.probe_model()
    with engine.database.read() as connection:
        engine.check_model(connection)
    return engine.model.name


def _index(engine: Engine) -> str:
    detail = engine.index.check()
    with engine.database.read() as connection:
        holder.check_holder(engine, connection)
        if error := outbox.backlog(connection).error:
            raise Unavailable(error)
    return detail


CHECKS: dict[str, Callable[[Engine], str | None]] = {
    "database": check_database,
    "redis": _redis,
    "workers": _workers,
    "embedder": _embedder,
    "index": _index,
    "llm": summarising.check_llm,
    "judge": lambda engine: engine.judge.check() if engine.judge else None,
}
