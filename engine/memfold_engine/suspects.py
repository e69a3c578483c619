"""Finding the event that crashes a run, so that the user's other events can go on."""

import logging

from memfold_engine import embedding
from memfold_engine.compression.folding import Material, fold
from memfold_engine.compression.topics import Topics
from memfold_engine.leases import Lease
from memfold_engine.logs import explain, log
from memfold_engine.storage import events
from memfold_engine.values import Passage
from memfold_schemas.errors import MemfoldError

# Two failures can be bad luck with workers.
_FIRST_CAREFUL_ATTEMPT = 3


def set_aside_culprits(lease: Lease, after: int, through: int) -> None:
    """If this run keeps failing, try each of its new events alone, and set aside those that fail."""
    run = lease.run
    if run.attempts < _FIRST_CAREFUL_ATTEMPT:
        return
    if run.suspect_seq is not None:
        _set_aside(lease, run.suspect_seq, "The worker died on this event.")
    with lease.engine.database.read() as connection:
        found = events.whole(connection, lease.user.id, events.between(after, through), ~events.IS_SET_ASIDE)
    failures: dict[int, str] = {}
    try:
        for event in found:
            with lease.write():
                run.suspect_seq = event.seq
            if reason := _try_alone(lease, event):
                failures[event.seq] = reason
    finally:
        run.suspect_seq = None
    with lease.write():
        pass
    # If even a harmless text fails, the fault is not in the events.
    if failures and not _try_alone(lease, Passage(0, "control", "I moved to Lisbon in March.", run.created)):
        for seq, reason in failures.items():
            _set_aside(lease, seq, reason)


def _try_alone(lease: Lease, event: Passage) -> str | None:
    try:
        pieces = embedding.cut(event)
        embedding.embed(lease.engine, pieces)
        fold(Material(pieces, complete=False), Topics(), lease.run.budget or 0, lease.engine.tokenizer.count)
    except MemfoldError:
        raise  # A server is down, which is no fault of the event's.
    except Exception as error:  # noqa: BLE001
        # Whatever it is, the event is set aside with it.
        return explain(error)
    return None


def _set_aside(lease: Lease, seq: int, reason: str) -> None:
    log("event_set_aside", logging.ERROR, user_id=lease.user.id, seq=seq, reason=reason)
    with lease.write() as (connection, user):
        events.set_aside(connection, user.id, seq, reason)
        lease.run.suspect_seq = None
        lease.run.attempts = _FIRST_CAREFUL_ATTEMPT
