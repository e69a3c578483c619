"""Blocks: the stretches of a topic's new material that the LLM reads together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memfold_engine.compression.extracts import last_question
from memfold_engine.values import Count, Passage, Summary

BLOCK_TOKENS = 2000
# A few turns stay together, so that the model can tell what "it" and "there" mean.
_EXCHANGE_TOKENS = 180
_LINE_TOKENS = 8


@dataclass
class Block:
    exchanges: list[list[Passage]] = field(default_factory=list)
    tokens: int = 0
    topics: Counter[int | None] = field(default_factory=Counter)
    earlier: list[Summary] = field(default_factory=list)
    """Notes from before that the block's facts might replace."""

    @property
    def lines(self) -> list[Passage]:
        ordered = sorted(self.exchanges, key=lambda exchange: exchange[0].order)
        return [passage for exchange in ordered for passage in exchange]

    @property
    def topic(self) -> int | None:
        """The topic that nearly all of it is about, if one is."""
        topic, tokens = next(iter(self.topics.most_common(1)), (None, 0))
        return topic if tokens >= 0.6 * self.topics.total() else None

    def halves(self) -> list["Block"]:
        """Nothing, if it is a single passage."""
        units = self.exchanges if len(self.exchanges) > 1 else [[passage] for passage in self.lines]
        middle = len(units) // 2
        return [Block(half, self.tokens // 2) for half in (units[:middle], units[middle:])] if middle else []


def make_blocks(passages: Sequence[Passage], topic_of: Mapping[int, int], size: int, count: Count) -> list[Block]:
    """Topic by topic. Small topics share a block, since each request pays for the instructions again."""
    tokens = {passage: count(passage.text) + _LINE_TOKENS for passage in passages}
    by_topic: dict[int | None, list[list[Passage]]] = defaultdict(list)
    for exchange in _exchanges(passages, tokens, size):
        votes: Counter[int | None] = Counter()
        for passage in exchange:
            votes[topic_of.get(passage.key)] += tokens[passage]
        by_topic[votes.most_common(1)[0][0]].append(exchange)
    blocks = [Block()]
    for topic, exchanges in by_topic.items():
        if blocks[-1].tokens >= size * 2 / 3:
            blocks.append(Block())
        for exchange in exchanges:
            cost = sum(tokens[passage] for passage in exchange)
            if blocks[-1].tokens and blocks[-1].tokens + cost > size:
                blocks.append(Block())
            blocks[-1].exchanges.append(exchange)
            blocks[-1].tokens += cost
            blocks[-1].topics[topic] += cost
    return [block for block in blocks if block.exchanges]


def _exchanges(passages: Sequence[Passage], tokens: Mapping[Passage, int], size: int) -> Iterator[list[Passage]]:
    """Runs of consecutive turns. One ends after a question only if the block could not hold the answer too."""
    conversations: dict[str | None, list[Passage]] = defaultdict(list)
    for passage in passages:
        conversations[passage.conversation].append(passage)
    for turns in conversations.values():
        exchange: list[Passage] = []
        spent = 0
        for passage in turns:
            if exchange and (spent + tokens[passage] > size or not _goes_on(exchange[-1], passage, spent)):
                yield exchange
                exchange, spent = [], 0
            exchange.append(passage)
            spent += tokens[passage]
        yield exchange


def _goes_on(last: Passage, following: Passage, spent: int) -> bool:
    if last.speaker != following.speaker:
        return last_question(last) is not None or (
            spent < _EXCHANGE_TOKENS and last.time.date() == following.time.date()
        )
    return last.seq == following.seq and spent < _EXCHANGE_TOKENS
