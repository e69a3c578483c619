"""Deleting the index's points for what SQL has erased. This works while the embedder is down."""

import logging

from memfold_engine.engine import Engine
from memfold_engine.runtime.logs import log
from memfold_engine.storage import notes, passages, users
from memfold_engine.storage.index import Shelf
from memfold_schemas.errors import MemfoldError

_INDEXER_PATIENCE_SECONDS = 10


def purge_index(engine: Engine, user_id: int) -> None:
    """Delete a user's erased points after the erasure has committed. If this fails, the indexer does it later."""
    # A step of the indexer that began before the erasure may still write erased points, so it finishes first.
    if engine.index_writer.acquire(timeout=_INDEXER_PATIENCE_SECONDS):
        engine.index_writer.release()
    try:
        if engine.index.identity() is not None and not drop_erased_points(engine, user_id):
            # An earlier attempt may have stopped between deleting and scrubbing.
            engine.index.scrub()
    except MemfoldError as error:
        log("purge_left_to_indexer", logging.WARNING, error, user_id=user_id)


def drop_erased_points(engine: Engine, user_id: int) -> bool:
    """Delete the points that SQL no longer has, and return True if there were any.

    The points of notes that an erasure has cut are deleted too, because they still stand for the erased words.
    """
    shelves = Shelf(user_id, "passages"), Shelf(user_id, "notes")
    # The index is read first, so a point that is added meanwhile is not taken for an erased one.
    held = [engine.index.numbers(shelf) for shelf in shelves]
    with engine.database.read() as connection:
        user = users.get(connection, user_id)
        alive = passages.all_keys(connection, user_id, user.last_seq if user else 0), notes.whole(connection, user_id)
    erased = [numbers - kept for numbers, kept in zip(held, alive, strict=True)]
    for shelf, numbers in zip(shelves, erased, strict=True):
        engine.index.delete(shelf, numbers)
    if any(erased):
        engine.index.scrub()
    return any(erased)
