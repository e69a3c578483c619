"""Ranking what the index found: words and meaning together, read in the light of the conversation."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from memfold_engine.compression.updates import Remark, announces_a_change, updates
from memfold_engine.prompt.rendering import heading
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.words import terms, terms_of_word, words
from memfold_engine.values import Entry, Vector, is_machine, seq_of

# Scores are in standard deviations among the hits.
_FROM_TURN_BEFORE, _FROM_TURN_AFTER = 0.5, 0.15
_NAMED_SPEAKER = 1.5
_UPDATES_AMONG, _SHORT_UPDATES_AMONG = 20, 100
_ONE_THOUGHT = 100


def rank(query: str, vector: Vector, entries: Sequence[Entry]) -> list[Entry]:
    """Best first; of equals, the newest."""
    if not entries:
        return []
    entries = sorted(entries, key=lambda entry: (entry.note.time, entry.key), reverse=True)
    own = _standard(lexical(query, entries)) + _standard(_semantic(vector, entries))
    scores = own + _from_neighbours(entries, own) + _NAMED_SPEAKER * _named(query, entries)
    ranked = [entries[at] for at in np.argsort(-scores, kind="stable")]
    return _with_updates(claim_of(query).terms, ranked)


def lexical(query: str, entries: Sequence[Entry]) -> Vector:
    """BM25 among these entries. They are a biased sample, so a word's rarity in the language counts too."""
    language = language_of(query)
    rarity = {term: max(0.3, 7 - zipf(word, language)) for word in words(query) for term in terms_of_word(word)}
    texts = [claim_of(e.note.text).terms | claim_of(heading(e.note.time)).terms for e in entries]
    spread = Counter(term for text in texts for term in rarity.keys() & text)
    weights = {term: math.sqrt(rarity[term]) * math.log(1 + (len(texts) + 0.5) / n) for term, n in spread.items()}
    usual = max(1.0, sum(map(len, texts)) / len(texts))
    sums = [math.fsum(weights[t] for t in weights.keys() & text) / (0.75 + 0.25 * len(text) / usual) for text in texts]
    return np.array(sums, dtype=np.float32)


def _semantic(vector: Vector, entries: Sequence[Entry]) -> Vector:
    """An entry that has no vector yet counts as average."""
    known = {at: float(e.vector @ vector) for at, e in enumerate(entries) if e.vector.size and vector.size}
    average = sum(known.values()) / max(1, len(known))
    return np.array([known.get(at, average) for at in range(len(entries))], dtype=np.float32)


def _standard(scores: Vector) -> Vector:
    # The floor keeps noise from being blown up, as when the embedder cannot read the script.
    scaled: Vector = (scores - scores.mean()) / max(float(scores.std()), 0.05)
    return scaled


def _from_neighbours(entries: Sequence[Entry], own: Vector) -> Vector:
    """An answer often shares no word with the query, while the turn that asked for it does."""
    best: dict[tuple[str | None, int], tuple[float, str | None]] = {}
    for entry, score in sorted(zip(entries, own, strict=True), key=lambda pair: pair[1]):
        best[entry.conversation, seq_of(entry.key)] = max(0.0, float(score)), entry.note.speaker

    def lent(entry: Entry, step: int) -> float:
        score, speaker = best.get((entry.conversation, seq_of(entry.key) + step), (0.0, None))
        return score if speaker != entry.note.speaker else 0.0

    scores = [_FROM_TURN_BEFORE * lent(entry, -1) + _FROM_TURN_AFTER * lent(entry, 1) for entry in entries]
    return np.array(scores, dtype=np.float32)


def _named(query: str, entries: Sequence[Entry]) -> Vector:
    """People mostly speak of themselves, so a query about a speaker, or about "me", is answered by that speaker."""
    asked, said, language = set(terms(query)), set(words(query)), language_of(query)
    about_the_user = not language.first_person.isdisjoint(said) and language.second_person.isdisjoint(said)

    def is_named(entry: Entry) -> bool:
        speaker = entry.note.speaker
        by_a_machine = entry.passage.is_machine if entry.passage else is_machine(speaker)
        name = claim_of(speaker).terms if speaker else claim_of(entry.note.text.partition(" ")[0]).terms
        return not asked.isdisjoint(name) or (about_the_user and not by_a_machine)

    return np.array([is_named(entry) for entry in entries], dtype=np.float32)


def _with_updates(asked: frozenset[str], ranked: list[Entry]) -> list[Entry]:
    """What changed one of the best hits may itself be a poor match, so short entries are looked at further down."""
    further = [entry for entry in ranked[_UPDATES_AMONG:_SHORT_UPDATES_AMONG] if len(entry.note.text) < _ONE_THOUGHT]
    by_time = sorted(ranked[:_UPDATES_AMONG] + further, key=lambda entry: (entry.note.time, entry.key))
    statements = [
        Remark(note.text, claim_of(note.text), note.speaker, note.sources[-1], vector, len(note.text) < _ONE_THOUGHT)
        for note, vector in ((entry.note, entry.vector) for entry in by_time)
    ]
    # Only the latest change of each, so that a row of look-alikes cannot crowd out the next match.
    for old_at, new_at in dict(updates(statements)).items():
        old, new = ranked.index(by_time[old_at]), ranked.index(by_time[new_at])
        if new > old:
            leads = _answers_instead(asked, statements[old_at], statements[new_at])
            ranked.insert(old + (not leads), ranked.pop(new))
    return ranked


def _answers_instead(asked: frozenset[str], old: Remark, new: Remark) -> bool:
    """A change goes first if it has all that the query matched, or says that it is one and the query names no value."""
    lacking = asked & old.claim.terms - new.claim.terms
    return not lacking or (announces_a_change(new.text) and lacking.isdisjoint(old.claim.names | old.claim.numbers))
