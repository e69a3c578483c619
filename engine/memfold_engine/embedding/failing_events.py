"""Finding the event that crashes a step, so that the user's other events can go on."""

import logging
from collections.abc import Callable, Iterator

from memfold_engine.engine import Engine
from memfold_engine.models.embedder import TextRefused
from memfold_engine.runtime.logs import explain, log
from memfold_engine.storage import events, strikes, users
from memfold_engine.storage.columns import now
from memfold_engine.values import Passage
from memfold_schemas.errors import MemfoldError

# Events are tried one at a time from this attempt on. Two failures may only mean that two workers were stopped.
FIRST_CAREFUL_ATTEMPT = 3
# An event is set aside once the process has died on it this often. One death may have had another cause.
_MOST_STRIKES = 2

Trial = Callable[[Passage], None]


def screen(engine: Engine, user_id: int, after: int, through: int, trial: Trial) -> Iterator[int]:
    """Try each event alone. Sets aside those that fail or kill the process, and yields their seqs."""
    with engine.database.read() as connection:
        found = events.whole(connection, user_id, events.between(after, through), ~events.IS_SET_ASIDE)
    _control(trial)
    for event in found:
        if reason := _verdict(engine, user_id, event, trial):
            log("event_set_aside", logging.ERROR, user_id=user_id, seq=event.seq, reason=reason)
            with engine.database.write() as connection:
                users.get(connection, user_id, lock=True)
                events.set_aside(connection, user_id, event.seq, reason)
            yield event.seq


def _verdict(engine: Engine, user_id: int, event: Passage, trial: Trial) -> str | None:
    # The strike is committed before the trial and cleared after it, so it stays only if the process dies.
    with engine.database.write() as connection:
        if strikes.add(connection, user_id, event.seq) > _MOST_STRIKES:
            return "The process died on this event."
    try:
        # The event must fail twice. An outage that ended just before the harmless text was tried would otherwise look
        # like the event's fault.
        return _failure(event, trial) and _failure(event, trial)
    finally:
        with engine.database.write() as connection:
            strikes.clear(connection, user_id, event.seq)


def _failure(event: Passage, trial: Trial) -> str | None:
    try:
        trial(event)
    except Exception as error:
        if isinstance(error, MemfoldError) and not isinstance(error, TextRefused):
            raise  # A server is down, which is no fault of the event's.
        # Any other error is blamed on the event, provided that a harmless text passes.
        _control(trial)
        return explain(error)
    return None


def _control(trial: Trial) -> None:
    """Try a harmless text. If that raises too, the events are not at fault."""
    trial(Passage(0, "control", "I moved to Lisbon in March.", now()))
