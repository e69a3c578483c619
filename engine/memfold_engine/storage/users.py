"""A user's row: their counters, cursors and lease. Whoever changes anything of a user's locks this row first."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.columns import now
from memfold_engine.storage.statements import among, among_pairs, update_many, upsert
from memfold_engine.storage.tables import users
from memfold_engine.text.words import normalise
from memfold_engine.triggers import Pressure, Thresholds, crossed, next_run
from memfold_schemas.errors import NotFound


class Owner(NamedTuple):
    """A user as an app names them."""

    tenant: str
    name: str


@dataclass(kw_only=True)
class User(Pressure):
    id: int
    """The id is random, so an id that is left in a queue or an index cannot come to mean a later user."""
    tenant: str
    name: str
    revision: int = 0
    """Rises whenever the context may have changed other than by new events."""
    erasures: int = 0
    source_tokens: int = 0
    last_seq: int = 0
    embedded_seq: int = 0
    indexed_seq: int = 0
    folded_seq: int = 0
    """The last event that the current version stands for."""
    analysed_seq: int = 0
    analysed_by: str | None = None
    """The edition of the analyses that the passages up to `analysed_seq` have."""
    last_note: int = 0
    last_heading: str | None = None
    version: int | None = None
    indexed_version: int | None = None
    target_tokens: int | None = None
    llm_failures: int = 0
    llm_refusals: int = 0
    """How many of the LLM's replies in a row have been of no use."""
    has_open_run: bool = False
    uses_replaces: bool = False
    """Whether any event of theirs has had `replaces`. Storing other users' events skips the search for replacements."""
    lease_token: str | None = None
    not_before: datetime | None = None
    """When the lease expires. If there is no lease, this is when the back-off after a failure ends."""
    due_at: datetime | None = None
    dispatched_until: datetime | None = None
    embedding_until: datetime | None = None
    """When the embedding lease expires.

    The lease only avoids double work: `embedded_seq` decides whose result counts.
    """
    embedding_attempts: int = 0
    """Attempts at embedding the next events. Each is counted before the work starts, so a crash counts too."""

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.name)


_BY_OWNER = sa.select(users).where(users.c.tenant == sa.bindparam("tenant"), users.c.name == sa.bindparam("name"))
_BY_ID = sa.select(users).where(users.c.id == sa.bindparam("id"))


def _user(row: sa.Row[*tuple[Any, ...]] | None) -> User | None:
    return User(**row._asdict()) if row else None


def find(connection: sa.Connection, owner: Owner, lock: bool = False) -> User | None:
    return _user(connection.execute(_BY_OWNER.with_for_update() if lock else _BY_OWNER, owner._asdict()).first())


def require(connection: sa.Connection, owner: Owner, lock: bool = False) -> User:
    if user := find(connection, owner, lock):
        return user
    raise NotFound("No such user.")


def get(connection: sa.Connection, user_id: int, lock: bool = False) -> User | None:
    return _user(connection.execute(_BY_ID.with_for_update() if lock else _BY_ID, {"id": user_id}).first())


def lock_or_create(connection: sa.Connection, owners: Collection[Owner]) -> dict[Owner, User]:
    """Lock these users, and create those that are new.

    Every transaction creates users in order of name and then locks them in order of id, so none can deadlock.
    """
    named = among_pairs(connection, users.c.tenant, users.c.name, owners)
    while True:
        known = {Owner(*row) for row in connection.execute(sa.select(users.c.tenant, users.c.name).where(named))}
        missing = [User(id=secrets.randbits(63), tenant=t, name=name) for t, name in sorted(set(owners) - known)]
        if missing:
            connection.execute(upsert(connection, users).on_conflict_do_nothing(), [vars(user) for user in missing])
        rows = connection.execute(sa.select(users).where(named).order_by(users.c.id).with_for_update()).all()
        found = {Owner(row.tenant, row.name): User(**row._asdict()) for row in rows}
        if len(found) == len(owners):  # Otherwise one was erased in between.
            return found


def save(connection: sa.Connection, thresholds: Thresholds, *changed: User) -> None:
    """Save locked users, and work out from each row when its next run is due. Runs are scheduled only here."""
    moment = now()
    for user in changed:
        own = thresholds.for_target(user.target_tokens)
        user.crossed_at = (user.crossed_at or moment) if crossed(user, own) else None
        user.due_at = _due_at(user, own, moment)
    rows = [{name: value for name, value in vars(user).items() if name not in Owner._fields} for user in changed]
    update_many(connection, users, rows)


def _due_at(user: User, thresholds: Thresholds, moment: datetime) -> datetime | None:
    due = next_run(user, thresholds, moment)
    at = moment if user.has_open_run else due and due.at
    if at is None:
        return None
    if at <= moment and user.due_at:
        at = min(at, user.due_at)  # More events do not cost a waiting user their place in the queue.
    return max(at, user.not_before or at)


def delete(connection: sa.Connection, user_ids: Iterable[int]) -> None:
    connection.execute(users.delete().where(among(connection, users.c.id, list(user_ids))))


def due(connection: sa.Connection, limit: int, undispatched: bool = False) -> list[int]:
    """Return the `limit` due users who have waited longest. `undispatched` omits those with a Celery message."""
    moment = now()
    query = sa.select(users.c.id, users.c.dispatched_until).where(users.c.due_at <= moment)
    rows = connection.execute(query.order_by(users.c.due_at).limit(limit))
    return [user_id for user_id, until in rows if not (undispatched and until and until > moment)]


def mark_dispatched(connection: sa.Connection, user_ids: Collection[int], patience: timedelta) -> list[int]:
    """Mark and return the users who have no Celery message on its way.

    The mark expires after `patience`, so a lost message is sent again.
    """
    moment = now()
    unsent = users.c.dispatched_until.is_(None) | (users.c.dispatched_until <= moment)
    free = sa.select(users.c.id).where(among(connection, users.c.id, user_ids), unsent)
    marked = set(connection.scalars(free.with_for_update(skip_locked=True)))
    if marked:
        chosen = among(connection, users.c.id, marked)
        connection.execute(users.update().where(chosen).values(dispatched_until=moment + patience))
    return [user_id for user_id in user_ids if user_id in marked]


def next_after(connection: sa.Connection, user_id: int) -> User | None:
    query = sa.select(users).where(users.c.id > user_id).order_by(users.c.id).limit(1)
    return _user(connection.execute(query).first())


def page(connection: sa.Connection, tenant: str, prefix: str, after: str, limit: int) -> list[User]:
    starts = sa.func.substr(users.c.name, 1, len(prefix)) == prefix
    query = sa.select(users).where(users.c.tenant == tenant, users.c.name > after, starts)
    return [User(**row._asdict()) for row in connection.execute(query.order_by(users.c.name).limit(limit))]


def search(connection: sa.Connection, tenant: str, prefix: str, wanted: str, after: str, limit: int) -> list[User]:
    """Like `page`, for names that hold `wanted` whatever their case and accents, which SQL cannot ignore."""
    starts = sa.func.substr(users.c.name, 1, len(prefix)) == prefix
    query = sa.select(users.c.name, users.c.id).where(users.c.tenant == tenant, starts).order_by(users.c.name)
    plain, found = normalise(wanted), list[int]()
    while len(found) < limit and (rows := connection.execute(query.where(users.c.name > after).limit(5000)).all()):
        found += [user_id for name, user_id in rows if plain in normalise(name)]
        after = rows[-1].name
    chosen = sa.select(users).where(among(connection, users.c.id, found[:limit])).order_by(users.c.name)
    return [User(**row._asdict()) for row in connection.execute(chosen)]


def forget_vectors(connection: sa.Connection) -> None:
    cursors = dict.fromkeys(("embedded_seq", "indexed_seq", "analysed_seq"), 0)
    connection.execute(users.update().values(**cursors, indexed_version=None, embedding_until=None))


def begin_embedding(connection: sa.Connection, user: User, patience: timedelta) -> bool:
    free = users.c.embedding_until.is_(None) | (users.c.embedding_until <= now())
    query = users.update().where(users.c.id == user.id, users.c.embedded_seq == user.embedded_seq, free)
    changes = {"embedding_until": now() + patience, "embedding_attempts": users.c.embedding_attempts + 1}
    return connection.execute(query.values(changes)).rowcount > 0


def extend_embedding(connection: sa.Connection, user: User, patience: timedelta) -> bool:
    """Extend the embedding lease. Return False if this attempt has ended or another has taken over."""
    same = users.c.embedded_seq == user.embedded_seq, users.c.embedding_attempts == user.embedding_attempts + 1
    query = users.update().where(users.c.id == user.id, users.c.embedding_until.is_not(None), *same)
    return connection.execute(query.values(embedding_until=now() + patience)).rowcount > 0


def abandon_embedding(connection: sa.Connection, user: User) -> None:
    query = users.update().where(users.c.id == user.id, users.c.embedded_seq == user.embedded_seq)
    connection.execute(query.values(embedding_until=None))


def advance_embedding(connection: sa.Connection, user: User, seq: int) -> bool:
    """Move `embedded_seq` on to `seq`, which also locks the row. Return False if another has moved it first."""
    query = users.update().where(users.c.id == user.id, users.c.embedded_seq == user.embedded_seq)
    return connection.execute(query.values(embedded_seq=seq, embedding_until=None, embedding_attempts=0)).rowcount > 0


def extend_lease(connection: sa.Connection, user: User, lease: timedelta) -> bool:
    query = users.update().where(users.c.id == user.id, users.c.lease_token == user.lease_token)
    return connection.execute(query.values(not_before=now() + lease, due_at=now() + lease)).rowcount > 0
