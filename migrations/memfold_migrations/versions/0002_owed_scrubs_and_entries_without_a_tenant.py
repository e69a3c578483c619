"""Record the scrubs that are owed, and take dead letters with an invalid tenant out of `default`."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "owed_scrubs",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_owed_scrubs")),
    )
    # Nothing says whether a store's last erasure was finished.
    op.execute("INSERT INTO owed_scrubs (id) SELECT 'upgrade' WHERE EXISTS (SELECT 1 FROM tombstones)")
    op.execute(
        "UPDATE dead_letters SET tenant = '' WHERE tenant = 'default' AND reason = 'tenant: is not a valid name'"
    )
