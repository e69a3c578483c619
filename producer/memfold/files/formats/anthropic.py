"""Reads a request, a response or a message of Anthropic's Messages API."""

from collections.abc import Iterator

from memfold.files.formats.api_calls import Record, messages_in, parts_in, read_message, read_request, with_origin
from memfold.files.turns import Item

NAME = "Anthropic"

_KINDS = "tool_use", "tool_result", "thinking", "document", "search_result"


def matches(record: Record) -> bool:
    if not (messages := messages_in(record)) or not all("content" in said for said in messages):
        return False
    is_call = record.keys() & {"system", "anthropic_version"} if "messages" in record else "stop_reason" in record
    is_claude = "max_tokens" in record and "claude" in str(record.get("model"))
    return bool(is_call or is_claude) or any(str(part.get("type")).endswith(_KINDS) for part in parts_in(record))


def read(record: Record) -> Iterator[Item]:
    items = read_request(record, record.get("system"), "messages") if "messages" in record else read_message(record)
    metadata = record.get("metadata") if "messages" in record else None
    yield from with_origin(items, {"user": metadata.get("user_id")} if isinstance(metadata, dict) else {})
