"""Which embedding model made the stored vectors, and which index holds them."""

from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.columns import now
from memfold_engine.storage.statements import upsert
from memfold_engine.storage.tables import current_index, embedding_model, notes, passages, queries, summaries
from memfold_engine.values import Vector

PROBE_TEXT = "On Tuesday my sister moved to Lisbon, and I gave her 40 euros for the train."
# Two probes with a cosine above this come from the same model. A quantised copy stays above it, and another model of
# the same size falls far below.
_SAME_MODEL = 0.95


class Model(NamedTuple):
    name: str
    probe: Vector
    """The model's vector for PROBE_TEXT. The name alone would not show that a folder or an endpoint has a new model."""

    def matches(self, other: "Model") -> bool:
        return self.probe.shape == other.probe.shape and float(self.probe @ other.probe) > _SAME_MODEL


_MODEL = sa.select(embedding_model.c.name, embedding_model.c.probe)


def model(connection: sa.Connection) -> Model | None:
    row = connection.execute(_MODEL).first()
    return Model(*row) if row else None


def adopt_model(connection: sa.Connection, first: Model) -> None:
    connection.execute(upsert(connection, embedding_model).values(id=1, **first._asdict()).on_conflict_do_nothing())


def replace_model(connection: sa.Connection, new: Model) -> None:
    """Record the new model and drop the old one's vectors, so that none remains if the rebuild is interrupted."""
    connection.execute(embedding_model.delete())
    adopt_model(connection, new)
    connection.execute(queries.delete())
    connection.execute(passages.update().values(vector=sa.literal(b"", sa.LargeBinary), analysis=None))
    for table in (notes, summaries):
        connection.execute(table.update().values(vector=None))


def index_name(connection: sa.Connection) -> str | None:
    name: str | None = connection.scalar(sa.select(current_index.c.name))
    return name


def index_holder(connection: sa.Connection) -> str | None:
    """Return the last holder of the index lease, even if the lease has expired."""
    holder: str | None = connection.scalar(sa.select(current_index.c.holder))
    return holder


def hold_index(connection: sa.Connection, holder: str, lease: timedelta) -> bool:
    hold = {"holder": holder, "held_until": now() + lease}
    free = current_index.c.holder.is_(None) | (current_index.c.holder == holder) | (current_index.c.held_until < now())
    insert = upsert(connection, current_index).values(id=1, name="", **hold)
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=hold, where=free))
    return index_holder(connection) == holder


def let_go_of_index(connection: sa.Connection, holder: str) -> None:
    connection.execute(current_index.update().where(current_index.c.holder == holder).values(held_until=now()))


def set_index_name(connection: sa.Connection, name: str) -> None:
    insert = upsert(connection, current_index).values(id=1, name=name)
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_={"name": name}))
