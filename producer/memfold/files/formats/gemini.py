"""Reads a request, a response or a message of Google's Gemini API: `{role, parts}`."""

from collections.abc import Iterator

from memfold.files.formats.api_calls import Record, read_first_answer, read_message, read_request, with_origin
from memfold.files.formats.messages import origin
from memfold.files.turns import Item
from memfold_schemas.content import as_object, first_of
from memfold_schemas.errors import InvalidInput

NAME = "Gemini"

_SYSTEM = "systemInstruction", "system_instruction"
_FINISH = "finishReason", "finish_reason"


def matches(record: Record) -> bool:
    if isinstance(candidates := record.get("candidates"), list):
        return any(
            isinstance(it, dict) and (_is_content(it.get("content")) or "finishReason" in it) for it in candidates
        )
    is_message = _is_content(record.get("content", record)) and "role" in record.get("content", record)
    return is_message or _list_key(record) is not None


def read(record: Record) -> Iterator[Item]:
    if isinstance(record.get("candidates"), list):
        is_whole = any(isinstance(it, dict) and first_of(it, *_FINISH) for it in record["candidates"])
        if not is_whole and first_of(record, "modelVersion", "model_version"):
            raise InvalidInput("is one piece of a streamed response; save the whole response")
        yield from read_first_answer(record, "candidates", _candidate, record.get("createTime"))
    elif key := _list_key(record):
        system = first_of(record, *_SYSTEM) or first_of(as_object(record.get("config"), "config"), *_SYSTEM)
        yield from read_request(
            record, [system.get("parts", system)] if isinstance(system, dict) else system, key, _turn
        )
    else:
        # Google's agent kit wraps each message in an event, which has its time.
        yield from with_origin(read_message(record.get("content", record)), origin(record))


def _is_content(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("parts"), list | dict)


def _list_key(record: Record) -> str | None:
    for key in ("contents", "history"):
        value = record.get(key)
        if any(map(_is_content, value if isinstance(value, list) else [value])):
            return key
    is_prompt = isinstance(record.get("contents"), str | list) and "gemini" in str(record.get("model"))
    return "contents" if is_prompt else None


def _turn(content: Record) -> Iterator[Item]:
    # The API takes content without a role, and even a bare part, as the user's.
    whole = content if content.keys() & {"role", "parts"} else {"parts": [content]}
    return read_message(whole | {"role": content.get("role") or "user"})


def _candidate(candidate: Record) -> Iterator[Item]:
    return read_message(as_object(candidate.get("content"), "content") | {"role": "model"})
