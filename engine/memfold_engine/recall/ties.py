"""What the best hits of a recall need from each other: an update, a subject, a frame, or what was agreed."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import dropwhile, islice

import numpy as np

from memfold_engine.compression.analysis import is_analysed, sentences_of
from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.material import statements_of
from memfold_engine.values import Entry, Passage

_BEST_HITS, _NEIGHBOURS, _CLOSEST_LATER, _MOST_READ = 4, 2, 4, 12
# Reading is most of a recall's time, so only about as many hits are read as the budget could hold.
_CHARACTERS_PER_TOKEN = 5
_CUT_AT_ONCE = 8


class Ties:
    def __init__(self, ranked: Sequence[Entry], found: Sequence[Entry], budget: int, known_model: bool) -> None:
        """`ranked` are the hits, best first. `found` is all that was read, which includes what matches too little."""
        self._hits = [entry.passage for entry in ranked if entry.passage]
        self.entry_of = {entry.passage: entry for entry in (*found, *ranked) if entry.passage}
        """The entries that are a passage word for word."""
        self.notes = [entry for entry in ranked if not entry.passage]
        hit_notes = {(entry.key, entry.note.text) for entry in self.notes}
        self.notes += [e for e in found if not e.passage and (e.key, e.note.text) not in hit_notes]
        self._known_model = known_model
        read = sorted(self._worth_reading(budget), key=lambda passage: passage.order)
        self._endings = {p.seq: p for p in self.entry_of if p.part == p.parts - 1}
        self._statements: dict[Passage, list[Candidate]] = {passage: [] for passage in read}
        self.needed_by: dict[Candidate, list[Candidate]] = defaultdict(list)
        for statement in statements_of(read, self._endings, known_model, split=False):
            self._statements[statement.passage].append(statement)
            for other in statement.needs:
                self.needed_by[other].append(statement)
        self._answers: dict[tuple[Passage, ...], list[Passage]] = defaultdict(list)
        for passage, own in self._statements.items():
            self._answers[own[0].supports[1:] if own else ()].append(passage)

    def statements(self, passage: Passage) -> list[Candidate]:
        if passage not in self._statements:
            self._cut_from(passage)
        return self._statements[passage]

    def _cut_from(self, passage: Passage) -> None:
        """A hit this far down is only cut, and its needs are not looked for. Cutting several at once is quicker."""
        following = (p for p in dropwhile(lambda hit: hit is not passage, self._hits) if p not in self._statements)
        uncut = dict.fromkeys([passage, *islice(following, 0 if is_analysed(passage) else _CUT_AT_ONCE)], ())
        self._statements |= sentences_of(uncut, self._known_model)
        for one in uncut:
            for statement in self._statements[one]:
                statement.withdrawn = bool(one.replaced_by)

    def successors(self, passage: Passage) -> list[Entry]:
        """The entries of the current events that replaced this passage's event, directly or through others."""
        replaced = [passage]
        for one in replaced:
            replaced += [p for p in self.entry_of if p.event in one.replaced_by and not p.part and p not in replaced]
        return [self.entry_of[one] for one in replaced if not one.replaced_by]

    def answers_to(self, passage: Passage) -> list[Passage]:
        """The passages that open with a short answer to this passage's question."""
        return self._answers.get((passage,), [])

    def replies(self, passage: Passage) -> list[Candidate]:
        """The statements of the next turns that go on with this passage's subject, or that settle its question."""
        going_on = [other for one in self.statements(passage) for other in self.needed_by[one]]
        going_on += [other for one in going_on if one.passage.is_machine for other in self.needed_by[one]]
        answering = (self._statements[p] for p in self._statements if p.seq == passage.seq + 1 and p.is_machine)
        proposed = [statement for own in answering for statement in own if statement.accepted]
        return proposed + [one for one in going_on if one.passage.seq > passage.seq and not one.passage.is_machine]

    def _worth_reading(self, budget: int) -> set[Passage]:
        passages = list(self.entry_of)
        fitting = np.cumsum([len(passage.text) for passage in self._hits]) <= budget * _CHARACTERS_PER_TOKEN
        read = set(self._hits[: min(_MOST_READ, max(_BEST_HITS, int(fitting.sum())))])
        for hit in self._hits[:_BEST_HITS]:
            near = (p for p in passages if p.conversation == hit.conversation and abs(p.seq - hit.seq) <= _NEIGHBOURS)
            read.update(p for p in near if p.seq != hit.seq or abs(p.part - hit.part) <= 1)
            if not hit.is_machine:
                order = hit.order
                later = [p for p in passages if p.order > order and (p.speaker == hit.speaker or p.is_tool)]
                read.update(sorted(later, key=lambda p: -_likeness(hit, p))[:_CLOSEST_LATER])
        return read


def _likeness(one: Passage, other: Passage) -> float:
    return float(one.vector @ other.vector) if one.vector.size and other.vector.size else 0.0
