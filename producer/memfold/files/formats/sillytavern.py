"""Reads a line of a SillyTavern chat: its header, or a message as `{name, is_user, send_date, mes}`."""

import re
from collections.abc import Iterator

from memfold.files.formats.api_calls import Record
from memfold.files.formats.messages import REASONING, message
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, text_of
from memfold_schemas.parts import as_text

NAME = "SillyTavern"

_OWN_DATE = re.compile(r"(\d{4}-\d\d?-\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?")


def matches(record: Record) -> bool:
    return {"mes", "is_user"} <= record.keys() or _is_header(record)


def read(record: Record) -> Iterator[Item]:
    if _is_header(record):
        yield NewChat()
        return
    extra, time = as_object(record.get("extra"), "extra"), _time(record.get("send_date"))
    # `mes` is the swipe that the chat shows.
    yield from (Skip("on an abandoned branch") for _ in as_list(record.get("swipes"), "swipes")[1:])
    if extra.get("reasoning"):
        yield Skip(REASONING)
    calls = [as_object(call, "tool_invocations") for call in as_list(extra.get("tool_invocations"), "tool_invocations")]
    for call in calls:
        yield message("assistant", f"{call.get('name')}({as_text(call.get('parameters'))})", time=time)
        yield message("tool", as_text(call.get("result")), time=time)
    if not calls:
        yield message(_role(record, extra), text_of(record["mes"]), speaker=record.get("name") or None, time=time)


def _is_header(record: Record) -> bool:
    is_named = {"user_name", "character_name", "create_date"} <= record.keys()
    return (is_named or "chat_metadata" in record) and not record.keys() & {"mes", "text", "content", "messages"}


def _role(record: Record, extra: Record) -> str:
    # `is_system` alone marks a message that is hidden from the model, which still has its author.
    if record["is_user"]:
        return "user"
    return (
        "system" if extra.get("type") == "narrator" or (record.get("is_system") and extra.get("type")) else "assistant"
    )


def _time(sent: object) -> object:
    if isinstance(sent, str) and (own := _OWN_DATE.fullmatch(sent.strip())):
        return f"{own[1]} {own[2]:0>2}:{own[3]:0>2}:{own[4]:0>2}.{own[5] or '':0>3}"
    return sent
