"""Record which events replace which, and each note's part, its needs and what replaced it."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("notes", sa.Column("part", sa.Text(), nullable=False, server_default="body"))
    op.add_column("notes", sa.Column("replaced_by", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("notes", sa.Column("needs", sa.JSON(), nullable=False, server_default="[]"))
    op.execute("UPDATE notes SET part = 'standing' WHERE pinned")

    op.add_column("users", sa.Column("uses_replaces", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("events", sa.Column("replaces", sa.Text()))
    op.add_column("events", sa.Column("replaced_by", sa.Text()))
    replaced = sa.text("replaced_by IS NOT NULL")
    op.create_index(
        "ix_events_replaced", "events", ["user_id", "seq"], postgresql_where=replaced, sqlite_where=replaced
    )
    op.create_table(
        "replacements",
        sa.Column("user_id", sa.BigInteger(), nullable=False),
        sa.Column("replaced", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("event", sa.Text(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_replacements_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_id", "replaced", "event", name=op.f("pk_replacements")),
    )
