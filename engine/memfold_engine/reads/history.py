"""Reading a user's events together with what the memory made of each."""

from dataclasses import dataclass

from memfold_engine.compression.new_events import tie_new_events
from memfold_engine.engine import Engine
from memfold_engine.reads.context import State, load_material, read_context
from memfold_engine.reads.events import read_page
from memfold_engine.reads.forgetting import Forgotten, forgotten_through
from memfold_engine.reads.marks import marks, notes_by_source
from memfold_engine.storage import notes, users, versions
from memfold_engine.storage.history import Stored
from memfold_engine.storage.users import Owner, User
from memfold_engine.text.caches import text_cache
from memfold_engine.values import Entry
from memfold_schemas.history import EventState, HistoryEntry, HistoryPage, HistoryQuery


@dataclass
class Fates:
    """What decides the state of each of a user's events."""

    engine: Engine
    user: User
    citing: dict[str, list[Entry]]
    """The current version's notes, by source."""
    in_prompt: set[str]
    pins_left_out: set[str]
    withheld: set[int]
    """The keys of the notes and new events that a request since the version has asked to forget."""
    withheld_events: set[str]

    @property
    def forgotten(self) -> Forgotten:
        return forgotten_through(self.engine, self.user.id, self.user.folded_seq, self.user.erasures)

    def state(self, stored: Stored) -> EventState:
        event = stored.event.id
        if stored.replaced_by:
            return "replaced"
        if stored.set_aside:
            return "set_aside"
        if stored.echo:
            return "echo"
        if event in self.withheld_events:
            return "forgotten"
        if event in self.citing:
            return "in_version"
        if stored.seq <= self.user.folded_seq:
            return "forgotten" if event in self.forgotten else "recall_only"
        if event in self.in_prompt:
            return "new"
        return "new_not_fitting" if stored.seq <= self.user.embedded_seq else "unprocessed"


def read_history(engine: Engine, owner: Owner, query: HistoryQuery) -> HistoryPage:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        found, following = read_page(connection, user, query)
        if query.version:
            user, version = versions.require(connection, user, query.version)
            asked = notes_by_source(notes.load(connection, user.id, version.notes).values())
    if user is None:
        return HistoryPage(entries=[], next=None, version=None)
    fates = read_fates(engine, user)
    citing = asked if query.version else fates.citing
    entries = [
        HistoryEntry(
            event=one.event,
            state=fates.state(one),
            replaced_by=list(one.replaced_by),
            marks=marks(one.event.id, one.event.text, citing.get(one.event.id, ())),
            summarised=any(entry.note.kind == "summary" for entry in citing.get(one.event.id, ())),
            pin_left_out=one.event.id in fates.pins_left_out,
        )
        for one in found
    ]
    return HistoryPage(entries=entries, next=following, version=query.version or user.version)


def read_fates(engine: Engine, user: User) -> Fates:
    context = read_context(engine, user.owner)
    with engine.database.read() as connection:
        citing = notes_by_source(notes.load(connection, user.id, versions.current_notes(connection, user)).values())
    in_prompt = {source for note in context.notes for source in note.sources}
    return Fates(engine, user, citing, in_prompt, set(context.omitted.pinned), *_withheld(engine, State.of(user)))


@text_cache(256)
def _withheld(engine: Engine, state: State) -> tuple[set[int], set[str]]:
    """Return the keys of what a context leaves out as forgotten, and the events that it then holds nothing of."""
    user = state.user
    budget = engine.thresholds.for_target(user.target_tokens).max_tokens
    material = load_material(engine, user, budget)
    tied = tie_new_events(material.notes, material.events, all_fit=user.version_tokens + user.new_tokens <= budget)
    staying = {entry.note for entry in (*tied.notes, *tied.events)}
    gone = [entry for entry in (*material.notes, *material.events) if entry.note not in staying]
    cited = {source for note in staying for source in note.sources}
    return {entry.key for entry in gone}, {source for entry in gone for source in entry.note.sources} - cited
