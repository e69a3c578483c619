"""Reading a context."""

from functools import _lru_cache_wrapper, lru_cache, partial

from memfold_engine.recall.context import pack_context
from memfold_engine.recall.rendering import notes_in_order
from memfold_engine.storage import events, notes, users, versions
from memfold_engine.storage.users import Owner
from memfold_engine.values import verbatim
from memfold_engine.wiring import Engine
from memfold_schemas.notes import Context, Omitted

_CACHED_CONTEXTS = 256
_LARGEST_CACHED_BUDGET = 32_000
_EMPTY = Context(text="", tokens=0, version=None, notes=[])


def read_context(engine: Engine, owner: Owner, budget: int | None = None) -> Context:
    """One indexed read, unless the user has changed since this process last built their context."""
    with engine.database.read() as connection:
        user = users.find(connection, owner)
    if user is None:
        return _EMPTY
    if budget is None:
        budget = engine.thresholds.for_target(user.target_tokens).max_tokens
    if budget > _LARGEST_CACHED_BUDGET:
        return _build(engine, user.id, user.revision, budget)
    return _cache(engine)(user.id, user.revision, budget)


def clear_contexts(engine: Engine) -> None:
    _cache(engine).cache_clear()


def _cache(engine: Engine) -> "_lru_cache_wrapper[Context]":
    return engine.once("contexts", lambda: lru_cache(_CACHED_CONTEXTS)(partial(_build, engine)))


def _build(engine: Engine, user_id: int, _revision: int, budget: int) -> Context:
    with engine.database.read() as connection:
        user = users.get(connection, user_id)
        if user is None:
            return _EMPTY
        noted = list(notes.load(connection, user.id, versions.current_notes(connection, user)).values())
        new, echoes = events.since_version(connection, user, budget) if user.new_events else ([], 0)
        pinned = events.pinned(connection, user.id)
    said = [verbatim(event, tokens) for event, tokens in sorted(new, key=lambda pair: pair[0].order, reverse=True)]
    prompt = pack_context(noted, said, budget, engine.tokenizer.count)
    text, tokens = prompt.finish()
    kept = set(prompt.entries)
    in_full = {source for entry in kept if entry.note.kind == "verbatim" for source in entry.note.sources}
    omitted = Omitted(
        notes=len(noted) - len(kept.intersection(noted)),
        events=max(0, user.new_events - echoes - len(kept.intersection(said))),
        pinned=[event_id for _, event_id in sorted(pinned.items()) if event_id not in in_full],
    )
    return Context(
        text=text, tokens=tokens, version=user.version, notes=notes_in_order(prompt.entries), omitted=omitted
    )
