"""Reads a chat message in the form of any model API or of LangChain: its role, its parts, tool calls and results."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from memfold_schemas.errors import InvalidInput
from memfold_schemas.parts import usual_parts

Message = Mapping[str, Any]

RESULT_KINDS = "tool_result", "document"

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


class Call(NamedTuple):
    id: str | None
    name: str
    arguments: str

    @property
    def text(self) -> str:
        return f"{self.name}({self.arguments})"


class Result(NamedTuple):
    call_id: str | None
    text: str


def usual_role(role: str) -> str:
    """Return `user`, `assistant`, `system` or `tool` for another name of one of them."""
    role = role.strip().lower()
    return _ROLES.get(role, role)


def role_of(message: Message) -> str:
    return usual_role(str(message.get("role")))


def text_of(content: object) -> str:
    """Return the text of a string or a list of parts. Pictures, sound and a model's reasoning are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return joined(*map(text_of, content))
    if isinstance(content, int | float):
        return json.dumps(content)
    return joined(*map(_part_text, usual_parts(as_object(content, "content"))))


def _part_text(part: dict[str, Any]) -> str:
    match part.get("type"):
        case "tool_use":
            return _call(part).text
        case "tool_result" | "document":
            return text_of(part.get("content"))
        case None if not part.keys() & {"text", "content_type"}:
            # This part is a tool's result, given as data and not as text.
            return json.dumps(part, ensure_ascii=False) if part else ""
    return text_of(first_of(part, "text", "refusal"))


def parts_of(message: Message) -> list[Any]:
    """Return the message's parts in the usual spelling. Gemini and the AI SDK's interface keep them in `parts`."""
    content = first_of(message, "content", "parts", "refusal")
    return [usual for part in (content if isinstance(content, list) else [content]) for usual in usual_parts(part)]


def words_of(message: Message) -> str:
    """Return what the message's author wrote, without tool calls, results and documents."""
    if role_of(message) == "tool":
        return ""
    return text_of([part for part in parts_of(message) if kind_of(part) not in ("tool_use", *RESULT_KINDS)])


def calls_of(message: Message) -> list[Call]:
    """Return the message's tool calls. LangChain lists an Anthropic model's calls twice, and they count once."""
    listed = [*as_list(message.get("tool_calls"), "tool_calls"), message.get("function_call")]
    calls = list(_parts(message, "tool_use")) or [as_object(call, "tool_calls") for call in listed if call]
    return [_call(call) for call in calls]


def results_of(message: Message) -> list[Result]:
    """Return the message's tool results and documents. A user's message can hold them, but they are not its words."""
    if role_of(message) == "tool" and not any(part.get("tool_use_id") for part in _parts(message, "tool_result")):
        return [Result(_id(message, "tool_call_id"), text_of(first_of(message, "content", "parts")))]
    return [Result(_id(part, "tool_use_id"), text_of(part)) for part in _parts(message, *RESULT_KINDS)]


def is_user_turn(message: Message) -> bool:
    """Whether the message starts an exchange. One that carries a tool's result continues an exchange."""
    return role_of(message) == "user" and not any(_parts(message, "tool_result"))


def whole_text(message: Message) -> str:
    """Return the message's tool results, words and tool calls as one text."""
    results, calls = results_of(message), calls_of(message)
    return joined(*(result.text for result in results), words_of(message), *(call.text for call in calls))


def joined(*texts: str) -> str:
    return "\n".join(text for text in texts if text.strip())


def as_object(value: object, field: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise InvalidInput(f"{field}: must be an object")
    return value or {}


def as_list(value: object, field: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InvalidInput(f"{field}: must be a list")
    return value or []


def first_of(record: Mapping[str, Any], *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)


def kind_of(part: object) -> object:
    return part.get("type") if isinstance(part, dict) else None


def _parts(message: Message, *kinds: str) -> Iterator[dict[str, Any]]:
    return (part for part in parts_of(message) if kind_of(part) in kinds)


def _id(record: Mapping[str, Any], field: str) -> str | None:
    return None if record.get(field) is None else str(record[field])


def _call(call: dict[str, Any]) -> Call:
    function = as_object(call.get("function") or call.get("custom"), "function") or call
    if not isinstance(name := function.get("name"), str):
        raise InvalidInput("a tool call has no name")
    given = first_of(function, "arguments", "args", "input") or ""
    arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, default=str)
    return Call(_id(call, "id"), name, arguments)
