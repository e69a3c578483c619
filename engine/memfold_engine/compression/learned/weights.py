"""The file of learned weights, and the two kinds of model in it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from memfold_engine.values import Vector

FILE = Path(__file__).with_name("weights.npz")
# Quantising an embedding model keeps its vectors this alike. Another model of the same size falls far below.
_SAME_MODEL = 0.95


class Linear(NamedTuple):
    """Scores a statement. Each column belongs to one signal, or to one area of life."""

    of_features: Vector
    of_vector: Vector
    bias: Vector


class Scorer(NamedTuple):
    with_vector: Linear
    """For a passage that has a vector of the embedding model that the weights were trained with."""
    words_only: Linear


class Network(NamedTuple):
    """Scores a pair of statements, through one hidden layer."""

    first: Vector
    first_bias: Vector
    second: Vector
    second_bias: Vector

    def chances(self, rows: Vector) -> Vector:
        return chance(np.maximum(rows @ self.first + self.first_bias, 0) @ self.second + self.second_bias)


class Weights(NamedTuple):
    signals: Scorer
    situations: Scorer
    near: Network
    far: Network
    probe: Vector
    """What the embedding model that the weights were trained with makes of a fixed sentence."""

    @classmethod
    def of(cls, arrays: Mapping[str, Vector]) -> Self:
        def fields(model: str, names: tuple[str, ...]) -> list[Vector]:
            # Features are looked up by row, which is many times as fast if each row lies together in memory.
            return [arrays[f"{model}.{name}"].astype(np.float32, order="C") for name in names]

        signals, situations = (
            Scorer(*(Linear(*fields(f"{scorer}.{model}", Linear._fields)) for model in Scorer._fields))
            for scorer in ("signals", "situations")
        )
        near, far = (Network(*fields(model, Network._fields)) for model in ("near", "far"))
        return cls(signals, situations, near, far, arrays["probe"].astype(np.float32))


@cache
def shipped() -> Weights:
    with np.load(FILE) as arrays:
        return Weights.of(arrays)


def knows_model(probe: Vector) -> bool:
    """Whether the weights were trained on the vectors of the embedding model that gave this probe."""
    known = shipped().probe
    return known.shape == probe.shape and float(known @ probe) > _SAME_MODEL


def chance(logits: Vector) -> Vector:
    chances: Vector = 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
    return chances
