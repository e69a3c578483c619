"""Signals: what kind of statement a sentence is, judged by its wording and by its passage's vector."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memfold_engine.compression.learned.features import features_of
from memfold_engine.compression.learned.weights import Linear, Scorer, chance, shipped
from memfold_engine.text.caches import text_cache
from memfold_engine.text.language import Language
from memfold_engine.values import NO_VECTOR, Passage, Vector

# This bounds the arrays that a long history needs.
_AT_ONCE = 256


class Signals(NamedTuple):
    """Each is a chance from 0 to 1."""

    fact: float = 0.5
    """It states something that could be asked about later."""
    standing: float = 0.0
    """It is a rule for the assistant, or a lasting preference or constraint."""
    dependent: float = 0.0
    """It cannot be understood alone."""
    change: float = 0.0
    """It corrects, updates or takes back something."""
    forgetting: float = 0.0
    """It asks for something to be forgotten."""
    frame: float = 0.0
    """It says that other statements are fiction, quoted, conditional or secret."""
    assent: float = 0.0
    """It accepts what the assistant proposed."""
    proposal: float = 0.0
    """It names what the assistant recommends or has found."""


def vector_share(text: str, passage: Passage) -> float:
    """How far a passage's vector speaks for one of its statements."""
    return min(1.0, len(text) / len(passage.text) / passage.parts)


def read_signals(texts: Sequence[str], passage: Passage, language: Language, known_model: bool) -> list[Signals]:
    """`texts` are statements of the passage. `known_model` says that the weights can read the passage's vector."""
    return list(signals_of([(text, passage, language) for text in texts], known_model))


def signals_of(said: Sequence[tuple[str, Passage, Language]], known_model: bool) -> Iterator[Signals]:
    """The signals of statements of any passages, in their order."""
    for start in range(0, len(said), _AT_ONCE):
        chances = read_chances(said[start : start + _AT_ONCE], shipped().signals, known_model)
        yield from map(Signals._make, chances.tolist())


def read_chances(said: Sequence[tuple[str, Passage, Language]], scorer: Scorer, known_model: bool) -> Vector:
    """A row of the scorer's chances for each statement."""
    if not said:
        return NO_VECTOR
    features = [_features(text, language) for text, _, language in said]
    logits = _by_wording(features, scorer.words_only)
    if known_model and (seen := [at for at, (_, passage, _) in enumerate(said) if passage.vector.size]):
        shares = np.array([[vector_share(*said[at][:2])] for at in seen], dtype=np.float32)
        of_vectors = np.array([said[at][1].vector for at in seen]) @ scorer.with_vector.of_vector
        by_vector = _by_wording([features[at] for at in seen], scorer.with_vector) + shares**0.5 * of_vectors
        logits[seen] = blend(logits[seen], by_vector, shares)
    return chance(logits)


def blend(words_only: Vector, with_vector: Vector, shares: Vector) -> Vector:
    """A remark at the end of a long message is judged by its own words, since the vector is about the rest."""
    blended: Vector = words_only + shares * (with_vector - words_only)
    return blended


@text_cache(20_000)
def _features(text: str, language: Language) -> NDArray[np.int32]:
    """These are kept because each recall and each context reads many of the same statements again."""
    return np.array(features_of(text, language), dtype=np.int32)


def _by_wording(features: Sequence[NDArray[np.int32]], model: Linear) -> Vector:
    sizes = np.array([len(own) for own in features])
    sums = np.add.reduceat(model.of_features.take(np.concatenate(features), axis=0), np.cumsum(sizes) - sizes)
    logits: Vector = sums / np.sqrt(sizes, dtype=np.float32)[:, None] + model.bias
    return logits
