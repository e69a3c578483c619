"""Extracts: the statements that a passage is cut into, in its own words."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from memfold_engine.compression.candidates import Candidate, Form
from memfold_engine.compression.layout import is_question, paragraphs, plain, whole_sentences
from memfold_engine.compression.learned.signals import Signals, read_signals, signals_of
from memfold_engine.text.caches import text_cache
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.language import Language
from memfold_engine.text.words import words
from memfold_engine.values import Passage

_LIST_NUMBER = re.compile(r"\d{1,3}[.)] (?=\S)")
_CLOSED = re.compile(r"[.!?;:…。！？؟।\]`|\u0e01-\u0e4e]$|[.!?。][\"”')」]$")
# An event this short is kept whole or not at all, if it is a tool's output or if nobody is named as its speaker. Such
# an event may be a title, a post or a line of a log.
_SHORT_OUTPUT, _SHORT_POST = 300, 140
# The clauses of a rule, a change or a frame limit each other, so a sentence that may be one of these is not split.
_MAY_BE_SPECIAL = 0.35
# A statement whose first characters open a line keeps the case that it was written in.
_OPENING = 3


class _Piece(NamedTuple):
    said: str
    form: Form
    number: str = ""
    """The number that it has in a list."""


def extracts(passage: Passage, listeners: Collection[str], known_model: bool, split: bool = True) -> list[Candidate]:
    """The passage's sentences, or with `split` their clauses. `listeners` are the names that a greeting may use."""
    return extracts_of({passage: listeners}, known_model, split)[passage]


def extracts_of(
    listeners: Mapping[Passage, Collection[str]], known_model: bool, split: bool = True
) -> dict[Passage, list[Candidate]]:
    """The extracts of several passages. Reading their signals together is several times as fast."""
    pieces = {passage: _pieces(passage, names) for passage, names in listeners.items()}
    said = [(piece.said, passage, language_of(passage.text)) for passage, own in pieces.items() for piece in own]
    signals = signals_of(said, known_model)
    return {
        passage: _candidates(passage, own, list(islice(signals, len(own))), known_model, split)
        for passage, own in pieces.items()
    }


def signals_by_sentence(passage: Passage) -> list[Signals]:
    """The signals of the passage's sentences, by their words alone."""
    said = [piece.said for piece in _pieces(passage, ())]
    return read_signals(said, passage, language_of(passage.text), known_model=False)


def _candidates(
    passage: Passage, pieces: Sequence[_Piece], of_pieces: Sequence[Signals], known_model: bool, split: bool
) -> list[Candidate]:
    language, spoken = language_of(passage.text), _is_speech(passage)
    if _stays_whole(passage):
        whole = as_candidate(pieces[0].said, passage, of_pieces[0], language)
        whole.alone, whole.form = True, "block" if "\n" in whole.text else whole.form
        return [whole]
    found: list[Candidate] = []
    for piece, signals in zip(pieces, of_pieces, strict=True):
        special = max(signals.standing, signals.frame, signals.forgetting, signals.change) >= _MAY_BE_SPECIAL
        own = [as_candidate(piece.said, passage, signals, language)]
        if split and spoken and piece.form != "block" and not special:
            own = _clauses(own[0], known_model)
        for candidate in own:
            candidate.position, candidate.form = len(found), piece.form if len(own) == 1 else candidate.form
            candidate.text = _written(candidate, reword=spoken)
            found.append(candidate)
        own[0].text = piece.number + own[0].text
    for candidate in found:
        candidate.alone = len(found) == 1 and passage.parts == 1
    return found


def as_candidate(said: str, passage: Passage, signals: Signals, language: Language | None = None) -> Candidate:
    form: Form = "question" if is_question(said) else "statement"
    language = language or language_of(passage.text)
    return Candidate(said, said, claim_of(said), (passage,), passage.speaker, language, form=form, signals=signals)


def _is_speech(passage: Passage) -> bool:
    """Only speech is reworded. A document's, a tool's and a nameless event's words stay as they are."""
    return bool(passage.speaker) and not passage.is_tool


def _stays_whole(passage: Passage) -> bool:
    text = passage.text.strip()
    short_post = not passage.speaker and len(text.encode()) <= _SHORT_POST and "\n" not in text
    return passage.parts == 1 and bool(text) and (short_post or (passage.is_tool and len(text) <= _SHORT_OUTPUT))


def _pieces(passage: Passage, listeners: Collection[str]) -> Sequence[_Piece]:
    if _stays_whole(passage):
        return [_Piece(passage.text.strip(), "statement")]
    return _kept_pieces(passage.text, passage.is_tool, tuple(listeners) if _is_speech(passage) else None)


@text_cache(10_000)
def _kept_pieces(text: str, of_a_tool: bool, listeners: tuple[str, ...] | None) -> tuple[_Piece, ...]:
    return tuple(_cut(text, of_a_tool, listeners))


def _cut(text: str, of_a_tool: bool, listeners: Collection[str] | None) -> Iterator[_Piece]:
    """With no `listeners`, greetings stay."""
    language = language_of(text)
    for line, is_block in paragraphs(text, language, keep_marks=of_a_tool):
        if is_block:
            yield _Piece(line, "block")
            continue
        number = found[0] if (found := _LIST_NUMBER.match(line := plain(line))) else ""
        for sentence in whole_sentences(line.removeprefix(number), language):
            kept = sentence if listeners is None else language.without_greeting(sentence, listeners)
            if words(kept):
                yield _Piece(kept, "question" if is_question(kept) else "statement", number)
                number = ""


def _clauses(sentence: Candidate, known_model: bool) -> list[Candidate]:
    passage, language = sentence.passage, sentence.language
    clauses = [clause for clause in language.clauses(sentence.said) if words(clause)]
    if len(clauses) < 2:
        return [sentence]
    found, end = [], 0
    for clause, signals in zip(clauses, read_signals(clauses, passage, language, known_model), strict=True):
        found.append(as_candidate(clause, passage, signals, language))
        start = sentence.said.index(clause, end)
        found[-1].joint, end = sentence.said[end:start], start + len(clause)
    return found


def _written(candidate: Candidate, reword: bool) -> str:
    """The text ends in a stop, which separates it from the next statement of its note."""
    text, language = candidate.said, candidate.language
    if candidate.form == "block":
        return text
    if reword:
        text = _shortened(text, language)
    # A hyphen that touches its word is a sign, as in the blood group O-.
    text = text.rstrip(", –—").removesuffix(" -") or text
    if not candidate.joint and (capital := capitalised(text)) != text:
        lines = candidate.passage.text.splitlines()
        text = text if any(line.lstrip(" \t-*•").startswith(text[:_OPENING]) for line in lines) else capital
    return text if _CLOSED.search(text[-2:]) else f"{text}."


@text_cache(20_000)
def _shortened(said: str, language: Language) -> str:
    shorter = language.shorten(said)
    return shorter if shorter != said and language.is_certain(said) else said


def capitalised(text: str) -> str:
    """A plain word gets a capital. "iPhone" and "db.py" do not."""
    first = text.partition(" ")[0].rstrip(",.").replace("'", "")
    return text[0].upper() + text[1:] if first.isascii() and first.isalpha() and first.islower() else text
