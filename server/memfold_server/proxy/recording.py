"""Stores an exchange once, however often its request is sent.

An event's id is FINGERPRINT-OCCASION-REPLY-PART. OCCASION counts the separate chats that were the same up to that
message. REPLY is 0 for the client's message, and counts the different replies to it. A request that is sent again gives
the same ids, so its events are duplicates, or meet their tombstones if they were erased.
"""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.engine import Engine
from memfold_engine.ingest.storing import add_events
from memfold_engine.storage import events, tombstones, users
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import Owner, User
from memfold_schemas import limits
from memfold_schemas.content import Message
from memfold_schemas.events import Event, PostedEvent, storable
from memfold_schemas.transcript import Said
from memfold_server.proxy.exchanges import Exchange, Turn, exchange_of

RETRY_WINDOW = timedelta(minutes=10)
"""A request cannot show whether it is a retry or a new chat with the same opening. Within this time it is a retry."""
_LOOKBACK = 2000
_PART_CHARACTERS = limits.TEXT_BYTES // 4
_ID = re.compile(r"\w+-(\d+)-(\d+)-\d+")


class Chat(NamedTuple):
    owner: Owner
    messages: Sequence[Message]
    conversation: str | None
    time: datetime


class _Stored(NamedTuple):
    """The events that a message and its latest reply left, the last time that a chat came to that message."""

    occasion: int = 0
    first: Event | None = None
    replies: int = 0
    reply: Sequence[Event] = ()


def record(engine: Engine, chat: Chat, reply: Message | None) -> str:
    """Store the chat's new messages and the reply, and return the outcome for the metric."""
    exchange = exchange_of(chat.messages, reply, chat.conversation)
    with engine.database.read() as connection:
        batch = _batch(connection, chat, exchange) if exchange.turns else []
    receipt = add_events(engine, chat.owner, batch)
    return "recorded" if receipt.accepted else "erased" if receipt.erased else "repeated"


def _batch(connection: sa.Connection, chat: Chat, exchange: Exchange) -> list[PostedEvent]:
    user = users.find(connection, chat.owner)
    stored = [_stored(connection, user, turn.fingerprint) for turn in exchange.turns]
    continued = _conversation_of(connection, user, exchange.last_reply)
    if (before := stored[-1].first) and chat.time - before.time > RETRY_WINDOW:
        is_another_chat = exchange.last_reply is None or continued not in (None, before.conversation)
        stored[-1] = _Stored(stored[-1].occasion + 1) if is_another_chat else stored[-1]
    stems = [f"{turn.fingerprint}-{old.occasion}" for turn, old in zip(exchange.turns, stored, strict=True)]
    known = next((old.first.conversation for old in stored if old.first), None)
    conversation = chat.conversation or known or continued or f"chat-{stems[0]}"
    asked = [
        event
        for stem, turn in zip(stems, exchange.turns, strict=True)
        for event in _events(f"{stem}-0", turn.said, conversation, chat.time)
    ]
    # The reply to an erased message is likely to repeat it.
    if tombstones.present(connection, chat.owner, [tombstones.mark_of(chat.owner, e.id, e.text) for e in asked]):
        return asked
    earlier = stored[-1].reply
    reply = _events(f"{stems[-1]}-{stored[-1].replies + 1}", exchange.reply, conversation, now())
    if [event.text for event in reply] == [event.text for event in earlier]:
        return asked
    if user and reply and earlier and events.last_id(connection, user.id, conversation) == earlier[-1].id:
        # The client has asked again, and has not built on the reply that it had.
        reply[0].replaces = [event.id for event in earlier][: limits.REPLACED_EVENTS]
    return [*asked, *reply]


def _events(stem: str, said: Sequence[Said], conversation: str, time: datetime) -> list[PostedEvent]:
    parts = [
        one._replace(text=one.text[start : start + _PART_CHARACTERS])
        for one in said
        for start in range(0, len(one.text), _PART_CHARACTERS)
    ]
    return [
        PostedEvent(id=f"{stem}-{number}", conversation=conversation, time=time, **part._asdict())
        for number, part in enumerate(parts)
        if part.text.strip()
    ]


def _stored(connection: sa.Connection, user: User | None, fingerprint: str) -> _Stored:
    found = events.with_id_prefix(connection, user, f"{fingerprint}-") if user else []
    numbered = [(int(match[1]), int(match[2]), event) for event in found if (match := _ID.fullmatch(event.id))]
    if not numbered:
        return _Stored()
    occasion, replies = max(row[:2] for row in numbered)
    first = next(event for number, _, event in numbered if number == occasion)
    return _Stored(occasion, first, replies, [row[2] for row in numbered if replies and row[:2] == (occasion, replies)])


def _conversation_of(connection: sa.Connection, user: User | None, reply: Turn | None) -> str | None:
    if not (user and reply):
        return None
    if answered := _stored(connection, user, reply.fingerprint).first:
        return answered.conversation
    # A client that drops its oldest messages changes every fingerprint, so the reply is looked for by its text.
    same_text = events.BODY.in_([storable(said.text) for said in reply.said])
    found = events.whole(connection, user.id, events.between(user.last_seq - _LOOKBACK, user.last_seq), same_text)
    return found[-1].conversation if found else None
