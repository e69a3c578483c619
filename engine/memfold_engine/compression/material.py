"""What a run has read, and the weighed candidates that come of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.digests import set_periods
from memfold_engine.compression.extracts import extracts
from memfold_engine.compression.repeats import merge_repeats
from memfold_engine.compression.salience import favour_summaries, favour_the_unusual, weigh
from memfold_engine.compression.topics import Topics
from memfold_engine.compression.updates import Remark, updates
from memfold_engine.prompt.rendering import GUTTER
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.values import Count, Passage, Summary, Vector

_OUTDATED, _A_CHANGE = 0.6, 1.4
# Room for a note's heading and speaker.
_FRAME_TOKENS = 15


@dataclass
class Material:
    passages: list[Passage]
    """Oldest first."""
    preceding: dict[int, Passage] = field(default_factory=dict)
    """By seq, the last passage of each event that one of them follows."""
    summaries: list[Summary] = field(default_factory=list)
    recent: list[int] = field(default_factory=list)
    """Seqs of the events to keep word for word, newest first."""
    queries: list[Vector] = field(default_factory=list)
    complete: bool = True
    """The passages are the whole history."""
    awaiting: set[int] = field(default_factory=set)
    """Keys of the passages that the LLM is to read in this run."""


def prepare(material: Material, topics: Topics, budget: int, count: Count) -> list[Candidate]:
    """Oldest first."""
    found = [*_extracts(material), *_summaries(material)]
    weigh(found, material.passages, material.preceding, material.queries)
    favour_summaries(found)
    found = sorted(merge_repeats(found), key=lambda candidate: candidate.order)
    staying = set(found)
    set_periods(found, budget)
    favour_the_unusual(found, material.passages, topics.of_passage)
    for candidate in found:
        if candidate.after not in staying:
            candidate.after = None
        if candidate.rolled_up:
            candidate.text = candidate.subject + candidate.text
        candidate.topic = topics.of_passage.get(candidate.passage.key)
        if candidate.form == "block" and candidate.passage.part == 0:
            candidate.text = _start_of(candidate.text, budget - _FRAME_TOKENS, count)
        candidate.tokens = count(" " + GUTTER.join(candidate.text.splitlines()))
        if candidate.speaker and (own := candidate.language.own_subject.match(candidate.text)):
            # An "I" that stays for the sake of clarity must not count against the speaker's own facts.
            candidate.salience *= candidate.tokens / max(1, candidate.tokens - count(" " + own[0]))
    changes = dict(_updates([c for c in found if c.form in ("statement", "answer")]))
    for old, new in changes.items():
        if old.after is None and not old.passage.pinned:
            old.after, new.salience, old.salience = new, max(new.salience, old.salience), old.salience * _OUTDATED
    for new in set(changes.values()):
        new.salience *= _A_CHANGE
    return found


def _start_of(block: str, room: int, count: Count) -> str:
    """A table or code that cannot fit is known by its first lines. They take half the room at most."""
    rows = block.splitlines()
    if count(GUTTER.join(rows)) <= room:
        return block
    totals = accumulate(count(GUTTER + row) for row in rows)
    return "\n".join([*rows[: max(1, sum(total <= room // 2 for total in totals))], "…"])


def _extracts(material: Material) -> Iterator[Candidate]:
    speakers = {passage.speaker for passage in material.passages if passage.speaker}
    for passage in material.passages:
        before = material.preceding.get(passage.previous or 0)
        # In a group, only the one just heard is likely to be addressed.
        others = speakers if len(speakers) == 2 else [before.speaker] if before else []
        yield from extracts(passage, before, [name.lower() for name in others if name and name != passage.speaker])


def _summaries(material: Material) -> Iterator[Candidate]:
    by_key = {passage.key: passage for passage in material.passages}
    for summary in material.summaries:
        if all(key in by_key for key in summary.passages):
            text, supports = summary.text, tuple(by_key[key] for key in summary.passages)
            candidate = Candidate(text, text, claim_of(text), supports, summary.speaker, language_of(text))
            candidate.kind, candidate.own_vector = "summary", summary.vector
            candidate.importance, candidate.supersedes = summary.importance, summary.supersedes
            yield candidate


def _updates(oldest_first: Sequence[Candidate]) -> Iterator[tuple[Candidate, Candidate]]:
    """Each statement with a later one that changes it, as the words show or as the LLM marked."""
    statements = [
        Remark(c.said, c.claim, c.passage.speaker, c.passage.event, c.vector, c.alone or c.kind == "summary")
        for c in oldest_first
    ]
    yield from ((oldest_first[old], oldest_first[new]) for old, new in updates(statements))
    earlier: dict[int, list[Candidate]] = defaultdict(list)
    for new in oldest_first:
        marked = (old for key in new.supersedes for old in earlier[key] if old.passage is not new.passage)
        yield from ((old, new) for old in marked if old.claim.terms & new.claim.terms or old.alone)
        earlier[new.passage.key].append(new)
