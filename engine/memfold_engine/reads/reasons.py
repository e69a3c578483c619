"""The reasons why each statement of an event is likely or unlikely to be kept."""

from memfold_engine.compression.learned.weights import knows_model
from memfold_engine.compression.material import Material
from memfold_engine.engine import Engine
from memfold_engine.storage import events, identities, passages, queries, users
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import NotFound
from memfold_schemas.notes import Reasons, Statement

_NEIGHBOURS = 3
_MOST_PASSAGES = 10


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
        stored = identities.model(connection)
        asked = queries.latest(connection, user.id)
    known = bool(stored and knows_model(stored.probe))
    near.sort(key=lambda passage: passage.order)
    material = Material(near, {passage.seq: passage for passage in near}, queries=asked, known_model=known)
    candidates = material.extracts
    own = (candidate for candidate in candidates if candidate.passage.event == event_id)
    return Reasons(statements=[Statement(text=candidate.said, reasons=candidate.reasons) for candidate in own])
