"""Keep each passage's analysis beside it. A user's next runs analyse the passages that are already stored."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("passages", sa.Column("analysis", sa.Text()))
    op.add_column("users", sa.Column("analysed_seq", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("users", sa.Column("analysed_by", sa.Text()))
