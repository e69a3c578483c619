"""Have the indexer write again the points of events that have metadata. Until it has, recall reads them from SQL."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_FIRST = "(SELECT min(seq) FROM events WHERE events.user_id = users.id AND metadata IS NOT NULL)"


def upgrade() -> None:
    queue = sa.text(
        "INSERT INTO outbox (user_id, revision, verify, failures, created, due_at) "
        f"SELECT id, 1, 0, 0, :now, :now FROM users WHERE indexed_seq >= {_FIRST} "
        "ON CONFLICT (user_id) DO UPDATE SET revision = outbox.revision + 1"
    )
    op.execute(queue.bindparams(sa.bindparam("now", datetime.now(UTC), sa.DateTime(timezone=True))))
    op.execute(f"UPDATE users SET indexed_seq = {_FIRST} - 1 WHERE indexed_seq >= {_FIRST}")
