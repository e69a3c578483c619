"""Ranking what the index found: words and meaning together, read in the light of the conversation."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from memfold_engine.compression.updates import Statement, updates
from memfold_engine.recall.rendering import heading
from memfold_engine.text.claims import claim_of
from memfold_engine.text.language import language_of, zipf
from memfold_engine.text.words import terms, terms_of_word, words
from memfold_engine.values import Entry, Vector, seq_of

P = dict(lex=1.0, dense=1.0, nxt=0.3, prv=0.15, speaker=1.0, b=0.5, z=0.5, q=0.5)
_UPDATES_AMONG = 20


def rank(query: str, vector: Vector, entries: Sequence[Entry]) -> list[Entry]:
    """Best first."""
    if not entries:
        return []
    own = P["lex"] * _standard(lexical(query, entries)) + P["dense"] * _standard(_semantic(vector, entries))
    scores = own + _from_neighbours(entries, own) + P["speaker"] * _named(query, entries)
    ranked = [entries[at] for at in np.argsort(-scores, kind="stable")]
    return _updates_first(ranked[:_UPDATES_AMONG]) + ranked[_UPDATES_AMONG:]


def lexical(query: str, entries: Sequence[Entry]) -> Vector:
    """BM25 among these entries. They are a biased sample of the history, so a word's rarity in the language counts too."""
    language = language_of(query)
    rarity = {term: max(0.3, 7 - zipf(word, language)) for word in words(query) for term in terms_of_word(word)}
    texts = [claim_of(e.note.text).terms | claim_of(heading(e.note.time)).terms for e in entries]
    spread = Counter(term for text in texts for term in rarity.keys() & text)
    weights = {term: rarity[term] ** P["z"] * math.log(1 + (len(texts) + 0.5) / n) for term, n in spread.items()}
    usual = max(1.0, sum(map(len, texts)) / len(texts))
    sums = [
        sum(weights[t] for t in sorted(weights.keys() & text)) / (1 - P["b"] / 2 + P["b"] / 2 * len(text) / usual)
        for text in texts
    ]
    return np.array(sums, dtype=np.float32)


def _semantic(vector: Vector, entries: Sequence[Entry]) -> Vector:
    """An entry that has no vector yet counts as average."""
    known = {at: float(e.vector @ vector) for at, e in enumerate(entries) if e.vector.size and vector.size}
    average = sum(known.values()) / max(1, len(known))
    return np.array([known.get(at, average) for at in range(len(entries))], dtype=np.float32)


def _standard(scores: Vector) -> Vector:
    scaled: Vector = (scores - scores.mean()) / (scores.std() + 1e-6)
    return scaled


def _from_neighbours(entries: Sequence[Entry], own: Vector) -> Vector:
    """An answer often shares no word with the query, while the turn that asked for it does."""
    best: dict[tuple[str | None, int], float] = {}
    for entry, score in zip(entries, own, strict=True):
        place = entry.conversation, seq_of(entry.key)
        best[place] = max(best.get(place, 0.0), float(score))
    lent = [
        P["nxt"] * best.get((e.conversation, seq_of(e.key) - 1), 0)
        + P["prv"] * best.get((e.conversation, seq_of(e.key) + 1), 0)
        for e in entries
    ]
    return np.array(lent, dtype=np.float32)


def _named(query: str, entries: Sequence[Entry]) -> Vector:
    """People mostly speak of themselves, so a query that names a speaker is mostly answered by that speaker."""
    asked = set(terms(query))
    return np.array([not asked.isdisjoint(claim_of(e.note.speaker or "").terms) for e in entries], dtype=np.float32)


def _updates_first(ranked: list[Entry]) -> list[Entry]:
    by_time = sorted(ranked, key=lambda entry: (entry.note.time, entry.key))
    statements = [
        Statement(e.note.text, claim_of(e.note.text), e.note.speaker, e.note.sources[-1], e.vector) for e in by_time
    ]
    for old_at, new_at in updates(statements):
        old, new = ranked.index(by_time[old_at]), ranked.index(by_time[new_at])
        if new > old:
            ranked.insert(old, ranked.pop(new))
    return ranked
