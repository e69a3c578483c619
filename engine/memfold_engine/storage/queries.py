"""The vectors of each user's latest recall queries, which tell a run what is being asked about."""

from collections.abc import Mapping
from datetime import datetime

import sqlalchemy as sa

from memfold_engine.storage.statements import upsert
from memfold_engine.storage.tables import queries
from memfold_engine.values import Vector

KEPT = 20


def add(connection: sa.Connection, user_id: int, asked: Mapping[datetime, Vector]) -> None:
    rows = [{"user_id": user_id, "asked": moment, "vector": vector} for moment, vector in asked.items()]
    connection.execute(upsert(connection, queries).on_conflict_do_nothing(), rows)
    mine = queries.c.user_id == user_id
    oldest_kept = sa.select(queries.c.asked).where(mine).order_by(queries.c.asked.desc()).offset(KEPT - 1).limit(1)
    connection.execute(queries.delete().where(mine, queries.c.asked < oldest_kept.scalar_subquery()))


def latest(connection: sa.Connection, user_id: int) -> list[Vector]:
    return list(connection.scalars(sa.select(queries.c.vector).where(queries.c.user_id == user_id)))


def clear(connection: sa.Connection, user_id: int) -> None:
    connection.execute(queries.delete().where(queries.c.user_id == user_id))
