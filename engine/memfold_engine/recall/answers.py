"""Filling a recall's budget from ranked notes and events. A hit comes with what it needs, and nothing is said twice."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.notes import tied, write_note
from memfold_engine.prompt.packing import Needs, Prompt
from memfold_engine.prompt.rendering import OUTDATED
from memfold_engine.recall.ranking import GUESSES, are_guesses
from memfold_engine.recall.ties import Ties
from memfold_engine.text.claims import claim_of, own_day
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import terms, words
from memfold_engine.values import Entry, Passage
from memfold_schemas.notes import Note

_WORD_FOR_WORD, _WITH_REPLIES = 2, 2
_EMPTY_TERMS = frozenset(terms(" ".join(any_language().small_talk)))
_CHARACTERS_PER_TOKEN = 3
_MOST_MISSES, _MOST_TOGETHER = 4, 5
# Below this chance of being a fact, a sentence that lacks the query's terms is cut from a hit.
_STATES_SOMETHING = 0.2
_LIKELY_CHANGE, _ALIKE_TERMS, _SAME_AREA = 0.5, 2, 0.2


def pack_recall(
    query: str, ranked: Sequence[Entry], ties: Ties, prompt: Prompt, top: int | None, condense: bool
) -> None:
    """The best hits stay word for word. With `condense`, the others are cut to what they state if not all fit."""
    packer = _Packer(query, ranked, ties, prompt, top, condense)
    # What a guess needs counts towards the few notes that a poor match may fill.
    misses, enough = 0, min(top or math.inf, GUESSES if are_guesses(ranked) else math.inf)
    for entry in packer.in_order():
        if len(prompt.entries) >= enough or misses == _MOST_MISSES:
            return
        if not packer.add(entry):
            misses += prompt.budget - prompt.spent < 50


def marked_if_replaced(form: Entry, passage: Passage) -> Entry:
    if replaced_by := passage.replaced_by:
        form.note = form.note.model_copy(update={"text": f"{form.note.text} {OUTDATED}", "replaced_by": replaced_by})
    return form


def _with_metadata(entry: Entry, form: Entry) -> str:
    """The metadata that matched follows on a line of its own, because without it the hit would seem unrelated."""
    matched = entry.passage.matched.text if entry.passage else ""
    return f"{form.note.text}\n{matched}" if matched else form.note.text


class _Packer:
    def __init__(
        self, query: str, ranked: Sequence[Entry], ties: Ties, prompt: Prompt, top: int | None, condense: bool
    ) -> None:
        self.ranked, self.prompt, self.top, self.condense = ranked, prompt, top or math.inf, condense
        self.asked = frozenset(terms(query))
        self.ties, self.note_needs = ties, Needs(ties.notes)
        self.crowded = condense and sum(len(e.note.text) for e in ranked[:top]) > prompt.budget * _CHARACTERS_PER_TOKEN
        self.said = _Said()
        self.shown: set[Entry] = set()
        self.hits = 0

    def in_order(self) -> Iterator[Entry]:
        """A short answer takes its question's place, and the best hits are followed by what went on from them."""
        for at, entry in enumerate(self.ranked):
            passage = entry.passage
            if passage and passage.replaced_by:
                yield from self.ties.successors(passage)
                if self.condense:
                    continue
            if passage and self.condense:
                yield from (self.ties.entry_of[answer] for answer in self.ties.answers_to(passage))
            yield entry
            for reply in self.ties.replies(passage) if passage and at < _WITH_REPLIES else ():
                if reply.accepted or reply.signals.fact >= 0.5:
                    yield self.ties.entry_of[reply.passage]

    def add(self, hit: Entry) -> bool:
        """False if there was no room for it."""
        if hit in self.shown or (self.condense and self.said.covers(hit)):
            return True
        if hit.passage is None:
            return self._show({entry: entry for entry in self.note_needs.missing(hit, self.shown.__contains__)})
        whole = not self.crowded or self.hits < _WORD_FOR_WORD
        group = self._with_needs(hit, whole)
        if group is None or self._show(group):
            return True
        if whole and self._show(self._with_needs(hit, whole=False) or {}):
            return True
        # A guessed need never displaces the best match, so with no room for both the first hit comes alone.
        first = next(iter(group), hit)
        return not self.prompt.entries and any(self._show({first: form}) for form in self._ever_shorter(first))

    def _with_needs(self, hit: Entry, whole: bool) -> dict[Entry, Entry] | None:
        """The hit and the entries that it needs, each with the form in which it is shown. None if it is withdrawn."""
        group: dict[Entry, Entry] = {}
        waiting, leaders = [hit], []
        for entry in waiting:
            passage = entry.passage
            assert passage is not None
            kept = self._kept(passage, whole and entry is hit)
            if not kept and (entry is hit and (self.ties.statements(passage) or not (whole or passage.matched.text))):
                return None
            group[entry] = self._form(entry, kept, whole and entry is hit)
            for statement in kept:
                for other, why in statement.needs.items():
                    needed = self.ties.entry_of[other.passage]
                    if (
                        not other.withdrawn
                        and needed not in waiting
                        and needed not in self.shown
                        and len(waiting) < _MOST_TOGETHER
                    ):
                        waiting.append(needed)
                        leaders += [needed] if why == "change" and self._answers_instead(statement, other) else []
        return {entry: group[entry] for entry in (*leaders[::-1], *group)}

    def _kept(self, passage: Passage, whole: bool) -> list[Candidate]:
        """The passage's statements that are shown, with those in it that they need."""
        own = [one for one in self.ties.statements(passage) if not (one.withdrawn and self.condense)]
        kept = set(own) if whole or not self.condense else set(filter(self._states_something, own))
        if passage.matched.text and not kept:
            kept = set(own)
        for statement in (*reversed(own), *own):
            if statement in kept:
                kept.update(statement.needs)
        return [statement for statement in own if statement in kept]

    def _form(self, entry: Entry, kept: Sequence[Candidate], whole: bool) -> Entry:
        assert entry.passage is not None
        all_there = len(kept) == len(self.ties.statements(entry.passage))
        answers = self.condense and any(statement.form == "answer" for statement in kept)
        if not kept or (all_there and not answers and (whole or not self.crowded)):
            form = tied(entry.with_note(), kept)
        else:
            form = write_note(kept, {})
        return marked_if_replaced(form, entry.passage)

    def _ever_shorter(self, entry: Entry) -> Iterator[Entry]:
        """The entry whole, cut to what it states, cut to its best sentence, and cut to that sentence's best line."""
        assert entry.passage is not None
        for whole in (True, False):
            yield self._form(entry, self._kept(entry.passage, whole), whole)
        if own := self._kept(entry.passage, whole=True):
            best = max(own, key=lambda statement: len(statement.claim.terms & self.asked))
            yield write_note([best], {})
            rows = best.text.splitlines() if best.form == "block" else best.language.clauses(best.text)
            yield write_note(
                [replace(best, text=max(rows, key=lambda row: len(self.asked.intersection(terms(row)))))], {}
            )

    def _show(self, group: dict[Entry, Entry]) -> bool:
        if not group or len(self.prompt.entries) + len(group) > self.top:
            return False
        # A recall is rendered by date alone, and a note that was written anew has the score of its hit.
        shown = [
            form.with_note(text=_with_metadata(entry, form), part="body", score=entry.note.score or 0.0)
            for entry, form in group.items()
        ]
        if not self.prompt.add_together(shown):
            return False
        self.hits += 1
        self.shown.update(group)
        for entry, form in group.items():
            self.said.add(entry)
            self.said.add(form)
        return True

    def _states_something(self, statement: Candidate) -> bool:
        if any(other.passage is not statement.passage for other in self.ties.needed_by[statement]):
            return True
        content = statement.claim.terms - _EMPTY_TERMS
        if statement.form == "question":
            return False
        telling = (
            content & self.asked or statement.claim.names or statement.claim.numbers or (statement.alone and content)
        )
        return bool(telling) or (len(content) >= 2 and statement.signals.fact >= _STATES_SOMETHING)

    def _answers_instead(self, old: Candidate, new: Candidate) -> bool:
        """A likely change goes first, unless the query names what only the old statement has."""
        lacking = self.asked & old.claim.terms - claim_of(new.passage.text).terms
        # A look-alike shares the old statement's frame, and the query's other terms then say which of the two is meant.
        alike = len(old.claim.terms & new.claim.terms) >= _ALIKE_TERMS
        named = lacking & (old.claim.names | old.claim.numbers)
        # The chance is that of the likeliest change, so it says nothing for a stray one on another subject.
        own = not new.language.first_person.isdisjoint(words(new.said))
        announced = not lacking or new.language.change.search(new.passage.text) or new.situation >= _SAME_AREA
        related = old.claim.terms & new.claim.terms or (own and announced)
        likely = old.changed >= _LIKELY_CHANGE and bool(related or new in old.replaced_by)
        return likely and not named and not (lacking and alike)


class _Said:
    """What has been shown. Few hits share their words or an event with it, so only those are looked at closely."""

    def __init__(self) -> None:
        self._by_line: dict[object, list[Note]] = defaultdict(list)
        self._unread: dict[str, list[Note]] = defaultdict(list)
        self._terms: dict[str, set[str]] = defaultdict(set)

    def add(self, entry: Entry) -> None:
        self._by_line[self._line(entry)].append(entry.note)
        for source in entry.note.sources:
            self._unread[source].append(entry.note)

    def covers(self, entry: Entry) -> bool:
        """The same words again, or a summary and its event where one adds nothing to the other."""
        note = entry.note
        same = self._by_line.get(self._line(entry), ())
        if any(own_day(other.text, other.time) == own_day(note.text, note.time) for other in same):
            return True
        if entry.passage and entry.passage.parts > 1:
            # The rows of a table can all be made of the same few words.
            return False
        if not (known := set().union(*map(self._terms_from, note.sources))):
            return False
        own = claim_of(note.text).terms
        allowance = len(own) // 3 if note.kind == "summary" else 0
        return len(own - known - _EMPTY_TERMS) <= allowance

    def _terms_from(self, source: str) -> set[str]:
        for note in self._unread.pop(source, ()):
            self._terms[source] |= claim_of(f"{note.speaker or ''} {note.text}").terms
        return self._terms[source]

    @staticmethod
    def _line(entry: Entry) -> object:
        return entry.note.speaker, _with_metadata(entry, entry)
