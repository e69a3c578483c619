"""Reads mem0's memories: `{id, memory, created_at, user_id, metadata}`."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import trimmed
from memfold.files.turns import Item, Turn
from memfold_schemas.content import first_of

NAME = "mem0"


def matches(record: dict[str, Any]) -> bool:
    return isinstance(record.get("memory", False), str | None) and not record.keys() & {"content", "text", "message"}


def read(record: dict[str, Any]) -> Iterator[Item]:
    # mem0 rewrites a memory under the same id. Here the rewrite is a new event, dated when it was made.
    yield Turn(
        {
            "user": trimmed(first_of(record, "user_id", "agent_id")),
            "text": record["memory"] or "",
            "time": first_of(record, "updated_at", "created_at"),
            "metadata": record.get("metadata"),
        }
    )
