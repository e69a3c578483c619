"""Tying a statement to the one that says what it is about."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned.links import Link, by_later
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.language import Language
from memfold_engine.text.words import terms_of_word, words
from memfold_engine.values import Passage

# A statement needs a subject from this chance up. A longer statement says more by itself. Less doubt is enough for one
# that has a pronoun, or that is itself another's subject.
_DEPENDS, _DEPENDS_OF_A_MACHINE, _DEPENDS_OF_A_USER = 0.72, 0.55, 0.33
_IF_LONG, _IF_EASED = 0.25, -0.2
_SHORT_BYTES, _LONG_BYTES = 50, 150
_SECOND_SUBJECT = 0.3
# A machine's reply offers many statements that could be meant, and few that are. Only a brief reaction is about one.
_IN_A_REPLY, _REACTION_BYTES, _PLAINLY_IN_A_REPLY = 0.4, 40, 0.7
_TAKES_UP, _TAKING_UP_BYTES = 0.1, 70
# A machine's remark with so few terms, such as "Sounds rough.", gives nothing a subject.
_REMARK_TERMS = 2
# A word that is commoner than this, on the Zipf scale, names no subject.
_COMMON = 5.1
# From this chance up, the subject counts as found.
_FOUND = 0.5
_CLEAR = 0.3


def tie_subjects(links: Sequence[Link], of_passage: Mapping[Passage, Sequence[Candidate]]) -> None:
    """Newest first, so that a statement which gives another its subject is then held to being clear itself."""
    is_a_subject: set[Candidate] = set()
    found: dict[Candidate, float] = {}
    for own in sorted(by_later(links), key=lambda own: own[0][1].order, reverse=True):
        statement = own[0][1]
        # An answer has its question written into it, so it needs only what the question was about.
        others = [link for link in own if statement.form != "answer" or _led_to_the_question(link[0], statement)]
        corrected = statement.needed_for("subject")
        subjects = corrected or _subjects(statement, others, statement in is_a_subject)
        found[statement] = 1 if corrected else sum(chance for other, _, chance in others if other in subjects)
        for subject in subjects:
            statement.need(subject, "subject")
            is_a_subject.add(subject)
    for own_statements in of_passage.values():
        for statement in own_statements:
            if not statement.needed_for("subject") and _opens_with_a_pronoun(statement) and statement.passage.is_user:
                statement.need(own_statements[0], "subject")
            statement.unclear = _unclear(statement, found.get(statement, 0))


def is_a_remark(statement: Candidate) -> bool:
    claim = statement.claim
    return len(claim.terms) <= _REMARK_TERMS and not (claim.names or claim.numbers)


def telling_terms(statement: Candidate) -> set[str]:
    """The terms that could name a subject."""
    language = statement.language
    said = (word for word in words(statement.said) if word not in language.small_talk and not word[0].isdigit())
    return {term for word in said if zipf(word, language) <= _COMMON for term in terms_of_word(word)}


def has_a_name(statement: Candidate) -> bool:
    """A month or a weekday has a capital too, but names no subject."""
    names, calendar = statement.claim.names, _calendar_words(statement.language)
    said = words(statement.said) if names else ()
    return any(not calendar.fullmatch(word) for word in said if not names.isdisjoint(terms_of_word(word)))


@cache
def _calendar_words(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(f"{language.calendar.months} {language.calendar.weekdays}".split()))


def _subjects(statement: Candidate, links: Sequence[Link], is_a_subject: bool) -> list[Candidate]:
    if not (statement.alone or statement.claim.terms - statement.language.small_talk or statement.form == "answer"):
        return []  # A mere "OK." before the turn's real matter.
    if links and _takes_up(*links[0]):
        return [links[0][0]]
    ranked = sorted(((_as_subject(other, statement, chance), other) for other, _, chance in links), key=lambda p: -p[0])
    # A user who reacts to the assistant's advice is still talking about their own matter.
    referring = sum(link[2] for link in links[:3]) if statement.passage.is_user else sum(c for c, _ in ranked[:3])
    if not (ranked and ranked[0][0] and _depends(statement, referring, is_a_subject)):
        return []
    if statement.signals.dependent < _CLEAR and ranked[0][0] < links[0][2] / 3 and links[0][0].form == "question":
        return []  # It answers a question that names nothing, and is clear without it.
    return [subject for at, (chance, subject) in enumerate(ranked[:2]) if not at or chance >= _SECOND_SUBJECT]


def _takes_up(advice: Candidate, statement: Candidate, chance: float) -> bool:
    """A brief statement without a name, such as "We got a credit", that goes on from the assistant's last words."""
    in_turn = advice.passage.is_machine and statement.passage.is_user and advice.form == statement.form == "statement"
    if not (in_turn and statement.signals.standing < 0.5 and chance >= _TAKES_UP):
        return False
    brief = len(statement.said.encode()) <= _TAKING_UP_BYTES and not has_a_name(statement)
    return brief and not advice.claim.terms.isdisjoint(telling_terms(statement))


def _led_to_the_question(other: Candidate, answer: Candidate) -> bool:
    """A machine asks about the turn that it has just read."""
    asking = answer.supports[1]
    return other is not answer.question and (not asking.is_machine or other.passage.seq >= (asking.previous or 0))


def _has_a_pronoun(statement: Candidate) -> bool:
    return statement.passage.is_user and not statement.language.third_person.isdisjoint(words(statement.said))


def _opens_with_a_pronoun(statement: Candidate) -> bool:
    return statement.signals.dependent >= _CLEAR and statement.language.refers_back.match(statement.said) is not None


def _depends(statement: Candidate, referring: float, is_a_subject: bool) -> bool:
    dependent = statement.signals.dependent
    if statement.form == "answer":
        return dependent >= _DEPENDS_OF_A_USER or referring >= _SECOND_SUBJECT or _has_a_pronoun(statement)
    length = min(1, max(0, len(statement.said.encode()) - _SHORT_BYTES) / (_LONG_BYTES - _SHORT_BYTES))
    refers_back = statement.language.refers_back.match(statement.said) is not None
    eased = is_a_subject or (_has_a_pronoun(statement) and length < 1) or refers_back
    least = _DEPENDS_OF_A_MACHINE if statement.passage.is_machine else _DEPENDS
    least = (_DEPENDS_OF_A_USER if statement.passage.is_user else least) + _IF_LONG * length + _IF_EASED * eased
    return bool((referring * dependent) ** 0.5 >= least and (eased or dependent >= least - 0.05))


def _as_subject(subject: Candidate, statement: Candidate, chance: float) -> float:
    """The chance that the subject is the one which makes the statement clear."""
    if not subject.passage.is_machine or subject.passage.seq == statement.passage.seq:
        return chance if subject.form == "question" else chance * min(1, 0.3 + 2 * subject.signals.fact)
    if statement.position > 0 or statement.signals.standing >= 0.5:
        return 0
    if statement.signals.dependent < _CLEAR and not _names_something(subject):
        return 0
    if subject.form == "question" or subject.alone or subject.passage.is_tool:
        return chance
    if is_a_remark(subject):
        return 0
    reacts = len(statement.said.encode()) <= _REACTION_BYTES and statement.signals.dependent >= _PLAINLY_IN_A_REPLY
    reacts |= statement.language.refers_back.match(statement.said) is not None and bool(subject.claim.names)
    return chance * _IN_A_REPLY * (reacts or chance >= _PLAINLY_IN_A_REPLY)


def _names_something(statement: Candidate) -> bool:
    return len(telling_terms(statement)) >= 2 or bool(statement.claim.names)


def _unclear(statement: Candidate, found: float) -> float:
    """The chance that a reader cannot tell what the statement is about, even beside the subjects that it has."""
    own = statement.signals.dependent * max(0, 1 - found / _FOUND)
    if statement.form == "answer" or has_a_name(statement):
        return own / 2
    return max(own, *(subject.unclear for subject in statement.needed_for("subject")), 0)
