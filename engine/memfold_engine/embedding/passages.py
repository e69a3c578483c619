"""Cutting events into passages and embedding each once. Runs and the index both read the result from SQL."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memfold_engine.embedding import failing_events
from memfold_engine.engine import Engine
from memfold_engine.models.embedder import TextRefused
from memfold_engine.runtime import metrics
from memfold_engine.storage import events, identities, passages, users
from memfold_engine.storage.columns import now
from memfold_engine.text import sentences
from memfold_engine.values import Passage, Vector, passage_key

_STEP_EVENTS = 400
_STEP_TOKENS = 20_000


def cut(event: Passage) -> list[Passage]:
    pieces = sentences.passages(event.text)
    return [
        replace(event, key=passage_key(event.seq, part), text=piece, parts=len(pieces))
        for part, piece in enumerate(pieces)
    ]


def embed(engine: Engine, pieces: Sequence[Passage]) -> None:
    if pieces:
        for piece, vector in zip(pieces, engine.embedder.embed([piece.text for piece in pieces]), strict=True):
            piece.vector = vector


def embed_notes(engine: Engine, texts: Sequence[str]) -> list[Vector]:
    """A vector for each text. One that the endpoint refuses, while it takes a harmless text, gets all zeros."""
    try:
        return list(engine.embedder.embed(texts)) if texts else []
    except TextRefused:
        harmless = engine.probe_model().probe
    if middle := len(texts) // 2:
        return embed_notes(engine, texts[:middle]) + embed_notes(engine, texts[middle:])
    return [np.zeros_like(harmless)]


def embed_through(engine: Engine, user_id: int, through: int, seconds: float) -> bool:
    """Embed the user's events up to seq `through`, or wait while another thread or process does.

    Return False if the time runs out first.
    """
    deadline = time.monotonic() + seconds
    while (reached := embed_step(engine, user_id, through)) is None or reached < through:
        if time.monotonic() > deadline:
            return False
        if reached is None:
            time.sleep(0.02)
    return True


def embed_step(engine: Engine, user_id: int, through: int) -> int | None:
    """Embed the next few events and return the seq reached. Return None if another holds the embedding lease."""
    with engine.database.read() as connection:
        user = users.get(connection, user_id)
    if user is None or user.embedded_seq >= through:
        return through
    if not _take_over(engine, user):
        return None
    try:
        with engine.renewing(lambda connection: users.extend_embedding(connection, user, engine.lease)):
            return _embed_slice(engine, user, through)
    except BaseException:
        with engine.database.write() as connection:
            users.abandon_embedding(connection, user)
        raise


def _embed_slice(engine: Engine, user: users.User, through: int) -> int:
    before, after = engine.current_model(), user.embedded_seq
    with engine.database.read() as connection:
        engine.check_model(connection, before)
        end = events.slice_end(connection, user.id, after, through, _STEP_EVENTS, _STEP_TOKENS)
    careful = user.embedding_attempts + 1 >= failing_events.FIRST_CAREFUL_ATTEMPT
    with metrics.STAGE.labels("embed").time():
        pieces = (_one_by_one if careful else _together)(engine, user.id, after, end)
    model = engine.current_model()
    with engine.database.write() as connection:
        identities.adopt_model(connection, before)
        engine.check_model(connection, model)
        if users.advance_embedding(connection, user, end):
            alive = set(events.existing(connection, user.id, after, end))
            passages.store(connection, user.id, [piece for piece in pieces if piece.seq in alive])
    return end


def _together(engine: Engine, user_id: int, after: int, end: int) -> list[Passage]:
    with engine.database.read() as connection:
        found = events.whole(connection, user_id, events.between(after, end), ~events.IS_SET_ASIDE)
    pieces = [piece for event in found for piece in cut(event)]
    embed(engine, pieces)
    return pieces


def _one_by_one(engine: Engine, user_id: int, after: int, end: int) -> list[Passage]:
    made: dict[int, list[Passage]] = {}

    def trial(event: Passage) -> None:
        pieces = cut(event)
        embed(engine, pieces)
        made[event.seq] = pieces

    failing = set(failing_events.screen(engine, user_id, after, end, trial))
    return [piece for seq, pieces in made.items() if seq not in failing for piece in pieces]


def _take_over(engine: Engine, user: users.User) -> bool:
    if user.embedding_until and user.embedding_until > now():
        return False
    with engine.database.write() as connection:
        return users.begin_embedding(connection, user, engine.lease)
