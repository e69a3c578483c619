"""A recall as K labelled groups: the memories that were retrieved, clustered and merged."""

from collections.abc import Sequence

import numpy as np

from memfold_engine.compression.clustering import kmeans
from memfold_engine.compression.labels import UNNAMED, label_groups
from memfold_engine.prompt.packing import trim
from memfold_engine.prompt.rendering import render
from memfold_engine.values import Count, Entry
from memfold_schemas.notes import Group, Recall


def grouped_recall(ranked: Sequence[Entry], clusters: int, budget: int, count: Count) -> Recall:
    """Groups come best first. Labels and repeated headings cost tokens, so the last memories may have to go."""
    members: dict[int, list[Entry]] = {}
    for entry, cluster in zip(ranked, _cluster(ranked, clusters), strict=True):
        members.setdefault(cluster, []).append(entry)
    speakers = {entry.note.speaker for entry in ranked if entry.note.speaker}
    labels = label_groups([[entry.note.text for entry in group] for group in members.values()], speakers, least=1)

    def groups(kept: Sequence[Entry]) -> list[Group]:
        staying = set(kept)
        remaining = ([entry for entry in group if entry in staying] for group in members.values())
        return [_group(label, group) for label, group in zip(labels, remaining, strict=True) if group]

    def write(kept: Sequence[Entry]) -> str:
        return "\n\n".join(f"[{group.label}]\n{group.text}" for group in groups(kept))

    # Each group's best memory goes last of all, so that a tight budget still gives every group.
    leaders = [group[0] for group in members.values()]
    kept, text, tokens = trim([*leaders, *(entry for entry in ranked if entry not in leaders)], budget, count, write)
    return Recall(text=text, tokens=tokens, notes=[e.note for e in ranked if e in kept], groups=groups(kept))


def _group(label: str | None, entries: Sequence[Entry]) -> Group:
    sources = dict.fromkeys(source for entry in entries for source in entry.note.sources)
    return Group(label=label or UNNAMED, text=render(entries), sources=list(sources))


def _cluster(entries: Sequence[Entry], clusters: int) -> list[int]:
    size = max((entry.vector.size for entry in entries), default=0)
    if not size:
        return [0] * len(entries)
    vectors = np.stack([entry.vector if entry.vector.size else np.zeros(size, np.float32) for entry in entries])
    return [int(label) for label in kmeans(vectors, clusters)]
