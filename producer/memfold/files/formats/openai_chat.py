"""Reads OpenAI's chat messages, `{role, content, name}`, and its chat completions, `{choices}`."""

from collections.abc import Iterator

from memfold.files.formats.api_calls import Record, read_first_answer, read_message
from memfold.files.formats.messages import ROLES
from memfold.files.turns import Item
from memfold_schemas.content import as_object, usual_role
from memfold_schemas.errors import InvalidInput

NAME = "OpenAI chat"

# A record with its text under one of these keys is refused. It would otherwise be skipped as an empty message.
_MISPLACED = {"message", "body", "value", "parts", "Content"}


def matches(record: Record) -> bool:
    if "content" in record:
        return True
    has_role = "role" in record and ("tool_calls" in record or usual_role(str(record["role"])) in ROLES)
    return has_role or is_completion(record)


def is_completion(record: Record) -> bool:
    choices = record.get("choices")
    return isinstance(choices, list) and any(
        isinstance(it, dict) and isinstance(it.get("message"), dict) for it in choices
    )


def read(record: Record) -> Iterator[Item]:
    if not record.keys() & {"role", "content"}:
        yield from read_first_answer(record, "choices", _choice, record.get("created"))
    elif "content" not in record and (misplaced := _MISPLACED & record.keys()):
        raise InvalidInput(f"content: is missing; rename {min(misplaced)!r} to 'content'")
    else:
        yield from read_message(record)


def _choice(choice: Record) -> Iterator[Item]:
    return read_message(as_object(choice.get("message"), "message") | {"role": "assistant"})
