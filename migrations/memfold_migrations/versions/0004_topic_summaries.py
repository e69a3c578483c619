"""Make summaries the items of topic summaries, and have the LLM read again what it summarised turn by turn."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("summaries", sa.Column("subject", sa.Text()))
    op.add_column("summaries", sa.Column("place", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("summaries", sa.Column("budget", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("summaries", sa.Column("standing", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("notes", sa.Column("item", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("passages", sa.Column("summarised", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("users", sa.Column("llm_refusals", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE passages SET awaits_llm = true WHERE user_id IN (SELECT user_id FROM summaries)")
