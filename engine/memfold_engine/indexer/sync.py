"""Bringing the index up to SQL, one user at a time, as the outbox says."""

import json
import logging
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from memfold_engine.embedding.passages import embed_notes, embed_step
from memfold_engine.engine import Engine
from memfold_engine.indexer import erased_points
from memfold_engine.indexer.holder import hold, other_holder
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import explain, log
from memfold_engine.storage import events, identities, notes, outbox, passages, users, versions
from memfold_engine.storage.index import ANY_PAIR, Point, Shelf, hashed
from memfold_engine.storage.users import User
from memfold_engine.text.metadata import pairs, search_terms
from memfold_engine.text.words import terms
from memfold_engine.triggers import back_off
from memfold_engine.values import Passage, Vector

_STEP_EVENTS = 500
_STEP_TOKENS = 60_000
_STEP_POINTS = 500
# Each passage of an event repeats the event's metadata pairs, unless that would make more than this many in all.
_MOST_PAIRS = 20_000


def prepare(engine: Engine) -> None:
    """Make the index if it is missing. If it is not the one that SQL last wrote to, have every user verified."""
    hold(engine)
    name = engine.index.identity()
    if name is not None:
        engine.index.maintain()
    model = engine.current_model()
    with engine.database.read() as connection:
        engine.check_model(connection, model)
        if name is not None and name == identities.index_name(connection):
            return
    if name is None:
        # The stored name is cleared first. After a crash below, the names then differ and the next call starts again.
        with engine.database.write() as connection:
            identities.set_index_name(connection, "")
        engine.index.create(len(engine.model.probe))
    with engine.database.write() as connection:
        outbox.add_everyone(connection)
        identities.set_index_name(connection, engine.index.identity() or "")


def sync_next(engine: Engine) -> bool:
    """Take one step for the user who has waited longest. False if there was none to take."""
    with engine.database.read() as connection:
        if not outbox.has_due(connection):
            return False
    with engine.database.write() as connection:
        if other_holder(engine, connection):
            return False
        leased = outbox.lease_next(connection, engine.lease)
    if leased is None:
        return False

    try:
        with engine.renewing(lambda connection: outbox.renew(connection, leased, engine.lease)):
            _sync(engine, leased)
    except Exception as error:  # noqa: BLE001
        # The step ends here. The outbox row stays, with the reason, and is tried again.
        log("index_sync_failed", logging.WARNING, error, user_id=leased.user_id, failures=leased.failures)
        metrics.INDEX_SYNCS.labels("failed").inc()
        delay = back_off(engine.settings.retry_seconds, leased.failures, 60)
        with engine.database.write() as connection:
            outbox.fail(connection, leased, explain(error), delay)
    return True


def _sync(engine: Engine, leased: outbox.LeasedRow) -> None:
    if leased.verify:
        erased_points.drop_erased_points(engine, leased.user_id)
    user = _embedded(engine, leased.user_id)
    if user is None:
        erased_points.drop_erased_points(engine, leased.user_id)
        with engine.database.write() as connection:
            outbox.finish(connection, leased, more=False)
        return
    with _embedding_ahead(engine, user), metrics.STAGE.labels("index").time(), engine.index_writer:
        if leased.verify:
            _verify_passages(engine, user)
        reached = _add_passages(engine, user)
        vectors = _sync_notes(engine, user) if leased.verify or user.version != user.indexed_version else {}
    with engine.database.write() as connection:
        if current := users.get(connection, user.id, lock=True):
            current.indexed_seq, current.indexed_version = max(reached, current.indexed_seq), user.version
            users.save(connection, engine.thresholds, current)
            if current.erasures == user.erasures:
                notes.set_vectors(connection, user.id, vectors)
        # If a run is embedding this user, there is nothing to index until its step ends.
        pause = timedelta(seconds=0.05 if reached == user.indexed_seq < user.last_seq else 0)
        outbox.finish(connection, leased, more=reached < user.last_seq, pause=pause)
    metrics.INDEX_SYNCS.labels("done").inc()


def _embedded(engine: Engine, user_id: int) -> User | None:
    with engine.database.read() as connection:
        user = users.get(connection, user_id)
    if user is None or user.indexed_seq < user.embedded_seq or user.embedded_seq == user.last_seq:
        return user
    embed_step(engine, user_id, user.last_seq)
    with engine.database.read() as connection:
        return users.get(connection, user_id)


@contextmanager
def _embedding_ahead(engine: Engine, user: User) -> Iterator[None]:
    """Embed the user's next events during the block, in which the embedder would otherwise be idle."""

    def embed() -> None:
        try:
            embed_step(engine, user.id, user.last_seq)
        except Exception as error:  # noqa: BLE001
            # The thread ends here. The user's next step embeds the same events, and records the reason if it fails.
            log("embedding_ahead_failed", logging.WARNING, error, user_id=user.id)

    if user.embedded_seq >= user.last_seq:
        yield
        return
    # A pool's thread would keep the process from stopping while an embedding server is slow.
    thread = threading.Thread(target=embed, name="memfold-embed-ahead", daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()


def _add_passages(engine: Engine, user: User) -> int:
    with engine.database.read() as connection:
        end = events.slice_end(connection, user.id, user.indexed_seq, user.embedded_seq, _STEP_EVENTS, _STEP_TOKENS)
        found = passages.between(connection, user.id, user.indexed_seq, end, metadata=True)
    _upsert_passages(engine, user, found)
    return end


def _verify_passages(engine: Engine, user: User) -> None:
    shelf = Shelf(user.id, "passages")
    held = engine.index.numbers(shelf)
    with engine.database.read() as connection:
        wanted = passages.all_keys(connection, user.id, user.indexed_seq)
    engine.index.delete(shelf, held - wanted)
    for keys in _chunks(wanted - held):
        with engine.database.read() as connection:
            found = passages.by_key(connection, user.id, keys, metadata=True)
        _upsert_passages(engine, user, found)


def _upsert_passages(engine: Engine, user: User, found: Iterable[Passage]) -> None:
    points = []
    hashes: dict[int, list[str]] = {}
    for p in found:
        if p.seq not in hashes:
            hashes[p.seq] = sorted(map(hashed, pairs(json.loads(p.metadata)))) if p.metadata else []
        own = [ANY_PAIR] if p.part and p.parts * len(hashes[p.seq]) > _MOST_PAIRS else hashes[p.seq]
        said, described = terms(f"{p.speaker or ''} {p.text}"), [] if p.part else search_terms(p.metadata)
        points.append(Point(p.key, p.vector, said, p.time, p.conversation, described, own))
    engine.index.upsert(Shelf(user.id, "passages"), points)


def _sync_notes(engine: Engine, user: User) -> dict[int, Vector]:
    """Index the current version's notes and drop the others. Return new vectors for notes that erasure has cut."""
    shelf = Shelf(user.id, "notes")
    held = engine.index.numbers(shelf)
    with engine.database.read() as connection:
        entries = notes.load(connection, user.id, versions.current_notes(connection, user), vectors=True)
    made: dict[int, Vector] = {}
    if bare := [number for number, entry in entries.items() if not entry.vector.size]:
        made = dict(zip(bare, embed_notes(engine, [entries[n].note.text for n in bare]), strict=True))
        with engine.database.read() as connection:
            engine.check_model(connection, engine.current_model())
    points = [
        Point(
            number,
            made.get(number, e.vector),
            terms(f"{e.note.speaker or ''} {e.note.text}"),
            e.note.time,
            e.conversation,
        )
        for number, e in entries.items()
        if number in made or number not in held
    ]
    engine.index.upsert(shelf, points)
    engine.index.delete(shelf, held - entries.keys())
    return made


def _chunks(keys: Collection[int]) -> list[list[int]]:
    ordered = sorted(keys)
    return [ordered[start : start + _STEP_POINTS] for start in range(0, len(ordered), _STEP_POINTS)]
