"""Reading what lies in a recall's window: the notes, and for an empty query the events, newest first."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import sqlalchemy as sa

from memfold_engine.compression.notes import without_events, without_replaced
from memfold_engine.embedding.passages import cut
from memfold_engine.engine import Engine
from memfold_engine.prompt.packing import Prompt
from memfold_engine.recall.answers import marked_if_replaced
from memfold_engine.storage import notes, passages, replacements, versions, windows
from memfold_engine.storage.coverage import Coverage
from memfold_engine.storage.events import Window
from memfold_engine.text.sentences import sentences
from memfold_engine.values import Entry, Passage, verbatim
from memfold_schemas.notes import RecallRequest

# No text has more characters to a token than this, short of padding, so a longer event is not worth counting.
_MOST_CHARACTERS_PER_TOKEN = 20


def window_of(request: RecallRequest) -> Window:
    return Window(request.since, request.until, request.conversation, request.where)


def notes_within(connection: sa.Connection, user_id: int, numbers: Collection[int], window: Window) -> list[Entry]:
    """Of these notes, those in the window, less the words of events that were replaced or that `where` leaves out."""
    loaded = notes.load(connection, user_id, numbers, vectors=True).values()
    current = without_replaced(loaded, replacements.of_user(connection, user_id))
    found = [entry for entry in current if window.holds(entry.note.time, entry.conversation)]
    if not window.where:
        return found
    outside = windows.lacking_values(connection, user_id, {s for entry in found for s in entry.note.sources}, window)
    return [rest for entry in found if (rest := _without(entry, outside.intersection(entry.note.sources)))]


def _without(entry: Entry, outside: set[str]) -> Entry | None:
    if not outside:
        return entry
    # Cutting an outdated note could take away the remark that says so.
    rest = None if entry.note.replaced_by else without_events(entry, outside)
    return rest and replace(rest, vector=entry.vector)


def listed(engine: Engine, user: Coverage, request: RecallRequest, budget: int) -> Prompt:
    """Fill the budget from the newest on. It ends at the first that does not fit, so the list has no gaps."""
    prompt = Prompt(budget, engine.tokenizer.count)
    with engine.database.read() as connection:
        for forms in _newest_first(connection, user, request, budget):
            if len(prompt.entries) == request.top or not any(prompt.add_together([_by_date(form)]) for form in forms):
                break
        if request.clusters and request.scope != "notes":
            _add_vectors(connection, user, prompt.entries)
    return prompt


def _newest_first(
    connection: sa.Connection, user: Coverage, request: RecallRequest, budget: int
) -> Iterator[Iterable[Entry]]:
    """Yield the forms in which each note or event could be shown, longest first."""
    window = window_of(request)
    if request.scope == "notes":
        found = notes_within(connection, user.id, versions.current_notes(connection, user), window)
        yield from ([entry] for entry in sorted(found, key=lambda e: (e.note.time, e.key), reverse=True))
        return
    for event in windows.newest_first(connection, user.id, window):
        if request.scope == "events" or not event.replaced_by:
            yield (marked_if_replaced(verbatim(form), form) for form in _ever_shorter(event, budget))


def _ever_shorter(event: Passage, budget: int) -> Iterator[Passage]:
    """The event whole, its first passage, and its first sentence."""
    if len(event.text) <= budget * _MOST_CHARACTERS_PER_TOKEN:
        yield event
    first = cut(event)[0]
    yield first
    # A passage that is one of several is shown as an extract.
    yield from (replace(first, text=text, parts=first.parts + 1) for text in sentences(first.text)[:1])


def _by_date(entry: Entry) -> Entry:
    return replace(entry, note=entry.note.model_copy(update={"part": "body"}), tokens=0)


def _add_vectors(connection: sa.Connection, user: Coverage, entries: Sequence[Entry]) -> None:
    vectors = {p.key: p.vector for p in passages.by_key(connection, user.id, [entry.key for entry in entries])}
    for entry in entries:
        entry.vector = vectors.get(entry.key, entry.vector)
