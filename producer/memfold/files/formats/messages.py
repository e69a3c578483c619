"""Reads the parts that the chat formats share: who spoke, when, and in which conversation."""

from collections.abc import Iterator
from typing import Any

from memfold.files.turns import Turn
from memfold_schemas.content import calls_of, first_of, joined, results_of, usual_role, words_of

USER_FIELDS = "user", "user_id", "userId"
TIME_FIELDS = "time", "timestamp", "created_at", "createdAt", "create_time", "date"
CONVERSATION_FIELDS = "conversation", "conversation_id", "session_id", "thread_id"


def origin(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record's user, time and conversation. Apps add these fields to records of every format."""
    user = first_of(record, *USER_FIELDS)
    return {
        "user": user.get("id", user) if isinstance(user, dict) else user,
        "time": first_of(record, *TIME_FIELDS),
        "conversation": first_of(record, *CONVERSATION_FIELDS),
    }


def message(role: object, text: str, **fields: Any) -> Turn:
    role = usual_role(role) if isinstance(role, str) else role
    return Turn({"role": role, "text": text, **fields}, in_chat=True)


def turns_of(role: object, body: dict[str, Any], speaker: object, **fields: Any) -> Iterator[Turn]:
    """Yield a message as one turn, after a turn with the role `tool` for each result among its parts."""
    parts = {name: body.get(name) for name in ("content", "tool_calls", "function_call")}
    results = results_of(parts)
    yield from (message("tool", result.text, **fields) for result in results)
    text = joined(words_of(parts), *(call.text for call in calls_of(parts)))
    if text or not results:
        yield message(role, text, speaker=speaker, **fields)
