"""What a run has read, and the weighed candidates that come of it."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from memfold_engine.compression.analysis import sentences_of
from memfold_engine.compression.answers import with_question
from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.digests import set_periods
from memfold_engine.compression.extracts import extracts_of
from memfold_engine.compression.learned.situations import read_situations
from memfold_engine.compression.needs import find_needs
from memfold_engine.compression.remarks import add_remarks, shorten_blocks
from memfold_engine.compression.repeats import merge_repeats
from memfold_engine.compression.salience import weigh, weigh_together
from memfold_engine.compression.topics import Topics
from memfold_engine.prompt.packing import Prompt
from memfold_engine.prompt.rendering import GUTTER
from memfold_engine.text.words import UNSPACED
from memfold_engine.values import Count, Passage, Summary, Vector, centre, verbatim

_SHORT_PASSAGE_SHARE = 0.02


@dataclass
class Material:
    passages: list[Passage]
    """Oldest first."""
    preceding: dict[int, Passage] = field(default_factory=dict)
    """By seq, the last passage of each event that one of them follows."""
    summaries: list[Summary] = field(default_factory=list)
    recent: list[int] = field(default_factory=list)
    """Seqs of the events to keep word for word, newest first."""
    live: bool = False
    """The last sitting may still be going on, so its next turn may speak of those events."""
    queries: list[Vector] = field(default_factory=list)
    complete: bool = True
    """The passages are the whole history."""
    awaiting: set[int] = field(default_factory=set)
    """Keys of the passages that the LLM is to read in this run."""
    summarised: set[int] = field(default_factory=set)
    """Keys of the passages that the LLM has read to good effect, so that its items stand for them."""
    known_model: bool = False
    """The vectors come from the embedding model that the learned weights were trained with."""
    _fits: dict[int, bool] = field(default_factory=dict, init=False)

    @cached_property
    def whole_events(self) -> dict[int, Passage]:
        """The events whose passages are all here, each joined into one passage. By seq, oldest first."""
        pieces: dict[int, list[Passage]] = defaultdict(list)
        for passage in self.passages:
            pieces[passage.seq].append(passage)
        return {seq: _joined(own) for seq, own in pieces.items() if len(own) == own[0].parts}

    @cached_property
    def statements(self) -> list[Candidate]:
        """Every statement of the passages, oldest first, with what it needs."""
        return statements_of(self.passages, self.preceding, self.known_model)

    @cached_property
    def extracts(self) -> list[Candidate]:
        """The statements, weighed, with each set of repeats as one."""
        weigh(self.statements, self.passages, self.preceding, self.queries)
        return merge_repeats(self.statements)

    @cached_property
    def by_key(self) -> dict[int, Passage]:
        return {passage.key: passage for passage in self.passages}

    @cached_property
    def withdrawn(self) -> set[int]:
        """Keys of the passages that the app replaced, or that hold something which the user asked to forget."""
        replaced = {passage.key for passage in self.passages if passage.replaced_by}
        return replaced | {one.passage.key for one in self.statements if one.withdrawn}

    @cached_property
    def telling(self) -> dict[int, float]:
        """By key, how much each passage has to tell. The root keeps a few rich passages from outweighing the rest."""
        worth = dict.fromkeys(self.by_key, 0.0)
        for one in (telling for extract in self.extracts for telling in (extract, *extract.absorbed)):
            worth[one.passage.key] += one.salience * sum(one.weights.values())
        return {key: math.sqrt(own) for key, own in worth.items()}

    def upholds(self, summary: Summary) -> bool:
        """Whether all the events that the summary cites still hold."""
        return all(key in self.by_key and key not in self.withdrawn for key in summary.passages)

    def fits(self, budget: int, count: Count) -> bool:
        """Whether the whole history fits the budget word for word."""
        if budget not in self._fits:
            prompt = Prompt(budget, count)
            self._fits[budget] = self.complete and all(prompt.add(verbatim(e)) for e in self.whole_events.values())
        return self._fits[budget]

    def candidates(self, topics: Topics, budget: int, count: Count) -> list[Candidate]:
        """The extracts, oldest first, made ready for selection. Call this once."""
        found = sorted(self.extracts, key=lambda candidate: candidate.order)
        set_periods(found, budget)
        add_remarks(found, self.complete)
        shorten_blocks(found, budget, count)
        for candidate in found:
            candidate.topic = topics.of_passage.get(candidate.passage.key)
            written = f"{candidate.text} {candidate.remark}".rstrip()
            candidate.tokens = count(" " + GUTTER.join(written.splitlines()))
        _keep_short_passages_whole(found, budget)
        weigh_together(found, self.passages, topics.of_passage)
        return found


def statements_of(
    passages: Sequence[Passage], preceding: dict[int, Passage], known_model: bool, split: bool = True
) -> list[Candidate]:
    """The statements of passages that are oldest first, with what each needs. `split` cuts sentences into clauses."""
    cut = extracts_of if split else sentences_of
    of_key: dict[int, list[Candidate]] = {}
    for passage, own in cut(listeners_of(passages, preceding), known_model).items():
        before = _turn_before(passage, preceding)
        if before and not before.replaced_by:
            own = with_question(passage, own, before, of_key.get(before.key, ()))
        of_key[passage.key] = own
    found = [statement for own in of_key.values() for statement in own]
    read_situations(found, known_model)
    find_needs(found)
    with_people = {p.conversation for p in passages if p.conversation and p.speaker and not (p.is_user or p.is_machine)}
    for statement in found:
        statement.to_the_assistant = statement.passage.is_user and statement.passage.conversation not in with_people
        statement.withdrawn |= bool(statement.passage.replaced_by)
    for statement in found:
        _free_from_the_withdrawn(statement)
        _free_from_look_alikes(statement)
    return found


def listeners_of(passages: Sequence[Passage], preceding: dict[int, Passage]) -> dict[Passage, list[str]]:
    """For each passage, the names that its greeting may use."""
    speakers = {passage.speaker for passage in passages if passage.speaker}
    return {passage: _listeners(passage, _turn_before(passage, preceding), speakers) for passage in passages}


def _turn_before(passage: Passage, preceding: dict[int, Passage]) -> Passage | None:
    # An event that has just arrived does not know the one before it yet.
    return preceding.get(passage.previous or passage.seq - 1)


def _listeners(passage: Passage, before: Passage | None, speakers: Collection[str]) -> list[str]:
    """In a group, only the person just heard is likely to be addressed."""
    others = speakers if len(speakers) == 2 else [before.speaker] if before else []
    return [name.lower() for name in others if name and name != passage.speaker]


def _free_from_look_alikes(statement: Candidate) -> None:
    """A line that differs only in its numbers gives no subject. Such ties would make a whole list one statement."""
    for other in statement.needed_for("subject"):
        if len(other.claim.subject) > 1 and other.claim.subject == statement.claim.subject:
            del statement.needs[other]


def _free_from_the_withdrawn(statement: Candidate) -> None:
    """What needs a withdrawn statement is never shown. That must not hide a pin, or the replacement itself."""
    passage = statement.passage
    for other in [other for other in statement.needs if other.withdrawn and not statement.withdrawn]:
        if passage.pinned or passage.event in other.passage.replaced_by:
            del statement.needs[other]


def _keep_short_passages_whole(candidates: Sequence[Candidate], budget: int) -> None:
    """Chinese, Japanese, Korean and Thai leave out an understood subject, so few of their sentences stand alone."""
    for passage, group in groupby(candidates, key=lambda candidate: candidate.passage):
        own = [one for one in group if not one.withdrawn]
        unspaced = len(UNSPACED.findall(passage.text)) > len(passage.text) / 2
        if unspaced and not passage.is_machine and sum(one.tokens for one in own) <= budget * _SHORT_PASSAGE_SHARE:
            for one in own[1:]:
                one.need(own[0], "subject")
                own[0].need(one, "subject")


def _joined(pieces: Sequence[Passage]) -> Passage:
    if len(pieces) == 1:
        return pieces[0]
    text, vector = "".join(p.text for p in pieces), centre([p.vector for p in pieces])
    return replace(pieces[0], text=text, parts=1, vector=vector, analysis="")
