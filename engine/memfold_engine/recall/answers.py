"""Filling a recall's budget from ranked notes and events, without saying anything twice."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import extracts, may_answer, sentences_as_said
from memfold_engine.compression.notes import write_notes
from memfold_engine.prompt.packing import Prompt
from memfold_engine.text.claims import claim_of, own_day
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import terms, words
from memfold_engine.values import Entry, Passage

_WORD_FOR_WORD = 2
_EMPTY_TERMS = frozenset(terms(" ".join(any_language().small_talk)))
_CHARACTERS_PER_TOKEN = 3
_MOST_MISSES = 4
_SHORT_TURN = 150


def pack_recall(query: str, ranked: Sequence[Entry], prompt: Prompt, top: int | None, condense: bool) -> None:
    """The best hits stay word for word. If not all fit, the others are cut down to what they state, so more do."""
    asked = frozenset(terms(query))
    ranked = _with_questions(ranked) if condense else ranked
    speakers = {entry.note.speaker.lower() for entry in ranked if entry.note.speaker}
    crowded = condense and sum(len(e.note.text) for e in ranked[:top]) > prompt.budget * _CHARACTERS_PER_TOKEN
    said, misses = _Said(), 0
    for entry in ranked:
        if len(prompt.entries) == top or misses == _MOST_MISSES:
            return
        if condense and said.covers(entry):
            continue
        whole = not crowded or len(prompt.entries) < _WORD_FOR_WORD or not _is_worth_cutting(entry, asked)
        if (whole and prompt.add(entry)) or (entry.passage and _add_short(prompt, entry.passage, asked, speakers)):
            said.add(entry)
        else:
            misses += prompt.budget - prompt.spent < 50


def _is_worth_cutting(entry: Entry, asked: frozenset[str]) -> bool:
    """Cutting is most of a recall's time, and saves little on a short turn that states something."""
    content = claim_of(entry.note.text).terms - _EMPTY_TERMS
    states = not entry.note.text.endswith("?") and (len(content) > 2 or not asked.isdisjoint(content))
    return entry.passage is not None and (len(entry.note.text) > _SHORT_TURN or not states)


def _with_questions(ranked: Sequence[Entry]) -> list[Entry]:
    """A short answer comes with its question, as one note, in the place of whichever of the two ranks higher."""
    endings = {e.passage.seq: e for e in ranked if e.passage and e.passage.part == e.passage.parts - 1}
    joined: dict[Entry, Entry] = {}
    for entry in ranked:
        passage = entry.passage
        before = endings.get(passage.previous or passage.seq - 1) if passage else None
        if not (passage and before and before.passage and before.conversation == entry.conversation):
            continue
        answering = len(passage.text) <= _SHORT_TURN and may_answer(passage, before.passage)
        found = extracts(passage, before.passage, ()) if answering else []
        if found and found[0].form == "answer" and all(candidate.form != "block" for candidate in found):
            joined[entry] = write_notes(found, {})[0]
            joined.setdefault(before, joined[entry])
    # A turn that says more than its question is still offered after the pair.
    offered = (one for e in ranked for one in (joined.get(e, e), e))
    return list(dict.fromkeys(offered))


def _add_short(prompt: Prompt, passage: Passage, asked: frozenset[str], speakers: Collection[str]) -> bool:
    """The passage's sentences that state something or, as a last resort, its clause that best matches the query."""
    listeners = [name for name in speakers if name != (passage.speaker or "").lower()]
    found = sentences_as_said(passage, listeners)
    if _add_chosen(prompt, found, {candidate for candidate in found if _states_something(candidate, asked)}):
        return True
    if prompt.entries or not (found := extracts(passage, None, listeners)):
        return False
    closest = max(found, key=lambda candidate: len(candidate.claim.terms & asked))
    return _add_chosen(prompt, found, {closest}) or (closest.form == "block" and _add_row(prompt, closest, asked))


def _add_chosen(prompt: Prompt, found: Sequence[Candidate], kept: set[Candidate]) -> bool:
    """As one note, with the candidates that they hang on."""
    for candidate in reversed(found):
        if candidate in kept and candidate.after:
            kept.add(candidate.after)
    return bool(kept) and prompt.add(write_notes([candidate for candidate in found if candidate in kept], {})[0])


def _add_row(prompt: Prompt, block: Candidate, asked: frozenset[str]) -> bool:
    row = max(block.text.splitlines(), key=lambda row: len(asked.intersection(terms(row))))
    return prompt.add(write_notes([replace(block, text=row)], {})[0])


def _states_something(candidate: Candidate, asked: frozenset[str]) -> bool:
    content = candidate.claim.terms - _EMPTY_TERMS
    if candidate.form == "question":
        return False
    if content & asked or candidate.claim.names or candidate.claim.numbers or (candidate.alone and content):
        return True
    said, language = set(words(candidate.said)), candidate.language
    return len(content) >= 2 and (language.second_person.isdisjoint(said) or not language.first_person.isdisjoint(said))


class _Said:
    def __init__(self) -> None:
        self._lines: set[object] = set()
        self._terms: dict[str, set[str]] = defaultdict(set)

    def add(self, entry: Entry) -> None:
        self._lines.add(self._line(entry))
        for source in entry.note.sources:
            self._terms[source] |= claim_of(f"{entry.note.speaker or ''} {entry.note.text}").terms

    def covers(self, entry: Entry) -> bool:
        """The same words again, or a summary and its event where one adds nothing to the other."""
        if self._line(entry) in self._lines:
            return True
        if entry.passage and entry.passage.parts > 1:
            # The rows of a table can all be made of the same few words.
            return False
        known = set().union(*(self._terms.get(source, ()) for source in entry.note.sources))
        own = claim_of(entry.note.text).terms
        allowance = len(own) // 3 if entry.note.kind == "summary" else 0
        return bool(known) and len(own - known - _EMPTY_TERMS) <= allowance

    @staticmethod
    def _line(entry: Entry) -> object:
        return entry.note.speaker, entry.note.text, own_day(entry.note.text, entry.note.time)
