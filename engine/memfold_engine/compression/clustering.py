"""Grouping vectors with K-means or HDBSCAN. A label of -1 means that a vector belongs to no cluster."""

import warnings
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from memfold_engine.values import Vector, unit

Labels = NDArray[np.int64]
Method = Literal["auto", "kmeans", "hdbscan"]

NONE = -1
BELONGS = 0.3
"""A vector belongs to a cluster if its cosine to the cluster's centre is at least this."""
_COHESIVE = 0.22
_SAME_SUBJECT = 0.9
_CLEAR_SILHOUETTE = 0.25
_DIMENSIONS = 32
_SAMPLE = 1500
_TOKENS_PER_TOPIC = 200
_FEWEST_TRIED, _MOST = 8, 32


def most_clusters(points: int, budget: int) -> int:
    return min(points // 2, max(_FEWEST_TRIED, min(_MOST, budget // _TOKENS_PER_TOPIC)))


def cluster(vectors: Vector, method: Method, budget: int) -> Labels:
    """Fit on a sample of reduced vectors, then give every vector to the nearest centre that it is close to."""
    most = most_clusters(len(vectors), budget)
    if most < 2:
        return np.full(len(vectors), NONE)
    sample = vectors[np.sort(np.random.default_rng(0).permutation(len(vectors))[:_SAMPLE])]
    found = _hdbscan(_reduced(sample), most) if method == "hdbscan" else _best_kmeans(_reduced(sample), most)
    groups = _merged([sample[found == label] for label in np.unique(found) if label != NONE] or [sample])
    # Both methods find clusters in anything. A group whose members are not alike is not a topic.
    real = sorted((group for group in groups if _cohesion(group) >= _COHESIVE), key=len, reverse=True)[:most]
    return nearest(vectors, [unit(group.mean(axis=0)) for group in real])


def nearest(vectors: Vector, centres: list[Vector]) -> Labels:
    if not centres:
        return np.full(len(vectors), NONE)
    likeness = vectors @ np.stack(centres).T
    return np.where(likeness.max(axis=1) >= BELONGS, likeness.argmax(axis=1), NONE)


def kmeans(vectors: Vector, k: int, tries: int = 4) -> Labels:
    """At most `k` clusters, numbered in order of first appearance. With no more vectors than that, each is its own."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(vectors) <= k:
        return np.arange(len(vectors))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct vectors than clusters.
        found = KMeans(k, n_init=tries, random_state=0).fit_predict(vectors)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(found))}
    return np.array([numbers[label] for label in found])


def _best_kmeans(points: Vector, most: int) -> Labels:
    """Cluster with the K that has the best silhouette. If none is clear, as in most chat, K is `most`."""
    from sklearn.metrics import silhouette_score

    distances = np.clip(1 - points @ points.T, 0, 2)
    np.fill_diagonal(distances, 0)
    best, best_score = None, _CLEAR_SILHOUETTE
    for k in [*range(2, min(most, 10)), *range(10, most, 4), most]:
        found = kmeans(points, k, tries=4 if len(points) < 300 else 1)
        if found.max() > 0 and (score := silhouette_score(distances, found, metric="precomputed")) > best_score:
            best, best_score = found, score
    return found if best is None else best


def _hdbscan(points: Vector, most: int) -> Labels:
    import hdbscan

    smallest = max(3, len(points) // (4 * most))
    model = hdbscan.HDBSCAN(min_cluster_size=smallest, min_samples=2, core_dist_n_jobs=1)
    found = np.asarray(model.fit_predict(points.astype(np.float64)))
    found[found != NONE] = _coarsened(points[found != NONE], found[found != NONE])
    return found


def _coarsened(points: Vector, found: Labels) -> Labels:
    """Join the nearest clusters step by step, and return the step with the best clear silhouette.

    HDBSCAN makes a cluster of each dense patch, so it often splits one subject into several.
    """
    from sklearn.metrics import silhouette_score

    distances = np.clip(1 - points @ points.T, 0, 2)
    np.fill_diagonal(distances, 0)
    best, best_score = found, _CLEAR_SILHOUETTE
    while len(labels := np.unique(found)) > 1:
        if (score := silhouette_score(distances, found, metric="precomputed")) > best_score:
            best, best_score = found, score
        centres = unit(np.stack([points[found == label].mean(axis=0) for label in labels]))
        likeness = centres @ centres.T
        np.fill_diagonal(likeness, -2)
        first, second = np.unravel_index(likeness.argmax(), likeness.shape)
        found = np.where(found == labels[second], labels[first], found)
    return best


def _reduced(vectors: Vector) -> Vector:
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return unit(centred @ axes[:, -_DIMENSIONS:])


def _merged(groups: list[Vector]) -> list[Vector]:
    """Join two groups if their members are about as similar across the groups as within them."""
    while len(groups) > 1:
        means = np.stack([group.mean(axis=0) for group in groups])
        own = np.sqrt([max(_cohesion(group), _COHESIVE) for group in groups])
        likeness = np.triu(means @ means.T / np.outer(own, own), k=1)
        first, second = np.unravel_index(likeness.argmax(), likeness.shape)
        if likeness[first, second] < _SAME_SUBJECT:
            break
        groups[first] = np.concatenate([groups[first], groups.pop(second)])
    return groups


def _cohesion(group: Vector) -> float:
    """The mean cosine between two different members."""
    total, size = group.sum(axis=0), len(group)
    return float(total @ total - size) / (size * (size - 1)) if size > 1 else 0.0
