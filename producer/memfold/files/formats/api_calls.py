"""Reads what the requests and responses of the model APIs share: one chat, which a system prompt may open."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from memfold.files.formats.messages import message, origin, turns_of
from memfold.files.formats.spare_fields import fill_in
from memfold.files.turns import Item, NewChat, Skip, Turn
from memfold_schemas.content import as_list, as_object, first_of, text_of
from memfold_schemas.errors import InvalidInput

Record = dict[str, Any]


def read_message(said: Record) -> Iterator[Item]:
    body = said | {"content": first_of(said, "content", "text")}
    for item in turns_of(said.get("role"), body, first_of(said, "name", "speaker"), **origin(said)):
        if isinstance(item, Turn):
            fill_in(item, said)
        yield item


def system_prompt(record: Record, system: object) -> Iterator[Turn]:
    if isinstance(system, str | list) and (prompt := text_of(system)):
        yield message("system", prompt, **origin(record))


def read_request(
    record: Record, system: object, key: str, read: Callable[[Record], Iterable[Item]] = read_message
) -> Iterator[Item]:
    """Yield the system prompt and the messages under `key`, where a bare string is the user's turn."""
    label, listed = first_of(record, "id"), record[key]
    yield NewChat(None if label is None else str(label))
    yield from system_prompt(record, system)
    for index, said in enumerate(listed if isinstance(listed, list) else [listed]):
        try:
            items = [message("user", said)] if isinstance(said, str) else read(as_object(said, "a message"))
            yield from with_origin(items, origin(record))
        except InvalidInput as error:
            raise InvalidInput(f"{key}[{index}]: {error}") from None
    yield NewChat()


def read_first_answer(
    record: Record, key: str, read: Callable[[Record], Iterable[Item]], time: object
) -> Iterator[Item]:
    """Yield the first of the answers under `key`, and count the others."""
    first, *others = as_list(record[key], key) or [{}]
    yield from with_origin(read(as_object(first, key)), origin(record) | ({"time": time} if time else {}))
    yield from (Skip("another answer to the same request") for _ in others)


def with_origin(items: Iterable[Item], shared: Record) -> Iterator[Item]:
    """Give each turn the user, time and conversation that it lacks."""
    for item in items:
        if isinstance(item, Turn):
            item.fields |= {name: value for name, value in shared.items() if item.fields.get(name) is None}
        yield item


def messages_in(record: Record) -> list[Record]:
    """Return the record's messages, or the record if it is one. Each must have a role and content."""
    listed = record.get("messages", [record])
    is_chat = isinstance(listed, list) and all(
        isinstance(said, dict) and "role" in said and said.keys() & {"content", "parts", "tool_calls", "function_call"}
        for said in listed
    )
    return listed if is_chat else []


def parts_in(record: Record, key: str = "content") -> Iterator[Record]:
    """Yield the parts of the record's messages as the file spells them, which shows whose format it is."""
    for said in messages_in(record):
        if isinstance(parts := said.get(key), list):
            yield from (part for part in parts if isinstance(part, dict))
