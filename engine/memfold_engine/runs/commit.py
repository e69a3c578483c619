"""Storing the result of a run as the user's next version."""

from collections.abc import Mapping

import sqlalchemy as sa

from memfold_engine.compression.folding import Folded
from memfold_engine.ingest import history_tokens
from memfold_engine.runs.leases import Lease
from memfold_engine.storage import events, notes, outbox, versions
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import User
from memfold_engine.storage.versions import StoredVersion
from memfold_engine.values import Entry
from memfold_schemas.versions import Version


def commit(
    lease: Lease,
    connection: sa.Connection,
    user: User,
    folded: Folded,
    reclustered: bool,
    stored: Mapping[int, Entry] | None = None,
) -> Version:
    """Return the locked user's current version afterwards. A run that changed nothing adds no version.

    `stored` are the current version's notes by number, if the run has read them already.
    """
    engine, run = lease.engine, lease.run
    through, budget = run.through_seq or 0, run.budget or 0
    current = versions.get(connection, user.id, user.version)
    if stored is None:
        stored = notes.load(connection, user.id, current.notes if current else [])
    numbers = versions.share_notes(connection, user, stored, folded.entries)
    user.folded_seq = through
    events.count_new(connection, user)
    source_tokens = history_tokens.source_tokens(connection, user.id, current, through, engine.tokenizer.count)
    user.source_tokens = source_tokens + user.new_tokens
    version = Version(
        version=(user.version or 0) + 1,
        parent=user.version,
        created=now(),
        trigger=run.trigger,
        budget=budget,
        tokens=folded.tokens,
        source_tokens=source_tokens,
        events=user.events - user.new_events,
        note_count=len(numbers),
    )
    state = (set(numbers), through, budget)
    if current and state == (set(current.notes), current.through_seq, current.summary.budget):
        version = current.summary
        user.revision += 1  # A topic's label may have changed.
    else:
        versions.make_current(
            connection, user, current, StoredVersion(version, through, numbers), engine.settings.keep_versions
        )
    if reclustered:
        user.clustered_events, user.clustered_at = version.events, now()
    if run.trigger == "schedule":
        outbox.add(connection, [user.id], verify=True)
    run.version = version.version
    return version
