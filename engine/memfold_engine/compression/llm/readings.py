"""Readings: the unread passages of a topic, or of a few small topics, and the requests that they go out in."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memfold_engine.compression.answers import last_question
from memfold_engine.compression.llm.exchanges import Exchange, by_topic, exchanges_of
from memfold_engine.compression.material import Material
from memfold_engine.values import Count, Passage, Summary

# The LLM is asked for more than the budget holds, so that selection can drop what matters least.
_SURPLUS = 1.15
# New items are asked to take at most this share of the tokens of their lines.
_MOST_OF_THE_LINES = 0.35
_LEAST_SHARE = 30
# An exchange is small talk if none of its passages tells this much. "I adopted a dog" tells about 2.8.
_TELLING = 1.5
_ACCEPTED = 0.3
_START_OF_A_REPLY, _END_OF_A_TURN = 300, 120
_LINE_TOKENS, _ITEM_TOKENS = 5, 4


class Line(NamedTuple):
    passage: Passage
    text: str
    """As much of the passage as the LLM is shown."""


class Limits(NamedTuple):
    """The most tokens that one request may show as lines and as current items."""

    lines: int
    items: int


@dataclass
class Request:
    turns: list[Passage]
    """The unread passages that it stands for."""
    lines: list[Line]
    """Oldest first. They are numbered after the items."""
    items: list[Summary]
    share: int
    """How many tokens the new list of items should take."""


class _Slice(NamedTuple):
    turns: list[Passage]
    limit_of_items: int
    with_neighbours: bool = True


class Shown:
    """What the LLM is shown of each passage, and what that costs."""

    def __init__(self, material: Material, count: Count) -> None:
        self.material, self.count = material, count
        self._accepted = {one.passage for one in material.statements if one.accepted >= _ACCEPTED}
        self._prompted = any(not passage.is_machine for passage in material.passages)

    def text(self, passage: Passage) -> str:
        """Of an assistant's reply that is its start, its closing question and what the user accepted."""
        text = passage.text.strip()
        if not (passage.is_machine and self._prompted) or passage.is_tool or passage in self._accepted:
            return text
        question = (passage.part == passage.parts - 1 and last_question(passage)) or ""
        start = "" if passage.part else _start(text.removesuffix(question).rstrip())
        return start if question in start else f"{start} {question}".strip()

    def tokens(self, passage: Passage) -> int:
        text = self.text(passage)
        return self.count(text) + _LINE_TOKENS if text else 0

    def item_tokens(self, item: Summary) -> int:
        return self.count(item.text) + 1

    def lines(self, turns: Sequence[Passage], with_neighbours: bool) -> list[Line]:
        """The turns, each after the end of the turn before it if that is not among them."""
        found = {turn.key: Line(turn, text) for turn in turns if (text := self.text(turn))}
        for turn in turns if with_neighbours else ():
            before = self.material.preceding.get(turn.previous or 0)
            if before and not turn.part and before.key not in self.material.withdrawn and _replies(turn, before):
                found.setdefault(before.key, Line(before, _end(before.text.strip())))
        began: dict[object, tuple[object, ...]] = {}
        lines = sorted(found.values(), key=lambda line: line.passage.order)
        for line in lines:
            began.setdefault(_sitting(line), line.passage.order)
        return sorted(lines, key=lambda line: began[_sitting(line)])


def _sitting(line: Line) -> object:
    return line.passage.conversation, line.passage.time.date()


def _replies(turn: Passage, before: Passage) -> bool:
    return turn.shares_a_sitting(before) and not before.replaced_by


def _start(text: str) -> str:
    return text if len(text) <= _START_OF_A_REPLY else text[:_START_OF_A_REPLY].rsplit(" ", 1)[0] + "…"


def _end(text: str) -> str:
    return text if len(text) <= _END_OF_A_TURN else "…" + text[-_END_OF_A_TURN:].split(" ", 1)[-1]


@dataclass
class Reading:
    """Its requests go out one after another, because each carries the items that the one before it left."""

    shown: Shown
    shares: Mapping[int, float]
    """By key, the tokens of summary that each passage earns for its topic."""
    items: list[Summary] = field(default_factory=list)
    unread: list[Exchange] = field(default_factory=list)
    earned: float = 0
    """The share of the passages that have been read."""
    slices: deque[_Slice] = field(default_factory=deque)

    @property
    def tokens(self) -> tuple[int, int]:
        """Of its lines, and of its items now or once the lines have been read, whichever is more."""
        turns = [turn for exchange in self.unread for turn in exchange]
        items = sum(self.shown.item_tokens(item) + _ITEM_TOKENS for item in self.items)
        return sum(map(self.shown.tokens, turns)), max(items, round(sum(self.shares[turn.key] for turn in turns)))

    def cut(self, limits: Limits) -> None:
        """Cut the unread passages into slices of about equal size, oldest first."""
        total = self.tokens[0]
        even, size = total / max(1, -(-total // limits.lines)), 0
        for exchange in sorted(self.unread, key=lambda exchange: exchange[0].order):
            for turn in exchange:
                tokens = self.shown.tokens(turn)
                if not self.slices or size + tokens > limits.lines or (size >= even and turn is exchange[0]):
                    self.slices.append(_Slice([], limits.items))
                    size = 0
                self.slices[-1].turns.append(turn)
                size += tokens

    def request(self) -> Request:
        """The request for the first slice that is left."""
        turns, limit, with_neighbours = self.slices[0]
        items = self._closest_items(turns, limit)
        listed, held = (sum(map(self.shown.item_tokens, some)) for some in (items, self.items))
        share = self.earned + sum(self.shares[turn.key] for turn in turns)
        if held > listed:
            share = max(share - (held - listed), listed)
        most = listed + _MOST_OF_THE_LINES * sum(map(self.shown.tokens, turns))
        share = max(_LEAST_SHARE, min(share, most, self.slices[0].limit_of_items))
        return Request(turns, self.shown.lines(turns, with_neighbours), items, round(share))

    def advance(self, gone: Sequence[Summary], written: Sequence[Summary]) -> None:
        self.earned += sum(self.shares[turn.key] for turn in self.slices.popleft().turns)
        self.items = [item for item in self.items if item not in gone] + list(written)

    def halve(self, too_long: bool) -> bool:
        """Split the first slice in two. Returns False if it is a single passage."""
        turns, limit, _ = self.slices[0]
        if middle := len(turns) // 2:
            self.slices.popleft()
            limit = limit // 2 if too_long else limit
            self.slices.extendleft(_Slice(half, limit, False) for half in (turns[middle:], turns[:middle]))
        return bool(middle)

    def _closest_items(self, turns: Sequence[Passage], limit: int) -> list[Summary]:
        """The current items, by subject. If they outgrow a request, those least like the turns stay as they are."""
        chosen = []
        for item in sorted(self.items, key=lambda item: -max(float(item.vector @ turn.vector) for turn in turns)):
            limit -= self.shown.item_tokens(item) + _ITEM_TOKENS
            if limit >= 0:
                chosen.append(item)
        return sorted(chosen, key=lambda item: (item.subject, item.place, item.text))


def plan_readings(material: Material, budget: int, limits: Limits, count: Count) -> list[Reading]:
    """Only topics with unread passages are read. They share a reading as far as the limits allow."""
    shown, readings = Shown(material, count), list[Reading]()
    topics = [topic for topic in _topics(material, budget, shown) if topic.tokens[0]]
    lines, items = (sum(topic.tokens[at] for topic in topics) for at in (0, 1))
    even = lines / max(1, math.ceil(max(lines / limits.lines, items / limits.items)))
    for topic in topics:
        last = readings[-1] if readings and readings[-1].tokens[0] < even else None
        if last and all(a + b <= most for a, b, most in zip(last.tokens, topic.tokens, limits, strict=True)):
            last.items += topic.items
            last.unread += topic.unread
            last.earned += topic.earned
        else:
            readings.append(topic)
    for reading in readings:
        reading.cut(limits)
    return readings


def _topics(material: Material, budget: int, shown: Shown) -> Iterator[Reading]:
    telling, cited = material.telling, {key for item in material.summaries for key in item.passages}
    exchanges = exchanges_of([p for p in material.passages if p.key not in material.withdrawn])
    exchanges = [own for own in exchanges if any(telling[p.key] >= _TELLING or p.key in cited for p in own)]
    weights = {p.key: telling[p.key] for exchange in exchanges for p in exchange}
    total = sum(weights.values()) or 1
    shares = {key: _SURPLUS * budget * weight / total for key, weight in weights.items()}
    topics = by_topic(exchanges, budget)
    items = _items_by_topic(material.summaries, {p.key: at for at, own in enumerate(topics) for e in own for p in e})
    for at, own in enumerate(topics):
        unread = [turns for exchange in own if (turns := [p for p in exchange if p.key in material.awaiting])]
        earned = sum(shares[p.key] for exchange in own for p in exchange if p.key not in material.awaiting)
        yield Reading(shown, shares, items[at], unread, earned)


def _items_by_topic(items: Sequence[Summary], topic_of: Mapping[int, int]) -> dict[int, list[Summary]]:
    """An item goes with most of its sources, so items follow their topics when those split or merge."""
    found: dict[int, list[Summary]] = defaultdict(list)
    for item in items:
        if item.subject and (votes := Counter(topic_of[key] for key in reversed(item.passages) if key in topic_of)):
            found[votes.most_common(1)[0][0]].append(item)
    return found
