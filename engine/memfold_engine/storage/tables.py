"""The tables. All of a user's rows refer to `users.id`, which stands for one name in one tenant."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)
from sqlalchemy.types import TypeEngine

from memfold_engine.storage.columns import Embedding, Moment

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)


def _required(kind: type[TypeEngine[Any]], *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: type[TypeEngine[Any]], *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _key(name: str, kind: type[TypeEngine[Any]]) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _owner(primary_key: bool = True) -> Column[int]:
    return Column(
        "user_id", BigInteger, ForeignKey("users.id", ondelete="CASCADE"), primary_key=primary_key, nullable=False
    )


def _where(condition: str) -> dict[str, Any]:
    return {"postgresql_where": text(condition), "sqlite_where": text(condition)}


# storage/users.py says what each column means.
users = Table(
    "users",
    metadata,
    _key("id", BigInteger),
    *_required(Text, "tenant", "name"),
    *_required(BigInteger, "revision", "erasures", "events", "source_tokens", "new_events", "new_tokens"),
    *_required(BigInteger, "last_seq", "embedded_seq", "indexed_seq", "folded_seq", "analysed_seq"),
    *_required(BigInteger, "clustered_events", "last_note"),
    *_required(Integer, "version_tokens", "llm_failures", "llm_refusals", "embedding_attempts"),
    *_required(Boolean, "held", "has_open_run", "uses_replaces"),
    *_optional(Integer, "version", "indexed_version", "target_tokens"),
    *_optional(Text, "last_heading", "lease_token", "analysed_by"),
    *_optional(Moment, "last_event_at", "clustered_at", "crossed_at", "upgrade_at"),
    *_optional(Moment, "not_before", "due_at", "dispatched_until", "embedding_until"),
    UniqueConstraint("tenant", "name"),
    Index("ix_users_due", "due_at", **_where("due_at IS NOT NULL")),
)

events = Table(
    "events",
    metadata,
    _owner(),
    # Each user's events are numbered while the user's row is locked, so a reader that has seen number 7 has seen 1 to
    # 6. A database sequence does not promise this.
    _key("seq", BigInteger),
    *_required(Text, "id", "text"),
    *_required(Moment, "time"),
    *_required(Integer, "utc_offset", "tokens"),
    # An event without a conversation has an empty string here, so the index below orders such events as one
    # conversation.
    *_required(Text, "conversation"),
    *_required(Boolean, "pinned"),
    *_optional(Text, "role", "speaker"),
    *_optional(Float, "importance"),
    # JSON kept as text, because jsonb would reorder its keys.
    *_optional(Text, "metadata"),
    # The text less what it echoes of memfold's own context; null if it echoes nothing.
    *_optional(Text, "fresh_text"),
    # If the event has been set aside, this is the reason. Runs skip such events.
    *_optional(Text, "set_aside"),
    # How often the process has died while it tried this event alone.
    *_optional(Integer, "strikes"),
    # The ids that the event names in `replaces`, and the ids of the events that replace it. Each is a JSON list, or
    # null if there are none.
    *_optional(Text, "replaces", "replaced_by"),
    UniqueConstraint("user_id", "id"),
    Index("ix_events_time", "user_id", "time", "seq"),
    Index("ix_events_conversation", "user_id", "conversation", "time", "seq"),
    # These partial indexes need exactly these columns. With others, SQLite ignores them and reads all of the user's
    # events.
    Index("ix_events_pinned", "user_id", "pinned", "seq", **_where("pinned = true")),
    Index("ix_events_set_aside", "user_id", "seq", **_where("set_aside IS NOT NULL")),
    Index("ix_events_replaced", "user_id", "seq", **_where("replaced_by IS NOT NULL")),
)

# A row says that `event` names the id `replaced` in its `replaces`. No event need have that id yet.
replacements = Table("replacements", metadata, _owner(), _key("replaced", Text), _key("event", Text))

passages = Table(
    "passages",
    metadata,
    _owner(),
    _key("key", BigInteger),
    *_required(BigInteger, "seq"),
    *_required(Integer, "parts"),
    # Null where the passage is its whole event.
    *_optional(Text, "text"),
    *_required(Embedding, "vector"),
    *_required(Boolean, "awaits_llm"),
    # The items of a topic's summary stand for the passage, so its extracts only fill what they leave of a budget.
    *_required(Boolean, "summarised"),
    # compression/analysis.py has the format. Null until a run has read the passage.
    *_optional(Text, "analysis"),
    Index("ix_passages_awaiting", "user_id", "awaits_llm", "key", **_where("awaits_llm = true")),
)

summaries = Table(
    "summaries",
    metadata,
    _owner(),
    _key("key", BigInteger),
    _key("digest", Text),
    *_required(Text, "text"),
    *_optional(Text, "speaker", "subject"),
    *_required(JSON, "passages", "supersedes"),
    *_required(Integer, "place", "budget"),
    *_required(Boolean, "standing"),
    *_required(Float, "importance"),
    *_optional(Embedding, "vector"),
)

pools = Table(
    "pools",
    metadata,
    _owner(),
    *_required(BigInteger, "through_seq"),
    *_required(Integer, "budget"),
    *_required(Boolean, "complete"),
    *_required(JSON, "passages"),
)

topics = Table("topics", metadata, _owner(), _key("number", Integer), *_required(Text, "label"))

notes = Table(
    "notes",
    metadata,
    _owner(),
    _key("number", BigInteger),
    *_required(Text, "kind", "period", "part", "text"),
    *_required(Moment, "time"),
    *_required(Integer, "utc_offset", "tokens"),
    *_required(BigInteger, "key"),
    *_required(JSON, "sources", "parts", "replaced_by", "needs"),
    *_required(Boolean, "pinned", "item"),
    *_optional(Text, "speaker", "conversation"),
    *_optional(Integer, "topic"),
    *_optional(Embedding, "vector"),
    # The last version that held the note; null while the current one does. Pruning goes by it.
    *_optional(Integer, "last_version"),
    Index("ix_notes_last_version", "user_id", "last_version"),
)

versions = Table(
    "versions",
    metadata,
    _owner(),
    _key("number", Integer),
    *_optional(Integer, "parent"),
    *_required(Moment, "created"),
    *_required(Text, "trigger"),
    *_required(Integer, "budget", "tokens", "note_count"),
    *_required(BigInteger, "source_tokens", "events", "through_seq"),
    # Note numbers, most important first.
    *_required(JSON, "notes"),
)

runs = Table(
    "runs",
    metadata,
    _key("id", Text),
    _owner(primary_key=False),
    *_required(Text, "trigger", "state"),
    *_required(Integer, "attempts"),
    *_required(BigInteger, "done_seq"),
    *_required(Moment, "created"),
    *_required(JSON, "cost"),
    *_optional(Moment, "finished", "failed_at"),
    *_optional(BigInteger, "through_seq"),
    *_optional(Integer, "budget", "version"),
    *_optional(Text, "error", "llm_error"),
    Index("ix_runs_user", "user_id", "created"),
    Index("ix_runs_finished", "finished"),
    Index("ix_runs_failed", "failed_at", **_where("failed_at IS NOT NULL")),
)

# Only the vector of a query is kept.
queries = Table("queries", metadata, _owner(), _key("asked", Moment), *_required(Embedding, "vector"))

# A row says that the index is behind SQL for this user. It outlives an erased user, so it has no foreign key.
outbox = Table(
    "outbox",
    metadata,
    _key("user_id", BigInteger),
    *_required(BigInteger, "revision"),
    # Above 0 when every point must be compared with SQL, not only the new ones added.
    *_required(BigInteger, "verify"),
    *_required(Integer, "failures"),
    *_required(Moment, "created", "due_at"),
    *_optional(Text, "lease_token", "error"),
    Index("ix_outbox_due", "due_at"),
)

# A tombstone is only a hash. That is enough to recognise an erased event that is delivered again.
tombstones = Table("tombstones", metadata, _key("owner", LargeBinary), _key("event", LargeBinary))

# A row says that something was deleted, and that SQLite's files have not been rewritten since.
owed_scrubs = Table("owed_scrubs", metadata, _key("id", Text))

dead_letters = Table(
    "dead_letters",
    metadata,
    _key("tenant", Text),
    _key("id", Text),
    *_optional(Text, "user"),
    *_required(Text, "reason", "payload"),
    *_required(Moment, "created"),
)

api_keys = Table(
    "api_keys",
    metadata,
    _key("id", Text),
    *_required(Text, "hash", "tenant"),
    *_optional(Text, "user", "label"),
    *_required(Moment, "created"),
    *_optional(Moment, "revoked"),
    UniqueConstraint("hash"),
)

# When each role of the workers last reported in.
heartbeats = Table("heartbeats", metadata, _key("role", Text), *_required(Moment, "seen"))

# This table has one row. It identifies the model that made the stored vectors, by its vector for a fixed sentence.
embedding_model = Table(
    "embedding_model", metadata, _key("id", Integer), *_required(Text, "name"), *_required(Embedding, "probe")
)

# This table has one row. It names the index that `users.indexed_seq` refers to, and holds the lease on writing to it.
current_index = Table(
    "current_index",
    metadata,
    _key("id", Integer),
    *_required(Text, "name"),
    *_optional(Text, "holder"),
    *_optional(Moment, "held_until"),
)
