"""How well each hit matches a query by itself, in words and in meaning. Both are on a scale that all queries share."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from memfold_engine.compression.analysis import terms_of
from memfold_engine.recall.query import Query
from memfold_engine.text.claims import claim_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.words import UNSPACED, terms_of_word, words
from memfold_engine.values import Entry, Vector

_FEWEST_TEXTS = 20
_BY_LENGTH = 0.25
_WHOLE_QUERY = 1.3


def by_words(query: Query, entries: Sequence[Entry]) -> Vector:
    """BM25 among these entries, as a share of what the query's terms could give together.

    The entries are a biased sample, so a term's rarity in the language counts too.
    """
    rarity = _rarity(query)
    texts = [_terms(entry) for entry in entries]
    shared = [rarity.keys() & text for text in texts]
    spread = Counter(term for found in shared for term in found)
    size = max(_FEWEST_TEXTS, len(texts)) + 0.5
    weights = {term: math.sqrt(rare) * math.log(1 + size / max(1, spread[term])) for term, rare in rarity.items()}
    # A long query says more than any one hit can match, so its terms add up as a vector's do.
    whole = _WHOLE_QUERY * math.hypot(*weights.values()) * len(weights) ** 0.25 or 1.0
    usual = max(1.0, sum(map(len, texts)) / len(texts))
    sums = np.array([math.fsum(weights[term] for term in found) for found in shared])
    lengths = np.array([len(text) for text in texts]) / usual
    return np.array(sums / whole / (1 - _BY_LENGTH + _BY_LENGTH * lengths), dtype=np.float32)


def _terms(entry: Entry) -> frozenset[str]:
    if not (passage := entry.passage):
        return claim_of(entry.note.text).terms
    return terms_of(passage) | passage.matched.terms if passage.matched.terms else terms_of(passage)


def _rarity(query: Query) -> dict[str, float]:
    """In a script without spaces, a "word" is a whole run of text, so each of its terms is looked up instead."""
    return {
        term: max(0.3, 7 - zipf(term if UNSPACED.match(word) else word, query.language))
        for word in words(query.text)
        for term in terms_of_word(word)
    }


def by_meaning(query: Query, entries: Sequence[Entry]) -> Vector:
    """The cosine, as far as the embedder can be trusted with it. An entry that has no vector yet counts as average."""
    vector, unrelated, trust = query.meaning
    known = {at: float(e.vector @ vector) for at, e in enumerate(entries) if e.vector.size and vector.size}
    average = sum(known.values()) / len(known) if known else unrelated
    cosines = np.array([known.get(at, average) for at in range(len(entries))], dtype=np.float32)
    return np.array(trust * (cosines - unrelated) / (1 - unrelated), dtype=np.float32)
