"""Reads a request, a response or an item of OpenAI's Responses API."""

from collections.abc import Iterator

from memfold.files.formats.api_calls import Record, read_message, read_request
from memfold.files.formats.messages import REASONING, message, origin
from memfold.files.turns import Item, Skip
from memfold_schemas.content import first_of, text_of
from memfold_schemas.parts import as_text

NAME = "OpenAI Responses"

_WORDLESS = "item_reference", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "compaction"


def matches(record: Record) -> bool:
    return _list_key(record) is not None or _is_item(record)


def read(record: Record) -> Iterator[Item]:
    if key := _list_key(record):
        if isinstance(conversation := record.get("conversation"), dict):
            record = record | {"conversation": conversation.get("id")}
        yield from read_request(record, _instructions(record.get("instructions")), key, read_item)
    else:
        yield from read_item(record)


def read_item(item: Record) -> Iterator[Item]:
    kind, fields = str(item.get("type")), origin(item)
    if "role" in item:
        yield from read_message(item)
    elif kind == "reasoning":
        yield Skip(REASONING)
    elif kind.endswith("_call_output"):
        yield message("tool", _output(item.get("output")), **fields)
    elif kind.endswith("_call"):
        arguments = as_text(first_of(item, "arguments", "input", "action", "queries", "code", "operation"))
        yield message("assistant", f"{item.get('name') or kind.removesuffix('_call')}({arguments})", **fields)
        # A tool that runs on OpenAI's side has its result in the same item.
        if result := first_of(item, "output", "outputs", "results", "error"):
            yield message("tool", _output(result), **fields)
    else:
        yield Skip("items that are neither a message nor a tool's")


def _list_key(record: Record) -> str | None:
    given, output = record.get("input"), record.get("output")
    if record.get("object") == "response" and isinstance(output, list):
        return "output"
    if record.keys() & {"role", "messages", "content", "output", "response"} or isinstance(record.get("text"), str):
        return None
    if isinstance(given, list):
        return "input" if any(isinstance(it, dict) and ("role" in it or _is_item(it)) for it in given) else None
    is_prompt = isinstance(given, str) and "model" in record and "embed" not in str(record["model"])
    return "input" if is_prompt else None


def _is_item(record: Record) -> bool:
    kind = str(record.get("type"))
    if kind == "message":
        parts = record["content"] if "role" in record and isinstance(record.get("content"), list) else []
        return any(isinstance(part, dict) and part.get("type") in ("input_text", "output_text") for part in parts)
    if kind.endswith(("_call", "_call_output")):
        return "call_id" in record or {"id", "status"} <= record.keys() or "server_label" in record
    return "summary" in record if kind == "reasoning" else kind in _WORDLESS


def _instructions(given: object) -> object:
    return [it.get("content") if isinstance(it, dict) else it for it in given] if isinstance(given, list) else given


def _output(output: object) -> str:
    """Return the text of a list of parts, and any other output as it is or as JSON."""
    listed = output if isinstance(output, list) else [output]
    is_parts = all(isinstance(it, dict) and str(it.get("type")).startswith(("input_", "computer_")) for it in listed)
    return text_of(output) if is_parts else as_text(output)
