"""Looking back at a user's events, versions and runs, and rolling back."""

import base64
from collections.abc import Collection
from datetime import UTC, datetime

import sqlalchemy as sa

from memfold_engine import leases
from memfold_engine.inspection import topics_of
from memfold_engine.recall.rendering import notes_in_order
from memfold_engine.storage import events, notes, runs, users, versions
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import Owner, User
from memfold_engine.storage.versions import StoredVersion
from memfold_engine.wiring import Engine
from memfold_schemas import status
from memfold_schemas.errors import InvalidInput, NotFound
from memfold_schemas.events import EventPage
from memfold_schemas.notes import Note
from memfold_schemas.versions import Diff, Run, Runs, Version, VersionDetail, Versions


def list_events(engine: Engine, owner: Owner, conversation: str | None, cursor: str | None, limit: int) -> EventPage:
    after = _read_cursor(cursor) if cursor else None
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        rows, more = events.page(connection, user, conversation, after, limit) if user else ([], False)
    following = None
    if rows and more:
        seq, last = rows[-1]
        following = base64.urlsafe_b64encode(f"{last.time.isoformat()} {seq}".encode()).decode().rstrip("=")
    return EventPage(events=[event for _, event in rows], next=following)


def _read_cursor(cursor: str) -> tuple[datetime, int]:
    try:
        time, seq = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
        return datetime.fromisoformat(time).astimezone(UTC), int(seq) % 2**63
    except (ValueError, OverflowError):
        raise InvalidInput("cursor: is not the `next` of an earlier page") from None


def find_events(engine: Engine, owner: Owner, ids: Collection[str]) -> EventPage:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return EventPage(events=events.by_id(connection, user, ids) if user else [], next=None)


def pin(engine: Engine, owner: Owner, event_id: str, pinned: bool) -> None:
    with engine.database.write() as connection:
        user = users.find(connection, owner, lock=True)
        if not (user and events.set_pinned(connection, user.id, event_id, pinned)):
            raise NotFound("This user has no event with that id.")
        user.revision += 1
        if user.version:
            user.held = False
            runs.enqueue(connection, user, "request")
        users.save(connection, engine.thresholds, user)
    engine.wake()


def list_versions(engine: Engine, owner: Owner) -> Versions:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return Versions(versions=[v.summary for v in versions.newest_first(connection, user.id)] if user else [])


def _version(connection: sa.Connection, user: User | None, number: int | None) -> tuple[User, StoredVersion]:
    version = user and versions.get(connection, user.id, number or user.version)
    if not (user and version):
        raise NotFound(f"This user has no version {number}." if number else "This user has no version yet.")
    return user, version


def read_version(engine: Engine, owner: Owner, number: int | None) -> VersionDetail:
    with engine.database.read() as connection:
        user, version = _version(connection, users.find(connection, owner), number)
        entries = notes.load(connection, user.id, version.notes, vectors=True).values()
    return VersionDetail(**version.summary.model_dump(), notes=notes_in_order(entries), topics=topics_of(entries))


def diff(engine: Engine, owner: Owner, before: int | None, after: int | None) -> Diff:
    """By default, the current version against its parent."""
    new = read_version(engine, owner, after)
    old = read_version(engine, owner, before).notes if before else _parent_notes(engine, owner, new)
    # A note that has only moved to another topic still says the same.
    old_notes, new_notes = ({(n.time, n.speaker, n.text, n.sources): n for n in side} for side in (old, new.notes))
    return Diff(
        before=before or new.parent,
        after=new.version,
        added=[note for said, note in new_notes.items() if said not in old_notes],
        removed=[note for said, note in old_notes.items() if said not in new_notes],
        unchanged=len(old_notes.keys() & new_notes.keys()),
    )


def _parent_notes(engine: Engine, owner: Owner, version: Version) -> list[Note]:
    try:
        return read_version(engine, owner, version.parent).notes if version.parent else []
    except NotFound:
        raise NotFound(
            f"The parent of version {version.version} is version {version.parent}, which is no longer kept. "
            "Name a version to compare it with."
        ) from None


def roll_back(engine: Engine, owner: Owner, number: int) -> Version:
    """Make a copy of an old version current. It holds until a new event arrives or a run is asked for."""
    with engine.database.write() as connection:
        user, old = _version(connection, users.find(connection, owner, lock=True), number)
        leases.revoke(connection, user, cancel="Cancelled by a rollback.")
        changes = {"version": (user.version or 0) + 1, "parent": number, "created": now(), "trigger": "rollback"}
        copy = StoredVersion(old.summary.model_copy(update=changes), old.through_seq, old.notes)
        versions.make_current(connection, user, copy, engine.settings.keep_versions)
        if old.summary.budget != engine.thresholds.for_target(user.target_tokens).target_tokens:
            user.target_tokens = old.summary.budget
        user.held = True
        users.save(connection, engine.thresholds, user)
    engine.wake()
    return copy.summary


def list_runs(engine: Engine, owner: Owner) -> Runs:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return Runs(runs=[run.public(owner.name) for run in runs.newest_first(connection, user.id)] if user else [])


def read_run(engine: Engine, owner: Owner, run_id: str) -> Run:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        run = user and runs.get(connection, user.id, run_id)
    if not (user and run):
        raise NotFound("This user has no run with that id.")
    if run.state == "running" and user.embedded_seq < (run.through_seq or 0):
        run.done_seq = user.embedded_seq  # Embedding is most of a long run, and moves in smaller steps.
    return run.public(owner.name)


def read_user(engine: Engine, owner: Owner) -> status.User:
    with engine.database.read() as connection:
        return _public(engine, users.find(connection, owner) or User(id=0, tenant=owner.tenant, name=owner.name))


def list_users(engine: Engine, tenant: str, prefix: str, cursor: str | None, limit: int) -> status.UserPage:
    with engine.database.read() as connection:
        found = users.page(connection, tenant, prefix, cursor or "", limit + 1)
    following = found[limit - 1].name if len(found) > limit else None
    return status.UserPage(users=[_public(engine, user) for user in found[:limit]], next=following)


def _public(engine: Engine, user: User) -> status.User:
    return status.User(
        user=user.name,
        events=user.events,
        source_tokens=user.source_tokens,
        version=user.version,
        version_tokens=user.version_tokens,
        new_events=user.new_events,
        target_tokens=engine.thresholds.for_target(user.target_tokens).target_tokens,
        last_event=user.last_event_at,
    )
