"""Finds the speaker and the time in fields that a record's format does not define, so that none is lost in silence."""

import re
from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import ROLES
from memfold.files.turns import Turn
from memfold_schemas.content import first_of, usual_role

# These patterns are matched against a field's name in lower case and without underscores.
_SPEAKER = re.compile(r"(speaker|author|sender|from|nick|character|participant|person)(name)?|username|who")
_TIME = re.compile(r"(date)?time(stamp)?(ms|utc)?|ts|date|when|(created?|sent|send|posted)(at|on|time|date)?")
_LIKE_A_SPEAKER = re.compile(rf"({_SPEAKER.pattern}|actor|agent)(id|s)?|\w+by")
_LIKE_A_TIME = re.compile(rf"{_TIME.pattern}|\w*(time|timestamp|date|edat)|start|day")
_WHOLE_DATE = re.compile(r"1\d{9}(\d{3})?(\.\d+)?$|\d{4}-\d\d-\d\d")
_NESTED = "metadata", "meta", "data", "kwargs", "additional_kwargs", "response_metadata", "message"


def fill_in(turn: Turn, record: dict[str, Any]) -> None:
    """Give the turn the speaker and the time that it lacks, where the record leaves no doubt about them."""
    fields = turn.fields
    for name, value in record.items():
        if _TIME.fullmatch(_plain(name)) and fields.get("time") is None and _WHOLE_DATE.match(str(value)):
            fields["time"] = value
        elif _SPEAKER.fullmatch(_plain(name)) and (who := _name_in(value)):
            if usual_role(who) in ROLES:
                fields["role"] = fields.get("role") or usual_role(who)
            elif not fields.get("speaker") and fields.get("role") != "tool" and _is_news(who, fields):
                fields["speaker"] = who


def unused(turn: Turn, record: dict[str, Any]) -> Iterator[str]:
    """Yield the names of the fields that may hold a speaker or a time which the turn lacks."""
    lacks_speaker = not turn.fields.get("speaker") and turn.fields.get("role") != "tool"
    lacks_time = turn.fields.get("time") is None
    if not (lacks_speaker or lacks_time):
        return
    nested = (record.get(name) for name in _NESTED)
    for fields in (record, *(it for it in nested if isinstance(it, dict) and it is not turn.fields.get("metadata"))):
        for name, value in fields.items():
            is_time = lacks_time and _LIKE_A_TIME.fullmatch(_plain(name))
            is_speaker = lacks_speaker and _LIKE_A_SPEAKER.fullmatch(_plain(name))
            if value and (is_time or (is_speaker and _is_news(_name_in(value), turn.fields))):
                yield name[:40]


def _is_news(who: str | None, fields: dict[str, Any]) -> bool:
    return who is None or (usual_role(who) not in (*ROLES, fields.get("role")) and who != fields.get("user"))


def _name_in(value: object) -> str | None:
    if isinstance(value, dict):
        value = first_of(value, "name", "display_name", "displayName", "nickname", "username", "role")
    return value.strip() if isinstance(value, str) else None


def _plain(name: str) -> str:
    return name[:40].replace("_", "").lower()
