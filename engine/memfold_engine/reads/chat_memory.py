"""Reading the memory for one chat request."""

from collections.abc import Sequence, Set
from dataclasses import replace

from memfold_engine.compression.new_events import tie_new_events
from memfold_engine.compression.wishes import is_a_wish, wishes_among
from memfold_engine.engine import Engine
from memfold_engine.prompt import layout
from memfold_engine.prompt.layout import Ending, Offer
from memfold_engine.prompt.messages import memory_text, recalled_messages, tokens_of, with_memory
from memfold_engine.reads.context import LARGEST_CACHED_TOKENS, State, load_material
from memfold_engine.reads.recall import recalled
from memfold_engine.storage import events, tables
from memfold_engine.storage.statements import among
from memfold_engine.storage.users import User
from memfold_engine.text.caches import text_cache
from memfold_engine.values import Entry, seq_of
from memfold_schemas import limits
from memfold_schemas.content import Message
from memfold_schemas.notes import RECALL_TOKENS, RecallRequest

_RECALL_SHARE = 0.6
_CACHED_USERS = 256


class ChatMemory:
    """Packs the start at once. `start_tokens` then tells the caller how much room the turns and the ending have."""

    def __init__(
        self, engine: Engine, user: User | None, instructions: Sequence[Message], live: Set[str], room: int, free: int
    ) -> None:
        """`room` is the budget less the instructions. `free` is what the messages that must stay leave of it."""
        self._engine, self._user, self._instructions, self._count = engine, user, instructions, engine.tokenizer.count
        build = _cached_offer if room <= LARGEST_CACHED_TOKENS else _offer
        self._offer = build(engine, State.of(user), room) if user else Offer()
        joint = tokens_of(with_memory(instructions, "-"), self._count) - tokens_of(instructions, self._count) + 1
        self._start = layout.pack_start(self._offer, live, min(layout.start_tokens(room), free) - joint, self._count)
        self.start_tokens = tokens_of(self._opening(self._start), self._count) - tokens_of(instructions, self._count)
        self.reserved_tokens = min(layout.reserved_tokens(room, self.start_tokens), free - self.start_tokens)
        self.ending_tokens = layout.ending_tokens(room, self.start_tokens)
        self.least_ending_tokens = layout.ending_tokens(0, self.start_tokens)

    def around(
        self, query: str, shown: Set[str], budget: int, unanswered: Sequence[Entry] = (), is_repeat: bool = False
    ) -> tuple[list[Message], list[Message]]:
        """Return the messages before the earlier turns, and those before the new turn, which take at most `budget`.

        `shown` are the events that the request holds as turns. A query that `is_repeat` does not count for salience.
        """
        offer, usual = self._offer, min(budget, self.ending_tokens)
        ending = Ending(offer, self._start, shown, self._count)
        ending.add_essentials(unanswered, budget)
        if self._user and query.strip() and usual > 0:
            wanted = RecallRequest(
                query=query.strip()[: limits.QUERY_CHARACTERS],
                budget=min(RECALL_TOKENS, int(usual * _RECALL_SHARE)),
                dry_run=is_repeat,
            )
            ending.add_recalled(recalled(self._engine, self._user.owner, wanted, shown).entries, usual)
        ending.add((*offer.urgent, *offer.events, *offer.notes), usual)
        text, start = ending.finish(budget)
        return self._opening(start), recalled_messages(text)

    def _opening(self, start: Sequence[Entry]) -> list[Message]:
        return with_memory(self._instructions, memory_text(start, self._offer.wishes))


def _offer(engine: Engine, state: State, budget: int) -> Offer:
    material = load_material(engine, state.user, budget)
    tied = tie_new_events(material.notes, material.events, all_fit=False)
    # A tied entry is a copy that shares its note with the stored entry.
    stored = {id(entry.note): entry for entry in material.notes}
    originals = [stored[id(entry.note)] for entry in tied.notes]
    with engine.database.read() as connection:
        pins = events.whole(connection, state.user_id, among(connection, tables.events.c.seq, material.pinned))
    pinned_wishes = {event.seq for event in pins if is_a_wish(event)}

    def is_wished(entry: Entry) -> bool:
        return seq_of(entry.key) in pinned_wishes if entry.note.pinned else entry.note.part == "standing"

    words = wishes_among(tied.rules)
    rules = [_rule(entry, words[entry.key]) for entry in tied.events if entry.key in words and not entry.note.pinned]
    successors = [entry for entry in tied.events if entry.note.sources[-1] in material.replacing]
    wishes = {*rules, *filter(is_wished, (*originals, *tied.notes, *tied.events))}
    return Offer(originals, tied.notes, tied.events, [*rules, *successors, *tied.urgent], wishes)


def _rule(event: Entry, words: str) -> Entry:
    return replace(event, note=event.note.model_copy(update={"text": words, "kind": "extract"}), tokens=0)


_cached_offer = text_cache(_CACHED_USERS)(_offer)
