"""Blocks: the stretches of a topic's new material that the LLM reads together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from memfold_engine.compression.answers import last_question
from memfold_engine.compression.candidates import Candidate
from memfold_engine.values import Count, Passage, Summary

# In a block of 2,000 tokens, a 3B model wrote only of the last few lines.
BLOCK_TOKENS = 1200
# The least worth for which a passage is sent: about that of "I adopted a dog". Over half the turns of a friendly chat
# are worth less.
_WORTH_A_NOTE = 8
# A few turns stay together, so that the model can tell what "it" and "there" mean.
_EXCHANGE_TOKENS = 180
_LINE_TOKENS = 8


@dataclass
class Exchange:
    turns: list[Passage] = field(default_factory=list)
    """The passages to write notes on."""
    lines: list[Passage] = field(default_factory=list)
    """The lines that the LLM sees: the turns, preceded by the question that the first one answers, if any."""
    tokens: int = 0


@dataclass
class Block:
    exchanges: list[Exchange] = field(default_factory=list)
    topics: Counter[int | None] = field(default_factory=Counter)
    """How many of the block's tokens each topic has."""
    earlier: list[Summary] = field(default_factory=list)
    """Notes from before that the block's facts might replace."""

    @property
    def lines(self) -> list[Passage]:
        ordered = sorted(self.exchanges, key=lambda exchange: exchange.lines[0].order)
        return [passage for exchange in ordered for passage in exchange.lines]

    @property
    def turns(self) -> list[Passage]:
        return [passage for exchange in self.exchanges for passage in exchange.turns]

    @property
    def topic(self) -> int | None:
        """The topic that most of it is about, if one is."""
        topic, tokens = next(iter(self.topics.most_common(1)), (None, 0))
        return topic if tokens >= 0.6 * self.topics.total() else None

    def halves(self) -> list["Block"]:
        """Split the block in two. A block of one passage cannot be split, and gives an empty list."""
        units = self.exchanges if len(self.exchanges) > 1 else [Exchange([turn], [turn]) for turn in self.turns]
        middle = len(units) // 2
        return [Block(units[:middle]), Block(units[middle:])] if middle else []


def worth_a_note(candidates: Iterable[Candidate]) -> set[Passage]:
    """Small talk and repeats are not sent: they cost tokens, and a small model would write notes on them."""
    return {c.passage for c in candidates if c.salience * sum(c.weights.values()) >= _WORTH_A_NOTE}


def make_blocks(
    turns: Sequence[Passage], preceding: Mapping[int, Passage], topic_of: Mapping[int, int], size: int, count: Count
) -> list[Block]:
    """Group the turns into blocks by topic.

    Small topics share a block, because each request pays for the instructions again.
    """
    by_topic: dict[int | None, list[Exchange]] = defaultdict(list)
    for exchange in _exchanges(turns, preceding, count):
        by_topic[topic_of.get(max(exchange.turns, key=lambda turn: len(turn.text)).key)].append(exchange)
    blocks = [Block()]
    for topic, exchanges in by_topic.items():
        if blocks[-1].topics.total() >= size * 3 / 4:
            blocks.append(Block())
        for exchange in exchanges:
            if blocks[-1].topics.total() + exchange.tokens > size:
                blocks.append(Block())
            blocks[-1].exchanges.append(exchange)
            blocks[-1].topics[topic] += exchange.tokens
    return [block for block in blocks if block.exchanges]


def _exchanges(turns: Sequence[Passage], preceding: Mapping[int, Passage], count: Count) -> Iterator[Exchange]:
    """Group consecutive turns into exchanges."""
    exchange = Exchange()
    for turn in turns:
        follows = bool(exchange.turns) and exchange.turns[-1].seq in (turn.previous, turn.seq)
        if exchange.turns and not (follows and exchange.tokens + count(turn.text) <= _EXCHANGE_TOKENS):
            yield exchange
            exchange = Exchange()
        lines = [turn] if exchange.turns else [*_question_before(turn, preceding), turn]
        exchange.turns.append(turn)
        exchange.lines += lines
        exchange.tokens += sum(count(line.text) + _LINE_TOKENS for line in lines)
    if exchange.turns:
        yield exchange


def _question_before(turn: Passage, preceding: Mapping[int, Passage]) -> list[Passage]:
    before = preceding.get(turn.previous or 0)
    question = before and before.speaker != turn.speaker and turn.part == 0 and last_question(before)
    return [replace(before, text=question)] if before and question else []
