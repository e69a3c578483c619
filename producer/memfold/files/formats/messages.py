"""Reads the parts that the chat formats share: roles, content in parts, and tool calls."""

import json
from typing import Any

from memfold.files.turns import Turn, as_list, as_object, first_of
from memfold_schemas.errors import InvalidInput

USER_FIELDS = "user", "user_id", "userId"
TIME_FIELDS = "time", "timestamp", "created_at", "createdAt", "create_time", "date"
CONVERSATION_FIELDS = "conversation", "conversation_id", "session_id", "thread_id"

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "function_call": "assistant",
    "developer": "system",
    "function": "tool",
    "observation": "tool",
}


def origin(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record's user, time and conversation. Apps add these fields to records of every format."""
    user = first_of(record, *USER_FIELDS)
    return {
        "user": user.get("id", user) if isinstance(user, dict) else user,
        "time": first_of(record, *TIME_FIELDS),
        "conversation": first_of(record, *CONVERSATION_FIELDS),
    }


def message(role: object, text: str, **fields: Any) -> Turn:
    if isinstance(role, str):
        role = role.strip().lower()
        role = _ROLES.get(role, role)
    return Turn({"role": role, "text": text, **fields}, in_chat=True)


def text_of(content: object) -> str:
    """Return the text of a string or a list of parts. Pictures, sound and a model's reasoning are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return joined(*map(text_of, content))
    if isinstance(content, int | float):
        return json.dumps(content)
    part = as_object(content, "content")
    match part.get("type"):
        case "tool_use":
            return _call(part)
        case "tool_result":
            return text_of(part.get("content"))
        case "thinking" | "reasoning":
            return ""
        case None if not part.keys() & {"text", "content_type"}:
            # This part is a tool's result, given as data and not as text.
            return json.dumps(part, ensure_ascii=False) if part else ""
    return text_of(first_of(part, "text", "refusal"))


def tool_calls(record: dict[str, Any]) -> str:
    calls = [*as_list(record.get("tool_calls"), "tool_calls"), record.get("function_call")]
    return joined(*(_call(as_object(call, "tool_calls")) for call in calls if call))


def joined(*texts: str) -> str:
    return "\n".join(text for text in texts if text.strip())


def _call(call: dict[str, Any]) -> str:
    function = as_object(call.get("function") or call.get("custom"), "function") or call
    if not isinstance(name := function.get("name"), str):
        raise InvalidInput("a tool call has no name")
    arguments = first_of(function, "arguments", "args", "input") or ""
    return f"{name}({arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)})"
