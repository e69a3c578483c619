"""A version's topics, each with a place on the inspector's map."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from memfold_engine.values import Entry, centre
from memfold_schemas.versions import Topic


def topics_of(entries: Iterable[Entry]) -> list[Topic]:
    """Largest first, placed on the two axes along which their centres differ most."""
    members: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.note.topic_id and entry.note.topic:
            members[entry.note.topic_id, entry.note.topic].append(entry)
    vectors = {topic: [e.vector for e in own if e.vector.size] for topic, own in members.items()}
    centres = {topic: centre(own) for topic, own in vectors.items() if own}
    places = {}
    if len(centres) > 1:
        matrix = np.stack(list(centres.values()))
        axes = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)[0][:, :2]
        places = dict(zip(centres, (axes / np.abs(axes).max()).round(3).tolist(), strict=True))
    found = []
    for (number, label), own in members.items():
        x, y = places.get((number, label), (0, 0))
        found.append(Topic(id=number, label=label, note_count=len(own), tokens=sum(e.tokens for e in own), x=x, y=y))
    return sorted(found, key=lambda topic: -topic.note_count)
