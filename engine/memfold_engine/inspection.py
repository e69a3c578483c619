"""What the inspector shows beyond the plain reads: where topics lie, and why a statement counts for what it does."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from memfold_engine.compression.material import Material, prepare
from memfold_engine.compression.topics import Topics
from memfold_engine.storage import events, passages, queries, users
from memfold_engine.storage.users import Owner
from memfold_engine.values import Entry, centre
from memfold_engine.wiring import Engine
from memfold_schemas import limits
from memfold_schemas.errors import NotFound
from memfold_schemas.notes import Reasons, Statement
from memfold_schemas.versions import Topic

_NEIGHBOURS = 3
_MOST_PASSAGES = 10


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


def read_reasons(engine: Engine, owner: Owner, event_id: str) -> Reasons:
    """Weighs the event again among its neighbours, as a run would."""
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        found = events.whole(connection, user.id, events.has_id(event_id)) if user else []
        if not (user and (found or events.by_id(connection, user, [event_id]))):
            raise NotFound("This user has no event with that id.")
        seq = found[0].seq if found else 0
        spans = passages.keys_of_events(connection, user.id, range(max(1, seq - _NEIGHBOURS), seq + _NEIGHBOURS + 1))
        near = passages.by_key(connection, user.id, [key for span in spans for key in span[:_MOST_PASSAGES]])
        asked = queries.latest(connection, user.id)
    near.sort(key=lambda passage: passage.order)
    material = Material(near, {passage.seq: passage for passage in near}, queries=asked)
    candidates = prepare(material, Topics(), limits.BUDGET_TOKENS, engine.tokenizer.count)
    own = (candidate for candidate in candidates if candidate.passage.event == event_id)
    return Reasons(statements=[Statement(text=candidate.said, reasons=candidate.reasons) for candidate in own])
