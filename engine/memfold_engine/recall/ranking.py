"""Ranking what the index found: words and meaning together, read in the light of the conversation and its dates."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from memfold_engine.recall import days
from memfold_engine.recall.matching import by_meaning, by_words
from memfold_engine.recall.query import Query
from memfold_engine.text.claims import claim_of
from memfold_engine.text.words import terms, words
from memfold_engine.values import Entry, Vector, is_machine, seq_of

# A match is the sum of a cosine and a share of the query's words, and these figures are on that scale.
_FROM_TURN_BEFORE, _FROM_TURN_AFTER = 0.75, 0.15
ON_THE_DAY = 0.3
_TOLD_SOON_AFTER = 0.5
_TOLD_WITHIN = timedelta(days=2)
# These are shares of a match.
_NAMED_SPEAKER = 0.5
_MACHINE = 0.75
_FURTHER_PASSAGE = 0.7
_ALIKE, _NEWEST = 0.7, 0.4
_MOST_ALIKE = 5
# These are scores.
_LEAST_SCORE, _CONVINCING = 0.1, 0.65
GUESSES = 3


def rank(query: Query, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that match, each with its score. The best is first; of equals, the newest."""
    if not entries:
        return []
    entries = sorted(entries, key=lambda entry: (entry.note.time, entry.key), reverse=True)
    own = np.maximum(0, by_words(query, entries) + by_meaning(query, entries))
    matches = (own + _from_neighbours(entries, own)) * _by_speaker(query, entries)
    if query.days:
        matches += ON_THE_DAY * np.array([_on_the_days(query, entry) for entry in entries], dtype=np.float32)
    matches = _one_passage_first(entries, matches)
    if query.is_about_the_present:
        matches = _newest_first(matches)
    ranked = [scored(entries[at], 1 - math.exp(-matches[at])) for at in np.argsort(-matches, kind="stable")]
    return _worth_showing(ranked)


def scored(entry: Entry, score: float) -> Entry:
    return entry.with_note(score=round(score, 3))


def are_guesses(ranked: Sequence[Entry]) -> bool:
    """Whether even the best hit is too weak to have been kept on its own merit."""
    return max((entry.note.score or 0.0 for entry in ranked), default=0.0) < _CONVINCING / 2


def _worth_showing(ranked: list[Entry]) -> list[Entry]:
    """The weaker the best hit is, the less likely the others are to help. A few guesses are kept all the same."""
    scores = [entry.note.score or 0.0 for entry in ranked]
    needed = max(_LEAST_SCORE, _CONVINCING - max(scores))
    return [entry for at, entry in enumerate(ranked) if scores[at] >= (_LEAST_SCORE if at < GUESSES else needed)]


def _from_neighbours(entries: Sequence[Entry], own: Vector) -> Vector:
    """An answer often shares no word with the query, while the turn that asked for it does."""
    usual = float(own.mean())
    turns = [(entry.conversation, seq_of(entry.key), entry.note.speaker) for entry in entries]
    best = {turns[at][:2]: at for at in np.argsort(own, kind="stable").tolist()}
    scores = np.zeros(len(entries), dtype=np.float32)
    for at, (conversation, seq, speaker) in enumerate(turns):
        for step, share in ((-1, _FROM_TURN_BEFORE), (1, _FROM_TURN_AFTER)):
            other = best.get((conversation, seq + step))
            if other is not None and turns[other][2] != speaker:
                scores[at] += share * max(0.0, own.item(other) - usual)
    return scores


def _by_speaker(query: Query, entries: Sequence[Entry]) -> Vector:
    """People mostly speak of themselves, so a query about a speaker, or about "me", is answered by that speaker."""
    asked, said, language = set(terms(query.text)), set(words(query.text)), query.language
    about_the_listener = not language.second_person.isdisjoint(said)
    about_the_user = not language.first_person.isdisjoint(said) and not about_the_listener

    def factor(speaker: str | None, called: str, by_a_machine: bool) -> float:
        name = claim_of(called).terms
        # One character of a name in a script without spaces is found in many other words.
        is_named = any(len(term) > 1 or len(name) == 1 for term in asked & name) if speaker or len(name) == 1 else False
        if is_named or (about_the_user and not by_a_machine):
            return 1 + _NAMED_SPEAKER
        return _MACHINE if by_a_machine and not about_the_listener else 1.0

    voices = list(map(_voice, entries))
    factors = {voice: factor(*voice) for voice in set(voices)}
    return np.array([factors[voice] for voice in voices], dtype=np.float32)


def _voice(entry: Entry) -> tuple[str | None, str, bool]:
    """The speaker, the name that the entry goes by, and whether a machine said it."""
    speaker = entry.note.speaker
    by_a_machine = entry.passage.is_machine if entry.passage else is_machine(speaker)
    return speaker, speaker or entry.note.text.partition(" ")[0], by_a_machine


def _on_the_days(query: Query, entry: Entry) -> float:
    """People often tell of a day a little later, and then they may say which day they mean."""
    if query.names_the_day(entry.note.time):
        return 1.0
    day = entry.note.time.date()
    if not any(timedelta(0) < day - span.last <= max(_TOLD_WITHIN, span.last - span.first) for span in query.days):
        return 0.0
    told = days.spans(days.mentions(entry.note.text, query.language), day, days.Span(query.days[-1].first, day))
    if any(span.first <= own.first and own.last <= span.last for own in told for span in query.days):
        return 1.0
    return _TOLD_SOON_AFTER * any(timedelta(0) < day - span.last <= _TOLD_WITHIN for span in query.days)


def _one_passage_first(entries: Sequence[Entry], matches: Vector) -> Vector:
    """The passages of a long reply are all on its subject, so each further one adds less than another turn would."""
    taken: Counter[str] = Counter()
    lowered = matches.copy()
    for at in np.argsort(-matches, kind="stable"):
        if (passage := entries[at].passage) and passage.parts > 1:
            lowered[at] *= _FURTHER_PASSAGE ** min(2, taken[passage.event])
            taken[passage.event] += 1
    return lowered


def _newest_first(matches: Vector) -> Vector:
    """Of the hits that match about as well as the best, the newer are raised. `matches` is in order, newest first."""
    best = np.argsort(-matches, kind="stable")[:_MOST_ALIKE]
    alike = np.sort(best[matches[best] >= _ALIKE * matches.max()])
    raised = matches.copy()
    raised[alike] *= 1 + _NEWEST * np.linspace(0, 1, len(alike))[::-1] ** 2
    return raised
