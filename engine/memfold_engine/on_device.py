"""Merging N retrieved memories into K, as texts or as input embeddings. Neither needs a store or a server."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from numbers import Integral
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memfold_engine.compression.clustering import kmeans
from memfold_engine.compression.folding import fold
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics
from memfold_engine.models.embedder import load_embedder
from memfold_engine.models.tokenizer import load_tokenizer
from memfold_engine.prompt.rendering import heading
from memfold_engine.settings import load_settings
from memfold_engine.text import sentences
from memfold_engine.values import Count, Passage, centre, passage_key, seq_of, unit
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import storable

Array = TypeVar("Array")
"""A numpy array or a torch tensor."""
Mask = TypeVar("Mask")
Embed = Callable[[list[str]], ArrayLike]

# Texts come with no dates, so only their order tells which is newer.
_ONE_MOMENT = datetime(2000, 1, 1, tzinfo=UTC)


def merge_texts(
    texts: Iterable[str], k: int, *, budget: int | None = None, embed: Embed | None = None, count: Count | None = None
) -> list[str]:
    """At most `k` texts, each holding those of one subject on lines of their own, in the order given.

    With no more than `k` texts, they come back unchanged. Otherwise a repeated text is kept once, and nothing else is
    dropped or reworded unless the result would exceed `budget` tokens. `embed` and `count` replace the configured
    embedding model and tokenizer.
    """
    _check_whole("k", k, least=1)
    if budget is not None:
        _check_whole("budget", budget, least=0)
    given = _checked_texts(texts)
    pieces: list[list[Passage]] = []
    if len(given) > k:
        given = _without_repeats(given)
    groups = [[at] for at in range(len(given))]
    if len(given) > k:
        pieces = _embedded(given, embed)
        groups = _groups(np.stack([centre([piece.vector for piece in own]) for own in pieces]), k)
    merged = ["\n".join(given[at] for at in group) for group in groups]
    if budget is None:
        return merged
    count = count or load_tokenizer(load_settings().tokenizer).count
    if sum(count(storable(text)) for text in merged) <= budget:
        return merged
    return _condensed(pieces or _embedded(given, embed), groups, budget, count) if budget else []


@overload
def merge_embeddings(memories: Array, k: int, mask: None = None) -> Array: ...
@overload
def merge_embeddings(memories: Array, k: int, mask: Mask) -> tuple[Array, Mask]: ...
def merge_embeddings(memories: Any, k: int, mask: Any = None) -> Any:
    """`[N, tokens, dim]` to `[k, tokens, dim]`: K-means on each memory's mean, then the average of each cluster.

    The result has the type, dtype and device of `memories`, which come back unchanged if N is at most `k`. `mask` is
    `[N, tokens]`, 1 for a token and 0 for padding. With one, padding counts towards no mean, and the result is a
    pair: the merged memories and their mask.
    """
    _check_whole("k", k, least=1)
    values, real = _checked_embeddings(memories, mask)
    if len(values) <= k:
        return memories if mask is None else (memories, mask)
    filled = real.any(axis=1)
    values, real = values[filled], real[filled]
    means = values.sum(axis=1, dtype=np.float64) / real.sum(axis=1, keepdims=True)
    # Scaled, so that neither huge nor tiny values are lost when K-means squares them.
    groups = _groups((means / (np.abs(means).max(initial=0) or 1)).astype(np.float32), k)
    merged = np.zeros((len(groups), *values.shape[1:]), dtype=values.dtype)
    members = np.zeros(merged.shape[:2], dtype=np.int64)
    for at, group in enumerate(groups):
        members[at] = real[group].sum(axis=0)
        merged[at] = values[group].sum(axis=0, dtype=np.float64) / np.maximum(members[at], 1)[:, None]
    return _like(memories, merged) if mask is None else (_like(memories, merged), _like(mask, members > 0))


def _groups(vectors: NDArray[np.float32], k: int) -> list[list[int]]:
    """Positions by cluster, in order of first appearance. There are `k` even if fewer vectors than that differ."""
    labels = kmeans(vectors, k)
    groups: list[list[int]] = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    while len(groups) < min(k, len(vectors)):
        groups.append([max(groups, key=len).pop()])
    return sorted(groups)


def _check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InvalidInput(f"{name}: must be a whole number, {least} or more")


def _checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise InvalidInput("texts: must be a list of strings")
    given = list(texts)
    for at, text in enumerate(given):
        if not isinstance(text, str):
            raise InvalidInput(f"texts[{at}]: must be a string")
    return given


def _without_repeats(texts: Sequence[str]) -> list[str]:
    """The last telling stays, because it may undo what was said between the two.

    Only the first letter's case is ignored: 5 mW is not 5 MW. A paraphrase stays, since no check of one is certain.
    """
    kept: dict[str, str] = {}
    for text in reversed(texts):
        if wording := " ".join(text.split()):
            kept.setdefault(wording[0].lower() + wording[1:].rstrip(".!。！"), text)
    return list(reversed(kept.values()))


def _embedded(texts: Sequence[str], embed: Embed | None) -> list[list[Passage]]:
    """Each text's passages, so that the end of a long text counts too. No text is a reply to the one before it."""
    cut = [sentences.passages(storable(text)) for text in texts]
    pieces = [
        [
            Passage(passage_key(at + 1, part), str(at), text, _ONE_MOMENT, conversation=str(at), parts=len(own))
            for part, text in enumerate(own)
        ]
        for at, own in enumerate(cut)
    ]
    flat = [piece for own in pieces for piece in own]
    embed = embed or load_embedder(load_settings()).embed
    vectors = np.asarray(_to_numpy(embed([piece.text for piece in flat])), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(flat) or not vectors.size or not np.isfinite(vectors).all():
        raise InvalidInput("embed: must return one vector of finite numbers for each text")
    for piece, vector in zip(flat, unit(vectors), strict=True):
        piece.vector = vector
    return pieces


def _condensed(pieces: list[list[Passage]], groups: list[list[int]], budget: int, count: Count) -> list[str]:
    """A run's own selection, with each group as a topic, so that none is starved of the budget."""
    topics = Topics(
        {piece.key: number for number, group in enumerate(groups, 1) for at in group for piece in pieces[at]},
        {number: str(number) for number in range(1, len(groups) + 1)},
    )
    # Selection pays for a date heading, which the result does not have.
    room = budget + count(heading(_ONE_MOMENT) + "\n")
    entries = fold(Material([piece for own in pieces for piece in own]), topics, room, count).entries
    while True:
        lines: dict[int, list[str]] = {number: [] for number in topics.labels}
        for entry in sorted(entries, key=lambda entry: entry.key):
            lines[topics.of_passage[passage_key(seq_of(entry.key))]].append(entry.note.text)
        merged = ["\n".join(own) for own in lines.values() if own]
        if sum(map(count, merged)) <= budget:
            return merged
        entries.pop()


def _checked_embeddings(memories: Any, mask: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The values with zeros for padding, and which tokens are real."""
    if not (isinstance(memories, np.ndarray) or _is_tensor(memories)):
        raise InvalidInput("memories: must be one numpy array or torch tensor; pad and stack a list of them")
    values = _to_numpy(memories)
    if values.ndim != 3 or (len(values) and not values.size):
        raise InvalidInput(f"memories: must have the shape [N, tokens, dim], not {list(values.shape)}")
    if "float" not in values.dtype.name:
        raise InvalidInput(f"memories: must hold floating-point embeddings, not {values.dtype.name}")
    real = np.ones(values.shape[:2], dtype=bool) if mask is None else _to_numpy(mask)
    if real.shape != values.shape[:2] or not np.isin(real, (0, 1)).all():
        raise InvalidInput(f"mask: must have the shape {list(values.shape[:2])}, with 1 for a token and 0 for padding")
    real = real.astype(bool)
    values = np.where(real[..., None], values, np.zeros((), values.dtype))
    if (broken := np.flatnonzero(~np.isfinite(values).all(axis=(1, 2)))).size:
        raise InvalidInput(f"memories[{broken[0]}]: holds NaN or infinity")
    return values, real


def _is_tensor(array: object) -> bool:
    return hasattr(array, "new_tensor")


def _to_numpy(array: Any) -> NDArray[Any]:
    if _is_tensor(array):
        array = array.detach().cpu()
        # numpy has no bfloat16.
        array = (array.float() if array.is_floating_point() and array.element_size() < 4 else array).numpy()
    return np.asarray(array)


def _like(model: Any, values: NDArray[Any]) -> Any:
    return model.new_tensor(values) if _is_tensor(model) else values.astype(np.asarray(model).dtype, copy=False)
