"""What a run has read, and the weighed candidates that come of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.digests import set_periods
from memfold_engine.compression.extracts import extracts
from memfold_engine.compression.repeats import merge_repeats
from memfold_engine.compression.salience import weigh, weigh_summaries, weigh_together
from memfold_engine.compression.topics import Topics
from memfold_engine.compression.updates import Remark, updates
from memfold_engine.prompt.packing import Prompt
from memfold_engine.prompt.rendering import GUTTER
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.values import Count, Passage, Summary, Vector, centre, verbatim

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
    _fits: dict[int, bool] = field(default_factory=dict, init=False)
    _prepared: dict[object, list[Candidate]] = field(default_factory=dict, init=False)

    @cached_property
    def whole_events(self) -> dict[int, Passage]:
        """The events whose passages are all here, each joined into one passage. By seq, oldest first."""
        pieces: dict[int, list[Passage]] = defaultdict(list)
        for passage in self.passages:
            pieces[passage.seq].append(passage)
        return {seq: _joined(own) for seq, own in pieces.items() if len(own) == own[0].parts}

    @cached_property
    def _weighed_extracts(self) -> list[Candidate]:
        found = list(_extracts(self))
        weigh(found, self.passages, self.preceding, self.queries)
        return found

    def fits(self, budget: int, count: Count) -> bool:
        """Whether the whole history fits the budget word for word."""
        if budget not in self._fits:
            prompt = Prompt(budget, count)
            self._fits[budget] = self.complete and all(prompt.add(verbatim(e)) for e in self.whole_events.values())
        return self._fits[budget]

    def candidates(self, topics: Topics, budget: int, count: Count) -> list[Candidate]:
        """The candidates to select from, oldest first.

        A run with an LLM asks before and after the LLM writes. The extracts are cut and weighed once. Repeats and
        changes are looked for again only if there are new summaries, which can repeat or change an extract.
        """
        key = budget, frozenset(self.summaries)
        if key not in self._prepared:
            self._prepared[key] = _prepare(self, _copies(self._weighed_extracts), topics, budget, count)
        return self._prepared[key]


def _joined(pieces: Sequence[Passage]) -> Passage:
    if len(pieces) == 1:
        return pieces[0]
    return replace(pieces[0], text="".join(p.text for p in pieces), parts=1, vector=centre([p.vector for p in pieces]))


def _copies(originals: Sequence[Candidate]) -> list[Candidate]:
    copies = {original: replace(original, absorbed=[]) for original in originals}
    for copy in copies.values():
        copy.after = copies.get(copy.after) if copy.after else None
    return list(copies.values())


def _prepare(material: Material, cut: list[Candidate], topics: Topics, budget: int, count: Count) -> list[Candidate]:
    summaries = list(_summaries(material))
    weigh_summaries(summaries, cut, material.passages, material.preceding, material.queries)
    found = sorted(merge_repeats([*cut, *summaries]), key=lambda candidate: candidate.order)
    staying = set(found)
    set_periods(found, budget)
    for candidate in found:
        if candidate.after not in staying:
            candidate.after = None
        if candidate.rolled_up:
            candidate.text = candidate.subject + candidate.text
        candidate.topic = topics.of_passage.get(candidate.passage.key)
        if candidate.form == "block" and candidate.passage.part == 0:
            candidate.text = _start_of(candidate.text, budget - _FRAME_TOKENS, count)
        candidate.tokens = count(" " + GUTTER.join(candidate.text.splitlines()))
    changes = dict(_updates([c for c in found if c.form in ("statement", "answer")]))
    for old, new in changes.items():
        if old.after is None and not old.passage.pinned:
            old.after = new
    weigh_together(found, changes, material.passages, topics.of_passage, count)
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
