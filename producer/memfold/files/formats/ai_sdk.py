"""Reads the Vercel AI SDK's UI messages and model messages, and the arguments and result of `generateText`."""

from collections.abc import Iterator

from memfold.files.formats.api_calls import Record, messages_in, parts_in, read_message, read_request, with_origin
from memfold.files.formats.messages import origin
from memfold.files.turns import Item
from memfold_schemas.content import as_list, first_of

NAME = "Vercel AI SDK"


def matches(record: Record) -> bool:
    if _response(record) or _has_prompt(record):
        return True
    has_own_parts = any("type" in part for part in parts_in(record, "parts"))
    has_own_calls = any(
        "toolCallId" in part for key in ("content", "toolInvocations") for part in parts_in(record, key)
    )
    return has_own_parts or has_own_calls


def read(record: Record) -> Iterator[Item]:
    if "messages" in record or _has_prompt(record):
        yield from read_request(
            record, record.get("system"), "messages" if "messages" in record else "prompt", _message
        )
    elif response := _response(record):
        for said in response["messages"]:
            yield from with_origin(with_origin(_message(said), origin(response)), origin(record))
    else:
        yield from _message(record)


def _has_prompt(record: Record) -> bool:
    model = record.get("model")
    return isinstance(record.get("prompt"), str | list) and isinstance(model, dict) and "modelId" in model


def _response(record: Record) -> Record | None:
    """Return the response of a result's last step, which holds the messages of all its steps."""
    if not isinstance(steps := record.get("steps"), list):
        return None
    response = record.get("response") or (steps[-1].get("response") if steps and isinstance(steps[-1], dict) else None)
    return response if isinstance(response, dict) and "messages" in response and messages_in(response) else None


def _message(said: Record) -> Iterator[Item]:
    used = as_list(said.get("toolInvocations"), "toolInvocations")
    # Version 4 repeats the text of `parts` in `content`, and its tool calls in `toolInvocations`.
    content = said.get("parts") or said.get("content")
    if used and not said.get("parts"):
        content = [*({"type": "tool-invocation", "toolInvocation": call} for call in used), content]
    metadata = said["metadata"] if isinstance(said.get("metadata"), dict) else {}
    fields = {"time": origin(metadata)["time"], "conversation": first_of(said, "chatId", "chat_id")}
    # Messages with `content` have always been read without these fields, and the fields would change their ids.
    yield from with_origin(read_message(said | {"content": content}), {} if said.get("content") else fields)
