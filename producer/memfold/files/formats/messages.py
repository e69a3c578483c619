"""Reads the parts that the chat formats share: who spoke, when, and in which conversation."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from memfold.files.turns import Item, Skip, Turn
from memfold_schemas.content import RESULT_KINDS, calls_of, first_of, joined, kind_of, parts_of, text_of, usual_role

REASONING = "the model's reasoning"
ROLES = "user", "assistant", "system", "tool"
USER_FIELDS = "user", "user_id", "userId"
TIME_FIELDS = "time", "timestamp", "created_at", "createdAt", "create_time", "date"
CONVERSATION_FIELDS = "conversation", "conversation_id", "session_id", "thread_id"


def origin(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record's user, time and conversation. Apps add these fields to records of every format."""
    user = first_of(record, *USER_FIELDS)
    return {
        "user": trimmed(user.get("id", user) if isinstance(user, dict) else user),
        "time": first_of(record, *TIME_FIELDS),
        "conversation": first_of(record, *CONVERSATION_FIELDS),
    }


def trimmed(name: object) -> object:
    """Return a user's name without the space around it, or None if it is blank."""
    return name.strip() or None if isinstance(name, str) else name


def message(role: object, text: str, **fields: Any) -> Turn:
    role = usual_role(role) if isinstance(role, str) else role
    return Turn({"role": role, "text": text, **fields}, in_chat=True)


def turns_of(role: object, body: dict[str, Any], speaker: object, **fields: Any) -> Iterator[Item]:
    """Yield a message's parts in order. Each result or document is a turn with the role `tool`, whoever sent it."""
    parts = parts_of(body)
    kinds = [kind_of(part) for part in parts]
    if "tool_use" not in kinds:
        parts += [{"type": "tool_use", "name": call.name, "input": call.arguments} for call in calls_of(body)]
    items: list[Item] = []
    for whose, run in groupby((part for part in parts if kind_of(part) != "thinking"), lambda it: _whose(it, role)):
        texts = list(map(text_of, run))
        if whose is None:
            items += [message(role, text, speaker=speaker, **fields)] if (text := joined(*texts)) else []
        else:
            items += [message(whose, text, **fields) for text in texts]
    if "thinking" in kinds or first_of(body, "reasoning_content", "reasoning"):
        items.append(Skip(REASONING))
    yield from items or [message(role, "", speaker=speaker, **fields)]


def _whose(part: object, role: object) -> str | None:
    """Return the role of a part that cannot be the words of its message's author."""
    if kind_of(part) in RESULT_KINDS:
        return "tool"
    is_user = isinstance(role, str) and usual_role(role) == "user"
    return "assistant" if is_user and kind_of(part) == "tool_use" else None
