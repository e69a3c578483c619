"""Leaves out the turns that a logged request sends again, and adds its new turns to the earlier conversation."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from memfold.files.turns import Item, NewChat, Skip, Turn

_RESENT = "sent again with a later request"


@dataclass(slots=True)
class LoggedCall(NewChat):
    """Marks the start of one call's items. A NewChat follows the last of them."""

    asked: int = 0
    """The number of items that come from the request."""


def without_resent(items: Iterable[Item]) -> Iterator[Item]:
    conversations: dict[str, str] = {}
    rest = iter(items)
    for item in rest:
        if isinstance(item, LoggedCall):
            call = list(takewhile(lambda following: not isinstance(following, NewChat), rest))
            yield from _new_items(call, item.asked, conversations)
        else:
            yield item


def _new_items(call: list[Item], asked: int, conversations: dict[str, str]) -> Iterator[Item]:
    """`conversations` maps the hash of all the turns of each earlier call to the name of its conversation."""
    history, resent, name, time = "", 0, None, None
    for count, item in enumerate(call, 1):
        if isinstance(item, Turn) and item.fields["role"] != "system" and item.fields["text"].strip():
            # An app may trim an answer, or space a call's arguments differently, before it sends them again.
            unspaced = "".join(item.fields["text"].split())
            history = _digest(history, *map(item.fields.get, ("user", "conversation", "role")), unspaced)
            time = item.fields.get("time")
            if count <= asked and history in conversations:
                resent, name = count, conversations[history]
    name = name or f"chat-{_digest(history, time)[:12]}"
    if len(call) > asked:
        conversations[history] = name
    for count, item in enumerate(call, 1):
        if not isinstance(item, Turn):
            yield from [item] if count > resent else []
        elif item.fields["role"] == "system":
            # A system prompt is new whenever its text has changed.
            prompt = _digest(name, item.fields["text"])
            yield Skip(_RESENT) if resent and prompt in conversations else _in_conversation(item, name)
            conversations[prompt] = name
        else:
            yield _in_conversation(item, name) if count > resent else Skip(_RESENT)


def _in_conversation(turn: Turn, name: str) -> Turn:
    return Turn(turn.fields | {"conversation": turn.fields.get("conversation") or name})


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
