"""Rebuilding the index from SQL, which `memfold reindex` does."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from memfold_engine.embedding.failing_events import FIRST_CAREFUL_ATTEMPT
from memfold_engine.engine import Engine
from memfold_engine.indexer import holder, sync
from memfold_engine.runs import leases
from memfold_engine.storage import identities, outbox, passages, runs, strikes, users
from memfold_engine.storage.passages import Pool
from memfold_schemas.errors import Unavailable


def reindex(engine: Engine, on_progress: Callable[[int, int], None]) -> None:
    """Rebuild the index from SQL, embedding again for a new model, and try the events that were set aside again."""
    model, index = engine.probe_model(), engine.index
    holder.hold(engine)
    try:
        with engine.renewing(lambda connection: holder.extend(engine, connection)):
            index.destroy()
            with engine.database.write() as connection:
                stored = identities.model(connection)
                if stored and not stored.matches(model):
                    identities.replace_model(connection, model)
                    users.forget_vectors(connection)
                _take_back_set_aside(engine, connection)
                outbox.clear(connection)
            sync.prepare(engine)
            _catch_up(engine, on_progress)
    finally:
        holder.let_go(engine)


def _take_back_set_aside(engine: Engine, connection: sa.Connection) -> None:
    for user_id, seq in sorted(strikes.first_set_aside(connection).items()):
        if user := users.get(connection, user_id, lock=True):
            strikes.clear_set_aside(connection, user_id)
            user.embedded_seq, user.indexed_seq = min(user.embedded_seq, seq - 1), min(user.indexed_seq, seq - 1)
            user.analysed_seq = min(user.analysed_seq, seq - 1)
            # Earlier runs skipped these events, so the pool is reset and the next run reads the whole history.
            passages.save_pool(connection, user_id, Pool(topics=passages.load_pool(connection, user_id).topics))
            leases.revoke(connection, user)
            if user.version and not user.held:
                runs.enqueue(connection, user, "request")
            users.save(connection, engine.thresholds, user)


def _catch_up(engine: Engine, on_progress: Callable[[int, int], None]) -> None:
    total = left = _behind(engine).users
    counted = time.monotonic()
    while left:
        worked = sync.sync_next(engine)
        if not worked or time.monotonic() - counted > 1:
            behind, counted = _behind(engine), time.monotonic()
            left = behind.users
            on_progress(total - left, total)
            if behind.error and behind.failures > FIRST_CAREFUL_ATTEMPT:
                raise Unavailable(f"{left} users are not indexed yet, and the server will keep trying: {behind.error}")
            time.sleep(0 if worked else 0.05)


def _behind(engine: Engine) -> outbox.Backlog:
    with engine.database.read() as connection:
        return outbox.backlog(connection)
