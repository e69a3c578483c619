"""Changing a user's memory by hand: pinning an event, and rolling back."""

from memfold_engine.engine import Engine
from memfold_engine.runs import leases
from memfold_engine.storage import events, runs, users, versions
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import Owner
from memfold_engine.storage.versions import StoredVersion
from memfold_schemas.errors import NotFound
from memfold_schemas.versions import Version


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


def roll_back(engine: Engine, owner: Owner, number: int) -> Version:
    """Make a copy of an old version current. No run replaces it until a new event arrives or one is requested."""
    with engine.database.write() as connection:
        user, old = versions.require(connection, users.find(connection, owner, lock=True), number)
        leases.revoke(connection, user, cancel="Cancelled by a rollback.")
        changes = {"version": (user.version or 0) + 1, "parent": number, "created": now(), "trigger": "rollback"}
        copy = StoredVersion(old.summary.model_copy(update=changes), old.through_seq, old.notes)
        current = versions.get(connection, user.id, user.version)
        versions.make_current(connection, user, current, copy, engine.settings.keep_versions)
        user.folded_seq = copy.through_seq
        events.count_new(connection, user)
        if old.summary.budget != engine.thresholds.for_target(user.target_tokens).target_tokens:
            user.target_tokens = old.summary.budget
        user.held = True
        users.save(connection, engine.thresholds, user)
    engine.wake()
    return copy.summary
