"""Storing the result of a run as the user's next version."""

import sqlalchemy as sa

from memfold_engine.compression.folding import Folded
from memfold_engine.ingest import history_tokens
from memfold_engine.runs.leases import Lease
from memfold_engine.storage import events, outbox, versions
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import User
from memfold_engine.storage.versions import StoredVersion
from memfold_schemas.versions import Version


def commit(lease: Lease, connection: sa.Connection, user: User, folded: Folded, reclustered: bool) -> Version:
    """Return the locked user's current version afterwards. A run that changed nothing adds no version."""
    engine, run = lease.engine, lease.run
    through, budget = run.through_seq or 0, run.budget or 0
    current = versions.get(connection, user.id, user.version)
    numbers = versions.share_notes(connection, user, current, folded.entries)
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
        stored = StoredVersion(version, through, numbers)
        versions.make_current(connection, user, current, stored, engine.settings.keep_versions)
    if reclustered:
        user.clustered_events, user.clustered_at = version.events, now()
    if run.trigger == "schedule":
        outbox.add(connection, [user.id], verify=True)
    run.version = version.version
    return version
