"""Finds what is new in a chat that a client sends whole each time, and gives each message a fingerprint."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from memfold_schemas.content import Message, role_of, whole_text, words_of
from memfold_schemas.framing import without_recalled
from memfold_schemas.transcript import Said, transcript


class Turn(NamedTuple):
    fingerprint: str
    """A hash of the chat up to and including this message. The same words later in a chat have another one."""
    said: list[Said]


class Exchange(NamedTuple):
    turns: list[Turn]
    """The messages since the model's last reply. Earlier ones were recorded when they were new, or are examples."""
    reply: list[Said]
    last_reply: Turn | None
    """The model's last reply, with the fingerprint of the message that it answered. None if the chat has just begun."""


def exchange_of(messages: Sequence[Message], reply: Message | None, conversation: str | None) -> Exchange:
    # Instructions are left out, because many apps write the time into them.
    chat = [message for message in without_recalled(messages) if role_of(message) != "system"]
    while chat and role_of(chat[-1]) == "assistant":
        # The client asks the model to continue this message.
        start = words_of(chat.pop())
        reply = reply and {**reply, "content": start + words_of(reply)}
    fingerprint = _hash(conversation)
    turns: list[Turn] = []
    last_reply = None
    for message in chat:
        said = list(transcript([message]))
        if role_of(message) == "assistant" and turns:
            turns, last_reply = [], Turn(fingerprint, said)
        # The content is hashed as it came, so that the same question about another picture is another turn.
        fingerprint = _hash(fingerprint, role_of(message), message.get("content"), whole_text(message))
        if role_of(message) != "assistant":
            turns.append(Turn(fingerprint, said))
    return Exchange(turns, list(transcript([reply] if reply else [])), last_reply)


def _hash(*fields: object) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:24]
