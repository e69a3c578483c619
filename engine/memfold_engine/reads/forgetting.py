"""Finding what a user asked to forget. A run does not record it, so the requests and their facts are read again."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import sqlalchemy as sa

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned.weights import knows_model
from memfold_engine.compression.material import Material
from memfold_engine.engine import Engine
from memfold_engine.storage import history, identities, passages
from memfold_engine.text.caches import text_cache
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import normalise, terms
from memfold_engine.values import Passage

_SEARCHED_EVENTS, _SEARCHED_CHARACTERS, _MOST_REQUESTS = 20_000, 1000, 30
_TURNS_BEFORE, _TURNS_AFTER, _MOST_RELATED, _MOST_TERMS = 6, 2, 5, 12
_MOST_PASSAGES = 3

Forgotten = dict[str, dict[str, list[str]]]
"""By event id and then by the words of a statement, the ids of the events that asked to forget it."""


@text_cache(256)
def forgotten_through(engine: Engine, user_id: int, through: int, _erasures: int) -> Forgotten:
    with engine.database.read() as connection:
        texts = history.latest_short_texts(connection, user_id, through, _SEARCHED_EVENTS, _SEARCHED_CHARACTERS)
    seqs = [seq for seq in _around_requests(texts) if 0 < seq <= through]
    with engine.database.read() as connection:
        material = material_of(connection, first_passages(connection, user_id, seqs))
    return forgotten_among(material.statements)


def forgotten_among(statements: Iterable[Candidate]) -> Forgotten:
    found: Forgotten = defaultdict(dict)
    for one in statements:
        if one.withdrawn and not one.passage.replaced_by:
            asking = (o for o in one.needed_for("change") if o.withdrawn and not o.passage.replaced_by)
            found[one.passage.event][one.said] = list(dict.fromkeys(other.passage.event for other in asking))
    return dict(found)


def first_passages(connection: sa.Connection, user_id: int, seqs: Collection[int]) -> list[Passage]:
    spans = passages.keys_of_events(connection, user_id, seqs)
    return passages.by_key(connection, user_id, [key for span in spans for key in span[:_MOST_PASSAGES]])


def material_of(connection: sa.Connection, found: Iterable[Passage]) -> Material:
    ordered = sorted({passage.key: passage for passage in found}.values(), key=lambda passage: passage.order)
    model = identities.model(connection)
    known = bool(model and knows_model(model.probe))
    return Material(ordered, {passage.seq: passage for passage in ordered}, complete=False, known_model=known)


def _around_requests(texts: Mapping[int, str]) -> set[int]:
    """The seqs of the events that may ask to forget, of their neighbours, and of those that share their terms."""
    asks = any_language().forget
    requests = [seq for seq, text in texts.items() if asks.search(text)][:_MOST_REQUESTS]
    plain = {seq: normalise(text) for seq, text in texts.items()} if requests else {}
    seqs: set[int] = set()
    for request in requests:
        shared: dict[int, float] = defaultdict(float)
        for term in list(dict.fromkeys(terms(texts[request])))[:_MOST_TERMS]:
            holders = [seq for seq, text in plain.items() if seq < request and term in text]
            for seq in holders:
                shared[seq] += 1 / len(holders)
        related = heapq.nlargest(_MOST_RELATED, shared, key=shared.__getitem__)
        seqs.update(range(request - _TURNS_BEFORE, request + _TURNS_AFTER + 1), related, (seq + 1 for seq in related))
    return seqs
