"""Queries on which events replace which.

The `replacements` table holds every claim that an event makes in `replaces`. The claims that are in force are also
written on the replaced event's own row, so loading an event or a passage takes no further query.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.events import ids_as_text, ids_from_text
from memfold_engine.storage.statements import among, insert_many, is_sqlite
from memfold_engine.storage.tables import events, replacements

_REPLACED = sa.select(events.c.id, events.c.replaced_by).where(
    events.c.user_id == sa.bindparam("user_id"), events.c.replaced_by.is_not(None)
)


class Claim(NamedTuple):
    """`event` names the id `replaced` in its `replaces`."""

    event: str
    replaced: str


class Named(NamedTuple):
    """A stored event that a claim names."""

    seq: int
    time: datetime
    replaced_by: tuple[str, ...]


def of_user(connection: sa.Connection, user_id: int) -> dict[str, tuple[str, ...]]:
    """Return, by the id of each stored event that is replaced, the ids of the events that replace it."""
    return {replaced: ids_from_text(ids) for replaced, ids in connection.execute(_REPLACED, {"user_id": user_id})}


def claims(connection: sa.Connection, user_id: int, on: Collection[str] | None = None) -> list[Claim]:
    """Return the user's claims. With `on`, return only the claims that name those ids."""
    query = sa.select(replacements.c.event, replacements.c.replaced).where(replacements.c.user_id == user_id)
    if on is not None:
        query = query.where(among(connection, replacements.c.replaced, on))
    return [Claim(*row) for row in connection.execute(query)]


def add_claims(connection: sa.Connection, user_id: int, new: Collection[Claim]) -> None:
    if new:
        insert_many(connection, replacements, [{"user_id": user_id} | claim._asdict() for claim in new])


def delete_claims(connection: sa.Connection, user_id: int, made_by: Collection[str]) -> None:
    own = replacements.c.user_id == user_id
    connection.execute(replacements.delete().where(own, among(connection, replacements.c.event, made_by)))


def named(connection: sa.Connection, user_id: int, ids: Collection[str]) -> dict[str, Named]:
    """Return those of the events that are stored, by id.

    Postgres can underestimate a large user and read all of their rows. A lateral join with a limit forces a lookup for
    each id.
    """
    query = sa.select(*events.c["id", "seq", "time", "replaced_by"]).where(events.c.user_id == user_id)
    if is_sqlite(connection):
        query = query.where(among(connection, events.c.id, ids))
    else:
        wanted = sa.func.unnest(sa.literal(list(ids), sa.ARRAY(sa.Text))).table_valued("id").render_derived()
        event = query.where(events.c.id == wanted.c.id).limit(1).lateral()
        query = sa.select(event).select_from(wanted.join(event, sa.true()))
    rows = connection.execute(query)
    return {row.id: Named(row.seq, row.time, ids_from_text(row.replaced_by)) for row in rows}


def set_replaced_by(connection: sa.Connection, user_id: int, by_seq: Mapping[int, Sequence[str]]) -> None:
    if by_seq:
        statement = events.update().where(events.c.user_id == user_id, events.c.seq == sa.bindparam("event"))
        connection.execute(statement, [{"event": seq, "replaced_by": ids_as_text(ids)} for seq, ids in by_seq.items()])
