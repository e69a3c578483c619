"""Reading the turns of a chat."""

import sqlalchemy as sa

from memfold_engine.storage import events
from memfold_engine.storage.statements import among
from memfold_engine.storage.tables import events as table
from memfold_engine.storage.users import User
from memfold_engine.values import Passage

_ROLES = "user", "assistant"
# An agent stores many tool calls and results between two turns.
_EVENTS_PER_TURN = 40


def last(connection: sa.Connection, user: User, conversation: str | None, limit: int, through: int) -> list[Passage]:
    """The last turns of the user and the assistant in a conversation, up to the seq `through`, newest first."""
    # `+ 0` keeps the planner on the index by time.
    query = sa.select(table.c.seq, table.c.role).where(*_within(user, conversation), table.c.seq + 0 <= through)
    rows = connection.execute(query.order_by(table.c.time.desc(), table.c.seq.desc()).limit(_EVENTS_PER_TURN * limit))
    seqs = [seq for seq, role in rows if role in _ROLES][:limit]
    found = events.whole(connection, user.id, among(connection, table.c.seq, seqs))
    return sorted(found, key=lambda turn: turn.order, reverse=True)


def count_since_version(connection: sa.Connection, user: User, conversation: str | None) -> int:
    since = table.c.seq > user.folded_seq, table.c.role.in_(_ROLES), table.c.tokens > 0
    return connection.scalar(sa.select(sa.func.count()).where(*_within(user, conversation), *since)) or 0


def _within(user: User, conversation: str | None) -> tuple[sa.ColumnElement[bool], ...]:
    return table.c.user_id == user.id, table.c.conversation == (conversation or "")
