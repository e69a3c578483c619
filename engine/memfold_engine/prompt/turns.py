"""Choosing the earlier turns of a chat request.

Old turns leave in blocks. If one left with every new turn, no request would start like the one before it, and the
provider's prompt cache would miss.
"""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from memfold_engine.prompt.messages import TEMPLATE_TOKENS, tokens_of, without_memory
from memfold_engine.values import Count, Entry, Passage
from memfold_schemas.content import Message, calls_of, is_user_turn, results_of, role_of
from memfold_schemas.framing import without_recalled
from memfold_schemas.notes import Note


class Chat(NamedTuple):
    """An app's own messages, in three parts."""

    instructions: list[Message]
    """The system messages that open the list."""
    earlier: list[Message]
    current: list[Message]
    """The user's last turn, and the tool calls and results that have followed it."""


def divided(messages: Sequence[Message]) -> Chat:
    instructions = list(takewhile(_is_system, messages))
    rest = without_recalled(messages[len(instructions) :])
    last = max(_exchange_starts(rest), default=0)
    return Chat(without_memory(instructions), rest[:last], rest[last:])


def _is_system(message: Message) -> bool:
    return role_of(message) == "system"


def _exchange_starts(messages: Sequence[Message]) -> list[int]:
    """Where a list can be cut: before a run of the user's turns, and never between a call and its result."""
    starts: list[int] = []
    called_at: dict[str | None, int] = {}
    for at, message in enumerate(messages):
        if is_user_turn(message) and not (at and is_user_turn(messages[at - 1])):
            starts.append(at)
        for result in results_of(message):
            while starts and starts[-1] > called_at.get(result.call_id, at):
                starts.pop()
        called_at |= {call.id: at for call in calls_of(message) if call.id}
    return starts


def later_instructions(earlier: Sequence[Message]) -> list[Message]:
    """The app's system messages among the earlier turns. Shortening never drops them."""
    return list(filter(_is_system, earlier))


def shortened(earlier: Sequence[Message], room: int, block: int, count: Count) -> list[Message]:
    """Drop the oldest exchanges, about `block` tokens at a time, until all but the system messages fit."""
    before = [0]
    for message in earlier:
        before.append(before[-1] + (0 if _is_system(message) else tokens_of([message], count)))
    if (excess := before[-1] - room) <= 0:
        return list(earlier)
    starts, block = _exchange_starts(earlier), max(1, block)
    fitting = [at for at in starts if before[at] >= excess] or [len(earlier)]
    cut = next((at for at in fitting if before[at] >= -(-excess // block) * block), fitting[-1])
    return [*later_instructions(earlier[:cut]), *earlier[cut:]]


def whole_turns(newest_first: Sequence[Passage], number: int, most: int, room: int, count: Count) -> list[Passage]:
    """The last stored turns that fit, oldest first. They start with the user's, as some templates demand.

    `number` counts the turns from any fixed point to the newest, which keeps the blocks in place as turns are added.
    """
    fitting = 0
    for turn in newest_first[:most]:
        if (room := room - count(turn.text) - TEMPLATE_TOKENS) < 0:
            break
        fitting += 1
    if fitting < len(newest_first):
        # A power of two keeps most boundaries in place when longer turns make the blocks smaller.
        block = 1 << max(0, (fitting // 2).bit_length() - 1)
        fitting -= (fitting - number) % block
    kept = list(newest_first[:fitting])
    while kept and kept[-1].role != "user":
        kept.pop()
    return kept[::-1]


def alternating(turns: Sequence[Passage]) -> tuple[list[Message], list[Entry]]:
    """The turns as messages whose roles alternate, and notes for the user's unanswered last turns.

    Unanswered turns are not joined to the new turn, because an app that records the last message would then store
    them a second time.
    """
    runs = [(role or "user", list(run)) for role, run in groupby(turns, lambda turn: turn.role)]
    unanswered = runs.pop()[1] if runs and runs[-1][0] == "user" else []
    messages: list[Message] = [{"role": role, "content": "\n\n".join(t.text for t in run)} for role, run in runs]
    return messages, list(map(_unanswered, unanswered))


def _unanswered(turn: Passage) -> Entry:
    speaker = f"{turn.speaker or turn.role} (not yet answered)"
    note = Note(text=turn.text, time=turn.time, speaker=speaker, sources=(turn.event,), kind="verbatim", part="recent")
    return Entry(note, turn.key)
