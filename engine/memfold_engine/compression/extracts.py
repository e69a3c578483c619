"""Extracts: candidates cut from a passage's own words."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby

from memfold_engine.compression.candidates import Candidate, Form
from memfold_engine.compression.clauses import clauses
from memfold_engine.compression.cues import REFERS_BACK
from memfold_engine.compression.shortening import plain, shorten, without_greeting, without_subject
from memfold_engine.text.claims import claim_of
from memfold_engine.text.english import FIRST_PERSON, SECOND_PERSON, SMALL_TALK, THIRD_PERSON
from memfold_engine.text.language import language_of
from memfold_engine.text.sentences import sentences
from memfold_engine.text.words import terms, words
from memfold_engine.values import Passage

_QUESTION = re.compile(r"[?？؟][\s!?\"')]*$")
_BLOCK_LINE = re.compile(r"^(?:\t| {4}(?!\s*[-*•\d])|\s*\|.*\|)|[{};]\s*$|^\s*[\w.\[\]]+ [+-]?= ")
_ASIDE = re.compile(r"(?<=[.!?…] )(?=\[)")
_YES_OR_NO = re.compile(r"(?:yes|yeah|yep|yup|no|nope|never|sure|not really|not yet)\b", re.I)
_OPEN_QUESTION = re.compile(r"\b(?:what|which|who|when|where|why|how)\b", re.I)
# A sentence that takes back the one before it.
_RETRACTION = re.compile(
    r"(?:just kidding|kidding|jk|not really|scratch that|no wait|wait, no|actually,? no|sorry, i meant?|i meant?)\b",
    re.I,
)
_CLOSED = re.compile(r"[.?;:…。！？؟।\]`|\u0e01-\u0e4e]$|[.!?。][\"”')」]$")
_SHORT_ANSWER_TERMS = 5
_PRONOUNS = FIRST_PERSON | SECOND_PERSON | THIRD_PERSON | {"that's", "it's", "this", "that"}


def extracts(passage: Passage, preceding: Passage | None, listeners: Collection[str]) -> list[Candidate]:
    """`preceding` is the end of the turn before, which may hold the question that this passage answers."""
    language = language_of(passage.text)
    found: list[Candidate] = []
    for position, (said, form) in enumerate(_pieces(passage.text, language, listeners)):
        text = said if form == "block" or language != "en" else shorten(said)
        if language == "en" and form == "statement" and passage.speaker:
            text = without_subject(text)
        candidate = Candidate(text, said, claim_of(said), (passage,), passage.speaker, language, position, form)
        if found and found[-1].form == "statement" and (said.startswith("which ") or REFERS_BACK.match(said)):
            candidate.after = found[-1]
        found.append(candidate)
    if preceding and preceding.speaker != passage.speaker and passage.part == 0:
        found = _with_question(passage, preceding, found, language)
    for candidate in found:
        candidate.alone = len(found) == 1 and passage.parts == 1
        if candidate.form != "block":
            candidate.text = _closed(candidate.text)
    return found


def _closed(text: str) -> str:
    """The text ending in a stop, which is what separates it from the next candidate of its note."""
    text = text.rstrip("!, -–—") or text
    return text if _CLOSED.search(text) else f"{text}."


def _pieces(text: str, language: str, listeners: Collection[str]) -> Iterator[tuple[str, Form]]:
    for is_block, lines in groupby(_marked_lines(text), key=lambda marked: marked[0]):
        if is_block:
            yield "\n".join(line for _, line in lines), "block"
            continue
        for _, line in lines:
            for sentence in _sentences(plain(line), language):
                kept = without_greeting(sentence, listeners) if language == "en" else sentence
                parts = clauses(kept) if language == "en" else [kept]
                yield from (
                    (part, "question" if _QUESTION.search(part) else "statement") for part in parts if words(part)
                )


def _marked_lines(text: str) -> Iterator[tuple[bool, str]]:
    """Each line, with whether it is code or a table, which lose their meaning if they are shortened."""
    fenced = False
    for line in text.splitlines():
        is_fence = line.lstrip().startswith("```")
        fenced ^= is_fence
        if line.strip():
            yield fenced or is_fence or bool(_BLOCK_LINE.search(line)), line


def _sentences(line: str, language: str) -> list[str]:
    found: list[str] = []
    for sentence in (piece.strip() for whole in sentences(line, language) for piece in _ASIDE.split(whole)):
        if found and _RETRACTION.match(sentence):
            found[-1] += f" {sentence}"
        elif not re.fullmatch(r"\d{1,2}[.)]", sentence) or sentence == line:
            found.append(sentence)
    return found


def last_question(passage: Passage) -> str | None:
    if not any(mark in passage.text for mark in "?？؟"):
        return None
    ending = sentences(plain(passage.text.strip().splitlines()[-1]))[-2:]
    return next((sentence for sentence in reversed(ending) if _QUESTION.search(sentence)), None)


def _with_question(passage: Passage, preceding: Passage, found: list[Candidate], language: str) -> list[Candidate]:
    """A short answer means nothing without its question, so the two become one candidate."""
    question = last_question(preceding)
    opening = sentences(plain(passage.text), language)[:1]
    if not question or not opening or not _is_short_answer(opening[0], question, whole=len(found) <= 1):
        return found
    said = f"“{question}” — {opening[0]}"
    # An answer as short as "Porto." does not show its language.
    answer = Candidate(
        said, said, claim_of(said), (passage, preceding), passage.speaker, language_of(said), 0, "answer"
    )
    return [answer, *(candidate for candidate in found if candidate.said not in opening[0])]


def _is_short_answer(sentence: str, question: str, whole: bool) -> bool:
    said = words(sentence)
    if _QUESTION.search(sentence) or len(terms(sentence)) > _SHORT_ANSWER_TERMS:
        return False
    if _YES_OR_NO.match(sentence):
        return whole and not _OPEN_QUESTION.search(question)
    if not said or SMALL_TALK.intersection(said):
        return False
    if whole:
        return not terms(sentence) or _PRONOUNS.isdisjoint(said[:2])
    return _PRONOUNS.isdisjoint(said) and bool(terms(sentence))
