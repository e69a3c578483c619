"""Reads a request, a response or a message of Amazon Bedrock's Converse API."""

from collections.abc import Iterator

from memfold.files.formats.api_calls import Record, messages_in, parts_in, read_message, read_request, with_origin
from memfold.files.formats.messages import origin
from memfold.files.turns import Item

NAME = "Bedrock Converse"

_REQUEST_FIELDS = {"modelId", "inferenceConfig", "toolConfig"}
_PART_KEYS = {"toolUse", "toolResult", "reasoningContent", "guardContent", "cachePoint", "searchResult", "document"}


def matches(record: Record) -> bool:
    if isinstance(output := record.get("output"), dict) and isinstance(output.get("message"), dict):
        return bool(messages_in(output["message"]))
    if "messages" in record and messages_in(record) and record.keys() & _REQUEST_FIELDS:
        return all(part.get("type") is None for part in parts_in(record))
    return any("type" not in part and part.keys() & _PART_KEYS for part in parts_in(record))


def read(record: Record) -> Iterator[Item]:
    if "messages" in record:
        yield from read_request(record, record.get("system"), "messages")
    elif "role" in record:
        yield from read_message(record)
    else:
        yield from with_origin(read_message(record["output"]["message"]), origin(record))
