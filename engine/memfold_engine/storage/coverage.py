"""One SQL statement that reads everything a recall needs to know before it searches."""

from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.events import IS_SET_ASIDE
from memfold_engine.storage.identities import Model
from memfold_engine.storage.tables import embedding_model, events, outbox, users
from memfold_engine.storage.users import Owner


class Coverage(NamedTuple):
    """A user, and how much of their memory the index can answer for."""

    id: int
    erasures: int
    last_seq: int
    indexed_seq: int
    version: int | None
    indexed_version: int | None
    verifying: bool
    """The index may lack points that it was once given."""
    has_set_aside: bool
    model: Model | None
    """The embedding model that made the stored vectors."""


_verifying = sa.exists().where(outbox.c.user_id == users.c.id, outbox.c.verify > 0)
_set_aside = sa.exists().where(events.c.user_id == users.c.id, IS_SET_ASIDE)
_SELECT = (
    sa.select(*users.c["id", "erasures", "last_seq", "indexed_seq", "version", "indexed_version"])
    .add_columns(_verifying, _set_aside, *embedding_model.c["name", "probe"])
    .outerjoin(embedding_model, sa.true())
    .where(users.c.tenant == sa.bindparam("tenant"), users.c.name == sa.bindparam("name"))
)


def of(connection: sa.Connection, owner: Owner) -> Coverage | None:
    if row := connection.execute(_SELECT, owner._asdict()).first():
        *fields, name, probe = row
        return Coverage._make((*fields, Model(name, probe) if name else None))
    return None
