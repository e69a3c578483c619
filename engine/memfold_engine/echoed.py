"""Events that repeat a context, and so hold copies of other events' words."""

import sqlalchemy as sa

from memfold_engine.compression.echoes import lines_of, may_echo, without_echo
from memfold_engine.recall.rendering import line
from memfold_engine.storage import events, notes, tombstones
from memfold_engine.storage.users import Owner, User

_LOOKBACK = 2000


class Echoes:
    """Finds what an event repeats of the lines that its user's context has shown."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._lines: dict[int, set[str]] = {}

    def fresh_text(self, user: User, text: str) -> str | None:
        if not may_echo(text):
            return None
        if user.id not in self._lines:
            noted = [entry.note for entry in notes.load(self._connection, user.id, None).values()]
            said = events.whole(self._connection, user.id, events.between(user.last_seq - _LOOKBACK, user.last_seq))
            self._lines[user.id] = {line(n.speaker, n.text) for n in noted} | {line(p.speaker, p.text) for p in said}
        return without_echo(text, self._lines[user.id])


def without_erased_lines(connection: sa.Connection, owner: Owner, text: str) -> str:
    """A context that was read before an erasure may be sent back after it."""
    if not may_echo(text):
        return text
    rest = without_echo(text, tombstones.erased_lines(connection, owner, lines_of(text)))
    return text if rest is None else rest
