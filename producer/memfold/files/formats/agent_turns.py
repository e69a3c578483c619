"""Reads the log of a conversation between agents: `{turn_id, agent, message}`."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message, origin
from memfold.files.turns import Item
from memfold_schemas.content import text_of

NAME = "agent turns"


def matches(record: dict[str, Any]) -> bool:
    # A web server's log has `message` and `agent` too, but also a level or a status.
    is_log = record.keys() & {"level", "severity", "status_code", "url"}
    return "message" in record and ("turn_id" in record or (isinstance(record.get("agent"), str) and not is_log))


def read(record: dict[str, Any]) -> Iterator[Item]:
    # Every log counts from 1, so the turn's number cannot be the event's id.
    metadata = {"turn_id": record["turn_id"]} if "turn_id" in record else None
    text = text_of(record["message"])
    yield message(record.get("role"), text, speaker=record.get("agent"), metadata=metadata, **origin(record))
