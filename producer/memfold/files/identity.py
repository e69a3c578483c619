"""Fills in the ids, times and conversations that a file lacks. Reading the file again gives the same ids."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from memfold.files.turns import NewChat, Turn
from memfold.validation import valid
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import Event, storable

UNNAMED_USER = "default"
# A chat is named after its first two turns, because many chats share their first turn, such as "Hello".
_OPENING_TURNS = 2


@dataclass(slots=True)
class _Thread:
    """One user's turns in one chat or conversation."""

    number: int
    label: str | None
    history: str = ""
    turns: int = 0
    opening: str = ""
    first_time: datetime | None = None
    last_time: datetime | None = None
    name: str | None = None


@dataclass(slots=True)
class Draft:
    """A checked event whose time and conversation may still depend on the rest of the file."""

    event: Event
    user: str | None
    thread: int
    dated: bool
    in_chat: bool


class Identities:
    def __init__(self) -> None:
        self._now = datetime.now(UTC)
        self._threads: list[_Thread] = []
        self._open: dict[tuple[str | None, str | None, int], _Thread] = {}
        self._chat = 0
        self._label: str | None = None
        self._seen: dict[bytes, int] = {}
        self._given: dict[bytes, int] = {}
        self._names: Counter[str] = Counter()

    def start(self, chat: NewChat) -> None:
        self._chat, self._label = self._chat + 1, chat.label

    def draft(self, turn: Turn) -> Draft:
        given = {name: value for name, value in turn.fields.items() if value is not None}
        event = valid(Event, {"user": UNNAMED_USER, "id": "-", "time": self._now, **given})
        user, dated = event.user if "user" in given else None, "time" in given
        thread = self._thread(user, event.conversation, turn.in_chat)
        if "id" in given:
            self._check_given_id(user, event)
        else:
            event.id = self._new_id(user, event, thread, dated and not turn.dated_by_text)
        if dated:
            thread.first_time, thread.last_time = thread.first_time or event.time, event.time
        elif thread.last_time and _is_spoken(event):
            event.time, dated = thread.last_time, True
        return Draft(event, user, thread.number, dated, turn.in_chat)

    def finish(self, draft: Draft) -> Event:
        """Fill in the event's time and conversation. Call this only after every turn of the file is drafted."""
        event, thread = draft.event, self._threads[draft.thread]
        if not draft.dated and thread.first_time and _is_spoken(event):
            event.time = thread.first_time
        if draft.in_chat and event.conversation is None:
            event.conversation = thread.name = thread.name or self._name(thread, draft.user)
        return event

    def _thread(self, user: str | None, conversation: str | None, in_chat: bool) -> _Thread:
        key = user, conversation, self._chat if in_chat else -1
        if key not in self._open:
            self._open[key] = _Thread(len(self._threads), self._label if in_chat else None)
            self._threads.append(self._open[key])
        return self._open[key]

    def _new_id(self, user: str | None, event: Event, thread: _Thread, dated: bool) -> str:
        said = event.conversation, thread.label, event.role, event.speaker, event.text
        # A system prompt often changes between two dumps of one chat, so it is no part of the chat's history.
        in_history = _is_spoken(event) and event.role != "system"
        if in_history:
            thread.history, thread.turns = _digest(thread.history, *said).hex(), thread.turns + 1
            thread.opening = thread.history if thread.turns <= _OPENING_TURNS else thread.opening
        # An undated turn's id depends on the turns before it, so that a "Yes." in another chat gets another id.
        when = event.time.timestamp() if dated else thread.history if in_history else None
        content = _digest(when, *said)
        key = _digest(user, content)
        self._seen[key] = occurrence = self._seen.get(key, 0) + 1
        return _digest(content, occurrence).hex()

    def _check_given_id(self, user: str | None, event: Event) -> None:
        if self._given.setdefault(_digest(user, event.id), hash(event.text)) != hash(event.text):
            raise InvalidInput(f"id: {event.id!r} was used earlier for other text; make ids unique, or leave them out")

    def _name(self, thread: _Thread, user: str | None) -> str:
        name = f"{storable(thread.label or 'chat')[:100]}-{thread.opening[:12] or 'prompt'}"
        self._names[key := f"{name} {user}"] += 1
        return name if self._names[key] == 1 else f"{name}-{self._names[key]}"


def _is_spoken(event: Event) -> bool:
    return bool(event.role or event.speaker or event.conversation)


def _digest(*parts: str | bytes | float | None) -> bytes:
    # `ascii`, unlike `repr`, does not change with the Unicode version that Python was built with.
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()
