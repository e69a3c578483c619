"""How likely each candidate is to matter later. Its worth is this salience times what its terms tell.

No other module changes a salience. `weigh` judges each candidate alone. Once repeats and changes are known,
`weigh_together` judges it among the others.

Every number here is a factor, and 1 is neutral. docs/quality.md says how they were chosen.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from memfold_engine.compression.answers import last_question
from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.subjects import is_a_remark
from memfold_engine.compression.term_weights import rarity_in_history, term_weights
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import terms_of_word, words
from memfold_engine.values import Passage, Vector, centre

_ANSWERS_A_QUESTION, _IS_ELABORATED, _WAS_CORRECTED = 1.4, 1.3, 2.5
_FROM_A_MACHINE = 0.2
_NEWEST = 1.1
_OUTDATED = 0.6
# What a learned signal adds when it is certain.
_STANDING, _CHANGE, _SITUATION, _ACCEPTED = 2, 1, 0.5, 20
# How strongly the chance of being a fact counts. Much of what a user types to an assistant is a request, and no fact.
_FACT, _FACT_OF_A_USER = 0.3, 0.8
# What a statement loses if a reader surely cannot tell what it is about.
_UNCLEAR, _UNCLEAR_OF_A_USER = 0.3, 0.8
# How much less like any topic than the usual passage one must be to stand out, and what each further step brings.
_STANDS_OUT, _UNUSUAL = 0.3, 15


def weigh(
    candidates: Sequence[Candidate],
    passages: Sequence[Passage],
    preceding: Mapping[int, Passage],
    queries: Sequence[Vector],
) -> None:
    """Set each candidate's `weights` and `salience`. `passages` are oldest first."""
    in_history = rarity_in_history(passages)
    following = {passage.previous: passage for passage in passages if passage.part == 0}
    for at, candidate in enumerate(candidates):
        passage = candidate.passage
        before = _by_another(preceding.get(passage.previous or 0), passage)
        candidate.weights = term_weights(
            candidate, in_history, before, _by_another(following.get(passage.seq), passage)
        )
        elaborated = any(after.needs.get(candidate) == "subject" for after in candidates[at + 1 : at + 2])
        corrected = any(other.needs.get(candidate) == "subject" for other in candidate.needed_for("change"))
        answering = not passage.is_machine and (candidate.form == "answer" or (before and last_question(before)))
        factors = {
            "answers a question": _ANSWERS_A_QUESTION if answering else 1,
            "is elaborated": _IS_ELABORATED if elaborated else 1,
            "was worth correcting": _WAS_CORRECTED if corrected else 1,
            "was asked about": _by_queries(candidate.vector, queries),
        }
        factors = _by_wording(candidate) | _by_signals(candidate) | _by_source(passage) | factors
        candidate.reasons = {name: round(factor, 2) for name, factor in factors.items() if abs(factor - 1) >= 0.05}
        candidate.salience = math.prod(candidate.reasons.values()) * _by_recency(passage, passages[0], passages[-1])


def weigh_together(candidates: Sequence[Candidate], passages: Sequence[Passage], topic_of: Mapping[int, int]) -> None:
    """Give each weighed candidate its final salience, now that repeats and changes are known."""
    for candidate in candidates:
        candidate.salience = max(telling.salience for telling in (candidate, *candidate.absorbed))
        if any(other.question is candidate for other in candidate.needed_for("subject")):
            candidate.salience = 0  # The answer has this question written into it.
    _favour_the_unusual(candidates, passages, topic_of)
    for old in candidates:
        for new in old.replaced_by:
            new.salience = max(new.salience, old.salience)
        old.salience *= _OUTDATED if old.replaced_by else 1


def _by_signals(candidate: Candidate) -> dict[str, float]:
    signals = candidate.signals
    if candidate.passage.is_machine:
        idle = is_a_remark(candidate) and not (candidate.accepted or candidate.passage.is_tool)
        return {"was accepted": 1 + _ACCEPTED * candidate.accepted, "only a remark": 0 if idle else 1}
    strength = _FACT_OF_A_USER if candidate.passage.is_user else _FACT
    return {
        "states a fact": math.pow((0.1 + signals.fact) / 0.6, strength),
        "is a lasting wish": 1 + _STANDING * signals.standing * candidate.to_the_assistant,
        "tells of a change": 1 + _CHANGE * signals.change,
        "tells of home, work or health": 1 + _SITUATION * candidate.situation,
        "has no clear subject": 1 - (_UNCLEAR_OF_A_USER if candidate.passage.is_user else _UNCLEAR) * candidate.unclear,
    }


def _favour_the_unusual(
    candidates: Sequence[Candidate], passages: Sequence[Passage], topic_of: Mapping[int, int]
) -> None:
    """One remark on health among a thousand on football is all that the memory has on its subject."""
    members: dict[int, list[Vector]] = defaultdict(list)
    for passage in passages:
        if passage.key in topic_of or 2 * len(topic_of) < len(passages):
            members[topic_of.get(passage.key, 0)].append(passage.vector)
    if not (members and candidates):
        return
    centres = np.stack([centre(vectors) for vectors in members.values()])
    closeness = (np.stack([candidate.vector for candidate in candidates]) @ centres.T).max(axis=1)
    for candidate, gap in zip(candidates, np.median(closeness) - closeness, strict=True):
        if gap > _STANDS_OUT and candidate.passage.key not in topic_of and _is_a_fact(candidate):
            candidate.salience *= 1 + _UNUSUAL * (float(gap) - _STANDS_OUT)


def _is_a_fact(candidate: Candidate) -> bool:
    """Small talk is unlike any topic too."""
    if candidate.form not in ("statement", "answer") or candidate.passage.is_machine:
        return False
    said, language = words(candidate.said), candidate.language
    if candidate.form == "answer":
        return any(terms_of_word(word) for word in said if word not in language.small_talk)
    fewest = 2 if language.first_person.isdisjoint(said) else 1
    return (
        len(candidate.claim.terms) >= fewest
        and language.small_talk.isdisjoint(said)
        and language.second_person.isdisjoint(said)
    )


def _by_another(neighbour: Passage | None, passage: Passage) -> Passage | None:
    return neighbour if neighbour and neighbour.speaker != passage.speaker else None


def _by_wording(candidate: Candidate) -> dict[str, float]:
    text, form, language = candidate.said, candidate.form, candidate.language
    said = set(words(text))
    own = form == "answer" or not language.first_person.isdisjoint(said)
    theirs = form != "answer" and not language.second_person.isdisjoint(said)
    stated = form != "question" and not theirs and not candidate.passage.is_machine
    factors = {
        "a question": (form == "question", 0.4),
        "code or a table": (form == "block", 0.5),
        "an aside": (text.startswith(("[", "(")), 0.75),
        "about the speaker": (own, 1.25),
        "about what is theirs": (not said.isdisjoint(language.own_possessives), 1.2),
        "about the listener": (theirs, 0.6),
        "a lasting fact": (own and language.lasting.search(text), 1.25),
        "has a number": (own and candidate.claim.numbers, 1.8),
        "happened": (language.happened.search(text), 1.5),
        "hypothetical": (language.hypothetical.search(text), 0.75),
        "says when": (language.relative_time.search(text), 1.4),
        "vital": (stated and any_language().vital.search(text), 8.0 if own else 3.0),
    }
    return {name: factor for name, (holds, factor) in factors.items() if holds}


def _by_source(passage: Passage) -> dict[str, float]:
    """The app's `importance` of 0, 0.5 and 1 gives a quarter, one and four times."""
    return {
        "importance": 1 if passage.importance is None else math.pow(16, passage.importance - 0.5),
        "from a machine": _FROM_A_MACHINE if passage.is_machine else 1,
        "pinned": 10 if passage.pinned else 1,
    }


def _by_recency(passage: Passage, oldest: Passage, newest: Passage) -> float:
    span = newest.time - oldest.time
    return 1 + (_NEWEST - 1) * ((passage.time - oldest.time) / span if span else 0)


def _by_queries(vector: Vector, queries: Sequence[Vector]) -> float:
    closest = float(np.max(np.asarray(queries) @ vector)) if queries else 0.0
    return 1 + 3 * max(0.0, closest - 0.3)
