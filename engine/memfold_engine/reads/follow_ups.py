"""Reading what a recall's best hits may need, which the query itself need not match."""

import logging
from collections.abc import Sequence

from memfold_engine.embedding.passages import cut
from memfold_engine.engine import Engine
from memfold_engine.runtime.logs import log
from memfold_engine.storage import events, passages
from memfold_engine.storage.coverage import Coverage
from memfold_engine.storage.events import Window
from memfold_engine.storage.index import Shelf
from memfold_engine.text.words import terms
from memfold_engine.values import Passage, passage_key
from memfold_schemas.errors import Unavailable

_WITH_NEIGHBOURS, _TURNS_AROUND = 3, 2
_FOLLOWED, _LATER_HITS = 2, 6
_LONGEST_CHAIN = 10


def follow_ups(
    engine: Engine, user: Coverage, window: Window, hits: Sequence[Passage], known: set[int], indexed: bool
) -> list[Passage]:
    """The turns around the best hits, the later passages most like them, and the events that replaced any hit.

    `hits` are best first. `known` has the keys of the passages that have been read already.
    """
    steps = range(-_TURNS_AROUND, _TURNS_AROUND + 1)
    keys = {passage_key(hit.seq + step) for hit in hits[:_WITH_NEIGHBOURS] for step in steps}
    for hit in [hit for hit in hits if not hit.is_machine][:_FOLLOWED] if indexed else ():
        keys.update(_later_like(engine, user, window, hit))
    with engine.database.read() as connection:
        found = passages.by_key(connection, user.id, keys - known, metadata=True)
        replaced = [*hits, *found]
        for _ in range(_LONGEST_CHAIN):
            if not (ids := {event for passage in replaced for event in passage.replaced_by}):
                break
            named = events.whole(connection, user.id, events.has_id_in(connection, ids), metadata=True)
            replaced = [cut(event)[0] for event in named]
            found += replaced
    wanted = {p.key: p for p in reversed(found) if p.key not in known and window.admits(p)}
    return list(wanted.values())


def _later_like(engine: Engine, user: Coverage, window: Window, hit: Passage) -> list[int]:
    if not hit.vector.size:
        return []
    later = window._replace(since=hit.time)
    try:
        found = engine.index.search(Shelf(user.id, "passages"), hit.vector, terms(hit.text), later, _LATER_HITS)
    except Unavailable as error:
        log("recall_without_index", logging.WARNING, error)
        return []
    return [*found.dense, *found.sparse]
