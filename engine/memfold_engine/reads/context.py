"""Reading a user's context."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa
from pydantic_core import to_json

from memfold_engine.compression.new_events import may_ask_to_forget, tie_new_events
from memfold_engine.compression.notes import whole_entry, without_replaced
from memfold_engine.engine import Engine
from memfold_engine.prompt.context import pack_context
from memfold_engine.prompt.rendering import in_order, render
from memfold_engine.storage import events, notes, replacements, users, versions
from memfold_engine.storage.users import Owner, User
from memfold_engine.text.caches import text_cache
from memfold_engine.values import Entry, Passage, verbatim
from memfold_schemas.notes import Context, Omitted

_CACHED_USERS = 256
LARGEST_CACHED_TOKENS = 32_000
# How many events back a pinned answer's question is looked for, as other conversations may come between.
_ASKED_WITHIN = 10
_EMPTY = Context(text="", tokens=0, version=None, notes=[])


@dataclass(frozen=True)
class State:
    """The cache key for what is made from a context's material. Two states are equal when that is the same."""

    user_id: int
    revision: int
    last_seq: int
    user: User = field(compare=False)

    @classmethod
    def of(cls, user: User) -> "State":
        return cls(user.id, user.revision, user.last_seq, user)


class _Built(NamedTuple):
    context: Context
    entries: list[Entry]
    """One for each of the context's notes."""
    last_seq: int = 0
    can_grow: bool = False
    """Everything fitted, and no event since the version may ask to forget."""


def read_context(engine: Engine, owner: Owner, budget: int | None = None) -> Context:
    """Return the user's context. It costs one indexed read if the user has not changed since it was cached."""
    return _read(engine, owner, budget).context


def read_context_json(engine: Engine, owner: Owner, budget: int | None = None) -> bytes:
    """Return the same context as JSON. Each note is spelt once, however many contexts it goes into."""
    built = _read(engine, owner, budget)
    context, entries = built.context, built.entries
    for entry in entries:
        entry.json = entry.json or to_json(entry.note)
    # Quotes inside a string are escaped, so only the field itself can match.
    start, _, end = to_json(context.model_copy(update={"notes": []})).partition(b'"notes":[]')
    return b'%b"notes":[%b]%b' % (start, b",".join([entry.json for entry in entries]), end)


def _read(engine: Engine, owner: Owner, budget: int | None) -> _Built:
    with engine.database.read_keeping() as connection:
        user = users.find(connection, owner)
        if user is None:
            return _Built(_EMPTY, [])
        if budget is None:
            budget = engine.thresholds.for_target(user.target_tokens).max_tokens
        if budget > LARGEST_CACHED_TOKENS:
            return _build(engine, user, budget)
        kept = _last_built(engine, user.id, user.revision, budget)
        built = kept[0] if kept else None
        if not (built and built.last_seq == user.last_seq):
            built = (built and _grown(engine, user, built, budget)) or _build(engine, user, budget)
            kept[:] = [built]
        return built


@text_cache(_CACHED_USERS)
def _last_built(_engine: Engine, _user_id: int, _revision: int, _budget: int) -> list[_Built]:
    """A place for one context. Within a revision, only new events make the next one differ from it."""
    return []


def _grown(engine: Engine, user: User, built: _Built, budget: int) -> _Built | None:
    """The earlier context with the events since at its end, or None if they call for more than that."""
    if not built.can_grow or built.last_seq > user.last_seq or user.version_tokens + user.new_tokens > budget:
        return None
    with engine.database.read() as connection:
        new, _ = events.after(connection, user, built.last_seq)
        if any(event.pinned or event.replaced_by or may_ask_to_forget(event) for event, _ in new):
            return None
        last = built.entries[-1]
        first, *added = in_order([last, *(_entry(engine, connection, user, *pair) for pair in new)])
    text = built.context.text + render([first, *added]).removeprefix(render([first]))
    if first is not last or (tokens := engine.tokenizer.count(text)) > budget:
        return None
    changes = {"text": text, "tokens": tokens, "notes": built.context.notes + [entry.note for entry in added]}
    return _Built(built.context.model_copy(update=changes), built.entries + added, user.last_seq, can_grow=True)


class _Noted(NamedTuple):
    entries: list[Entry]
    replacing: set[str]
    """The ids of the events that replaced what the version held, directly or through others."""
    pinned: dict[int, str]
    """The pins when this was read. Until the next revision, only a new event can add one."""


def _version_notes(engine: Engine, user_id: int, version: int | None, _revision: int) -> _Noted:
    """Load a version's notes. They have their own cache, because each new event changes the context but not them."""
    with engine.database.read() as connection:
        stored = versions.get(connection, user_id, version)
        loaded = notes.load(connection, user_id, stored.notes).values() if stored else ()
        replaced, pinned = replacements.of_user(connection, user_id), events.pinned(connection, user_id)
    replacing: set[str] = set()
    found = {source for entry in loaded for source in entry.note.sources} if replaced else set()
    while found := {new for old in found for new in replaced.get(old, ())} - replacing:
        replacing |= found
    return _Noted(without_replaced(loaded, replaced), replacing, pinned)


@text_cache(_CACHED_USERS)
def _recent_entries(_engine: Engine, _user_id: int, _revision: int) -> dict[int, Entry]:
    """By key, the entries made so far of the events since the version. Within a revision, no event changes."""
    return {}


def _entry(engine: Engine, connection: sa.Connection, user: User, event: Passage, tokens: int) -> Entry:
    if not event.pinned:
        known = _recent_entries(engine, user.id, user.revision)
        if (entry := known.get(event.key)) is None:
            entry = verbatim(event, tokens)
            entry.note = entry.note.model_copy(update={"part": "recent"})
            if user.new_tokens <= LARGEST_CACHED_TOKENS:
                known[event.key] = entry
        return entry
    earlier = events.whole(connection, user.id, events.between(event.seq - _ASKED_WITHIN, event.seq - 1))
    return whole_entry(event, next((one for one in reversed(earlier) if one.conversation == event.conversation), None))


class Material(NamedTuple):
    """What a context is made from."""

    notes: list[Entry]
    """The version's notes, most important first."""
    events: list[Entry]
    """The events since the version, newest first."""
    replacing: set[str]
    pinned: dict[int, str]
    hidden: int
    """How many of the events since are echoes or were replaced."""


def load_material(engine: Engine, user: User, budget: int) -> Material:
    # An event that would not fit a small budget may still correct a note, set a rule or ask to forget.
    reach = max(budget, engine.thresholds.for_target(user.target_tokens).max_tokens)
    load = _cached_version_notes if user.version_tokens <= LARGEST_CACHED_TOKENS else _version_notes
    noted, replacing, pinned = load(engine, user.id, user.version, user.revision)
    with engine.database.read() as connection:
        new, echoes = events.since_version(connection, user, reach) if user.new_events else ([], 0)
        if len(new) < user.new_events or any(event.pinned for event, _ in new):
            pinned = events.pinned(connection, user.id)
        new.sort(key=lambda pair: pair[0].order, reverse=True)
        said = [_entry(engine, connection, user, event, tokens) for event, tokens in new if not event.replaced_by]
    return Material(noted, said, replacing, pinned, echoes + len(new) - len(said))


def _build(engine: Engine, user: User, budget: int) -> _Built:
    count = engine.tokenizer.count
    noted, new, replacing, pinned, hidden = load_material(engine, user, budget)
    all_fit = user.version_tokens + user.new_tokens <= budget
    noted, said, urgent, _ = tie_new_events(noted, new, all_fit)
    shown = in_order([*noted, *said]) if all_fit else []
    # The new events' headings are not in `new_tokens`, so only the text shows whether everything does fit.
    text = render(shown)
    tokens = count(text)
    whole = all_fit and tokens <= budget
    if not whole:
        # An event that replaced a note takes its room from the version's share.
        successors = [entry for entry in said if entry.note.sources[-1] in replacing]
        prompt = pack_context([*successors, *noted], said, urgent, budget, count)
        text, tokens = prompt.finish()
        shown = in_order(prompt.entries)
    kept = set(shown)
    # A note also cites the events that repeat one of its sentences. Its last part names the event that it holds.
    in_full = {entry.parts[-1].events[0] for entry in kept if entry.note.kind == "verbatim"} if pinned else ()
    # If the version's budget was too small for any note, its events count as omitted too.
    waiting = user.new_events if user.version_tokens else user.events
    # Echoes, replaced events and forgotten ones are left out at any budget.
    waiting -= hidden + len(new) - len(said)
    omitted = Omitted(
        notes=len(noted) - len(kept.intersection(noted)),
        events=max(0, waiting - len(kept.intersection(said))),
        pinned=[event_id for _, event_id in sorted(pinned.items()) if event_id not in in_full],
    )
    listed = [entry.note for entry in shown]
    context = Context(text=text, tokens=tokens, version=user.version, notes=listed, omitted=omitted)
    can_grow = whole and bool(shown) and not any(entry.passage and may_ask_to_forget(entry.passage) for entry in new)
    return _Built(context, shown, user.last_seq, can_grow)


_cached_version_notes = text_cache(_CACHED_USERS)(_version_notes)
