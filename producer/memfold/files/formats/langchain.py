"""Reads LangChain's messages: `{type, data}`, flat `{type, content}`, or serialised `{lc, id, kwargs}`."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import ROLES, origin, turns_of
from memfold.files.turns import Item
from memfold_schemas.content import as_list, as_object, usual_role

NAME = "LangChain"


def matches(record: dict[str, Any]) -> bool:
    if "lc" in record:
        return "kwargs" in record and _is_message(record)
    has_content = "content" in record or (isinstance(record.get("data"), dict) and "content" in record["data"])
    return has_content and "role" not in record and _is_message(record)


def read(record: dict[str, Any]) -> Iterator[Item]:
    body = as_object(record.get("kwargs") or record.get("data"), "data") or record
    role = body.get("role") or _kind(record)
    extras = as_object(body.get("additional_kwargs"), "additional_kwargs")
    yield from turns_of(role, body, body.get("name"), **origin(extras | body | record))


def _kind(record: dict[str, Any]) -> str:
    kind = "".join(map(str, as_list(record.get("id"), "id")[-1:])) if "lc" in record else str(record.get("type"))
    return kind.removesuffix("Chunk").removesuffix("Message")


def _is_message(record: dict[str, Any]) -> bool:
    return usual_role(_kind(record)) in (*ROLES, "chat", "generic", "remove")
