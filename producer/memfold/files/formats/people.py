"""Makes the turns of a chat between people, for the messengers' readers.

Nobody in such a chat gets the role `user`, not even the memory's owner. That role can set a rule for an assistant, but
these words were said to other people, and some exports do not mark which of them were forwarded.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from memfold.files.turns import Item, Skip, Turn
from memfold_schemas.content import usual_role

NOTICE, MEDIA, DELETED = "the messenger's own notices", "media without text", "deleted messages"
UNKNOWN = "someone"

_ROLES = "user", "assistant", "system", "tool", "bot"
# Two names and the words between them must fit in an event's speaker.
_NAME_CHARACTERS = 100
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


class Names:
    """Numbers the accounts that share a name, so that their words stay apart."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, str], str] = {}
        self._accounts: Counter[str] = Counter()

    def of(self, account: object, name: object) -> str:
        plain = _plain(name)
        if (key := (str(account), plain)) not in self._given:
            self._accounts[plain] += 1
            self._given[key] = plain if self._accounts[plain] == 1 else f"{plain} ({self._accounts[plain]})"
        return self._given[key]


def said(name: object, text: str, *, bot: bool = False, **fields: Any) -> Iterator[Item]:
    """Yield a message. Lines that it quotes become a turn of their own, which is not the sender's."""
    if not text.strip():
        yield Skip(MEDIA)
    role, sender = "bot" if bot else "person", _plain(name)
    for quoted, lines in groupby(_lines(text), key=lambda line: line[0]):
        if words := "\n".join(line for _, line in lines).strip():
            speaker = f"{UNKNOWN} (quoted by {sender})" if quoted else sender
            # A context starts each line with its speaker, where a bare "user" would pass for the role.
            speaker = f"{speaker} ({role})" if is_role(speaker) else speaker
            yield Turn({"role": role, "speaker": speaker, "text": words, **fields}, in_chat=True)


def forwarded(author: object, sender: object, text: str, **fields: Any) -> Iterator[Item]:
    speaker = f"{_plain(author)} (forwarded by {_plain(sender)})"
    turn = Turn({"role": "person", "speaker": speaker, "text": text.strip(), **fields}, in_chat=True)
    yield turn if text.strip() else Skip(MEDIA)


def as_quotation(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.split("\n"))


def is_role(name: str) -> bool:
    return usual_role(name) in _ROLES


def visible(text: str) -> str:
    """Remove the marks that only steer the direction of writing."""
    return _INVISIBLE.sub("", text)


def _plain(name: object) -> str:
    return " ".join(visible(str(name or "")).split())[:_NAME_CHARACTERS] or UNKNOWN


def _lines(text: str) -> Iterator[tuple[bool, str]]:
    """Yield whether each line is quoted, and its words. `>>> ` quotes all that follows, and code quotes nothing."""
    in_code = to_the_end = False
    for line in text.replace("\r\n", "\n").split("\n"):
        if not (in_code or to_the_end) and line.startswith(("> ", ">>> ")):
            to_the_end = line.startswith(">>> ")
            yield True, line.partition(" ")[2]
        else:
            in_code ^= line.count("```") % 2 == 1
            yield to_the_end, line
