"""Extracts: candidates cut from a passage's own words."""

import re
from collections.abc import Collection, Iterator

from memfold_engine.compression.candidates import Candidate, Form
from memfold_engine.compression.layout import paragraphs, plain, whole_sentences
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.language import Language
from memfold_engine.text.languages import any_language
from memfold_engine.text.sentences import sentences
from memfold_engine.text.words import terms, words
from memfold_engine.values import Passage

_QUESTION = re.compile(r"[?？؟][\s!?\"')]*$")
_LIST_NUMBER = re.compile(r"\d{1,3}[.)] (?=\S)")
_NAME_ZIPF = 5.2
_CLOSED = re.compile(r"[.?;:…。！？؟।\]`|\u0e01-\u0e4e]$|[.!?。][\"”')」]$")
_SHORT_ANSWER_TERMS = 5


def extracts(passage: Passage, preceding: Passage | None, listeners: Collection[str]) -> list[Candidate]:
    """`preceding` is the end of the turn before, which may hold the question that this passage answers."""
    language = language_of(passage.text)
    found = list(_candidates(passage, language, listeners, reword=True))
    if preceding and (question := question_answered(passage, preceding, whole=len(found) <= 1)):
        found = _with_question(passage, preceding, question, found, language)
    return _finished(passage, found)


def sentences_as_said(passage: Passage, listeners: Collection[str]) -> list[Candidate]:
    """Extracts that are whole sentences, with no word changed. They take a fraction of the time to cut."""
    return _finished(passage, list(_candidates(passage, language_of(passage.text), listeners, reword=False)))


def _finished(passage: Passage, found: list[Candidate]) -> list[Candidate]:
    for candidate in found:
        candidate.alone = len(found) == 1 and passage.parts == 1
        if candidate.form != "block":
            candidate.text = _closed(candidate.text)
    return found


def _candidates(passage: Passage, language: Language, listeners: Collection[str], reword: bool) -> Iterator[Candidate]:
    last = lead_in = None
    about_oneself = reword and bool(passage.speaker)
    for position, (number, said, form) in enumerate(_pieces(passage.text, language, listeners, reword)):
        text = language.shorten(said) if reword and form != "block" and language.is_certain(said) else said
        candidate = Candidate(
            number + text, said, claim_of(said), (passage,), passage.speaker, language, position, form
        )
        # After "My sister is a doctor", a bare "moved to Porto" would be her move.
        about_oneself = about_oneself and not (language.about_another.match(said) or _names_a_subject(said, language))
        if about_oneself and form == "statement" and not number:
            candidate.text = language.without_subject(text)
            candidate.subject = text.removesuffix(candidate.text)
        follows = language.follows_on.match(said) or language.refers_back.match(said)
        candidate.after = last if last and last.form == "statement" and follows else lead_in
        if form == "statement" and said.endswith((":", "：")):
            # What stands under "Never take:" or "Ben wrote:" is not true alone.
            governs = candidate.claim.negated or language.governs_a_list.search(said)
            candidate.after, lead_in = (last if follows else None), (candidate if governs else None)
            about_oneself = False
        last = candidate
        yield candidate


def _names_a_subject(said: str, language: Language) -> bool:
    first = words(said)[:2]
    return (
        len(first) == 2
        and zipf(first[0], language) < _NAME_ZIPF
        and first[0] not in language.small_talk
        and said[0].isupper()
    )


def _closed(text: str) -> str:
    """The text ending in a stop, which is what separates it from the next candidate of its note."""
    # A hyphen that touches its word is a sign, as in the blood group O-.
    text = text.rstrip("!, –—").removesuffix(" -") or text
    return text if _CLOSED.search(text) else f"{text}."


def _pieces(text: str, language: Language, listeners: Collection[str], split: bool) -> Iterator[tuple[str, str, Form]]:
    """Each with the number that it has in a list, if any."""
    for line, is_block in paragraphs(text, language):
        if is_block:
            yield "", line, "block"
            continue
        number = found[0] if (found := _LIST_NUMBER.match(line := plain(line))) else ""
        for sentence in whole_sentences(line.removeprefix(number), language):
            kept = language.without_greeting(sentence, listeners)
            for part in filter(words, language.clauses(kept) if split else [kept]):
                yield number, part, "question" if _QUESTION.search(part) else "statement"
                number = ""


def last_question(passage: Passage) -> str | None:
    if not any(mark in passage.text for mark in "?？؟"):
        return None
    ending = sentences(plain(passage.text.strip().splitlines()[-1]))[-2:]
    return next((sentence for sentence in reversed(ending) if _QUESTION.search(sentence)), None)


def question_answered(passage: Passage, preceding: Passage, whole: bool = True) -> str | None:
    """The question that the passage opens with a short answer to. `whole` says that it holds nothing else."""
    # Where nobody is named, any turn may be the other's.
    in_turn = preceding.speaker != passage.speaker or not passage.speaker
    question = (
        last_question(preceding) if in_turn and passage.part == 0 and passage.shares_a_sitting(preceding) else None
    )
    if not question or not (passage.speaker or _is_put_to_someone(question)):
        return None
    opening = _opening(passage, language_of(passage.text))
    return question if opening is not None and _is_short_answer(opening, question, whole) else None


def may_answer(passage: Passage, preceding: Passage) -> bool:
    """False rules out that `extracts` would join the two, in far less time."""
    return any(question_answered(passage, preceding, whole) for whole in (True, False))


def _is_put_to_someone(question: str) -> bool:
    """With no speakers to show a conversation, a question may be a headline or a search."""
    addressed = not any_language().second_person.isdisjoint(words(question))
    return addressed and sum(w[0].isupper() for w in question.split()) <= 2


def _opening(passage: Passage, language: Language) -> str | None:
    return next(iter(whole_sentences(plain(passage.text), language)), None)


def _with_question(
    passage: Passage, preceding: Passage, question: str, found: list[Candidate], language: Language
) -> list[Candidate]:
    """A short answer means nothing without its question, so the two become one candidate."""
    opening = _opening(passage, language) or ""
    said = f"“{question}” — {opening}"
    # An answer as short as "Porto." does not show its language.
    answer = Candidate(
        said, said, claim_of(said), (passage, preceding), passage.speaker, language_of(said), 0, "answer"
    )
    rest = [candidate for candidate in found if candidate.said not in opening]
    for candidate in rest:
        if candidate.after and candidate.after not in rest:
            candidate.after = answer
    return [answer, *rest]


def _is_short_answer(sentence: str, question: str, whole: bool) -> bool:
    """The one definition of a short answer. It is too short to tell its language, so every language is tried."""
    said, language = words(sentence), any_language()
    if _QUESTION.search(sentence) or len(terms(sentence)) > _SHORT_ANSWER_TERMS:
        return False
    if language.yes_or_no.match(sentence):
        return (whole or len(said) == 1) and not language.open_question.search(question)
    if language.points_at_a_value.match(sentence):
        return whole
    if not said or language.small_talk.intersection(said):
        return False
    if len(said) > 1 and language.yes_or_no_question.match(question) and not language.invites_a_value.search(question):
        return False
    pronouns = language.first_person | language.second_person | language.third_person | language.demonstratives
    if whole:
        return not terms(sentence) or pronouns.isdisjoint(said[:2])
    return pronouns.isdisjoint(said) and bool(terms(sentence))
