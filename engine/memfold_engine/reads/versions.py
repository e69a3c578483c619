"""Reading a user's versions, and comparing two of them."""

from memfold_engine.engine import Engine
from memfold_engine.prompt.rendering import notes_in_order
from memfold_engine.reads.rewordings import rewordings
from memfold_engine.reads.topics import topics_of
from memfold_engine.storage import notes, users, versions
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import NotFound
from memfold_schemas.notes import Note
from memfold_schemas.versions import Diff, Version, VersionDetail, Versions


def list_versions(engine: Engine, owner: Owner) -> Versions:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return Versions(versions=[v.summary for v in versions.newest_first(connection, user.id)] if user else [])


def read_version(engine: Engine, owner: Owner, number: int | None) -> VersionDetail:
    with engine.database.read() as connection:
        user, version = versions.require(connection, users.find(connection, owner), number)
        entries = notes.load(connection, user.id, version.notes, vectors=True).values()
    return VersionDetail(**version.summary.model_dump(), notes=notes_in_order(entries), topics=topics_of(entries))


def diff(engine: Engine, owner: Owner, before: int | None, after: int | None) -> Diff:
    """By default, the current version against its parent."""
    new = read_version(engine, owner, after)
    old = read_version(engine, owner, before).notes if before else _parent_notes(engine, owner, new)
    # A note that has only moved to another topic still says the same.
    old_notes, new_notes = ({(n.time, n.speaker, n.text, n.sources): n for n in side} for side in (old, new.notes))
    added = [note for said, note in new_notes.items() if said not in old_notes]
    removed = [note for said, note in old_notes.items() if said not in new_notes]
    reworded = rewordings(removed, added)
    paired = {note for pair in reworded for note in (pair.before, pair.after)}
    return Diff(
        before=before or new.parent,
        after=new.version,
        added=added,
        removed=removed,
        unchanged=len(old_notes.keys() & new_notes.keys()),
        reworded=reworded,
        lost=[note for note in removed if note not in paired],
        gained=[note for note in added if note not in paired],
    )


def _parent_notes(engine: Engine, owner: Owner, version: Version) -> list[Note]:
    try:
        return read_version(engine, owner, version.parent).notes if version.parent else []
    except NotFound:
        raise NotFound(
            f"The parent of version {version.version} is version {version.parent}, which is no longer kept. "
            "Name a version to compare it with."
        ) from None
