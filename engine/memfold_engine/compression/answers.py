"""Short answers, which mean nothing without their questions."""

from collections.abc import Sequence

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.layout import is_question, plain, whole_sentences
from memfold_engine.compression.learned.signals import read_signals
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.languages import any_language
from memfold_engine.text.sentences import sentences
from memfold_engine.text.words import normalise, terms, words
from memfold_engine.values import Passage

_SHORT_ANSWER_TERMS = 5
_REQUEST_WORDS, _VALUE_WORDS = 10, 2
# Too short to show by its wording, but someone wanted to know it.
_AN_ANSWER_IS_A_FACT = 0.6


def last_question(passage: Passage) -> str | None:
    if not any(mark in passage.text for mark in "?？؟"):
        return None
    ending = sentences(plain(passage.text.strip().splitlines()[-1]))[-2:]
    return next((sentence for sentence in reversed(ending) if is_question(sentence)), None)


def question_answered(passage: Passage, preceding: Passage, whole: bool = True) -> str | None:
    """The question that the passage opens with a short answer to. `whole` says that it holds nothing else."""
    # Where nobody is named, any turn may be the other's.
    in_turn = preceding.speaker != passage.speaker or not passage.speaker
    follows = in_turn and passage.part == 0 and passage.shares_a_sitting(preceding)
    question = (last_question(preceding) or _request_for_a_value(preceding, passage)) if follows else None
    if not question or not (passage.speaker or _is_put_to_someone(question)):
        return None
    opening = _opening(passage)
    # "Woohoo, Nate!" is said to the one who asked, and answers nothing.
    calls = bool(preceding.speaker and not preceding.is_machine) and normalise(preceding.speaker or "") in words(
        opening
    )
    answers = opening and not (calls and not any_language().yes_or_no.match(opening))
    return question if answers and _is_short_answer(opening, question, whole) else None


def with_question(
    passage: Passage, own: list[Candidate], preceding: Passage, asked_in: Sequence[Candidate]
) -> list[Candidate]:
    """The passage's statements. If it opens with a short answer, that statement has the question written into it.

    `asked_in` are the statements of the `preceding` passage, if they have been read.
    """
    question = question_answered(passage, preceding, whole=len(own) <= 1)
    if question is None:
        return own
    opening = _opening(passage)
    said = f"“{question}” — {opening}"
    # A plain "Yes." is cut off like a greeting, so the opening need not be among the statements.
    language = language_of(said)
    signals, asked = read_signals([opening, question], passage, language, known_model=False)
    signals = signals._replace(fact=max(signals.fact, _AN_ANSWER_IS_A_FACT), dependent=asked.dependent)
    supports = passage, preceding
    answer = Candidate(said, said, claim_of(said), supports, passage.speaker, language, form="answer")
    rest = [candidate for candidate in own if candidate.said not in opening]
    answer.signals, answer.alone = signals, not rest and passage.parts == 1
    answer.question = next((one for one in reversed(asked_in) if one.said in question), None)
    answer.position = rest[0].position - 1 if rest else 0
    return [answer, *rest]


def _request_for_a_value(preceding: Passage, reply: Passage) -> str | None:
    """An assistant's lone sentence such as "Give me your postcode.", if the user replies with a word or two."""
    asked, said, language = words(preceding.text), words(reply.text), any_language()
    in_turn = preceding.is_machine and not preceding.is_tool and reply.is_user
    if not (in_turn and 0 < len(said) <= _VALUE_WORDS and 0 < len(asked) <= _REQUEST_WORDS):
        return None
    addressed = asked[0] not in language.second_person and not language.second_person.isdisjoint(asked)
    lone = len(sentences(request := plain(preceding.text))) == 1 and language.small_talk.isdisjoint(asked[1:])
    return request if addressed and lone and not language.yes_or_no.match(reply.text) else None


def _is_put_to_someone(question: str) -> bool:
    """With no speakers to show a conversation, a question may be a headline or a search."""
    addressed = not any_language().second_person.isdisjoint(words(question))
    return addressed and sum(word[0].isupper() for word in question.split()) <= 2


def _opening(passage: Passage) -> str:
    return next(iter(whole_sentences(plain(passage.text), language_of(passage.text))), "")


def _is_short_answer(sentence: str, question: str, whole: bool) -> bool:
    """The one definition of a short answer. It is too short to tell its language, so every language is tried."""
    said, language = words(sentence), any_language()
    if is_question(sentence) or len(terms(sentence)) > _SHORT_ANSWER_TERMS:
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
