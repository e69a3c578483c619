"""What the current version did with each statement of an event, and why.

The version's own notes decide whether a statement is kept. Only the reason for leaving one out is worked out again.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import extracts
from memfold_engine.embedding.passages import cut
from memfold_engine.engine import Engine
from memfold_engine.reads import weighing
from memfold_engine.reads.events import require_event
from memfold_engine.reads.history import Fates, read_fates
from memfold_engine.reads.marks import held, is_written_from, without_question
from memfold_engine.reads.weighing import MOST_PASSAGES, Weighed
from memfold_engine.storage import events, summaries, versions
from memfold_engine.storage.history import Stored
from memfold_engine.storage.users import Owner
from memfold_engine.text.alignment import Wording
from memfold_engine.text.claims import claim_of
from memfold_engine.values import Entry, Summary
from memfold_schemas.history import EventState, Reasons, Statement, Verdict
from memfold_schemas.versions import Version

# A note holds or tells a statement if it has more than this share of its words.
_MOST_WORDS = 0.5
# The version had no room for a statement that it left out, so the estimate is at least this many of its budgets.
_LEAST_GROWTH = 1.1
_NOT_WEIGHED = "Not processed yet: no run has weighed it."
_OF_THE_WHOLE_EVENT: dict[EventState, tuple[Verdict, str]] = {
    "replaced": ("replaced", "A later event replaced this one."),
    "set_aside": ("set_aside", "Runs skip this event, because it made them fail. Recall still finds it."),
    "new": ("unprocessed", f"{_NOT_WEIGHED} Until then, the prompt gets it word for word."),
    "new_not_fitting": ("unprocessed", f"{_NOT_WEIGHED} Until then, the prompt has no room for it."),
    "unprocessed": ("unprocessed", _NOT_WEIGHED),
}
_FORGOTTEN = "Left out, because the user asked to forget it or it is that request."


def read_reasons(engine: Engine, owner: Owner, event_id: str) -> Reasons:
    with engine.database.read() as connection:
        user, stored = require_event(connection, owner, event_id)
        pieces = [piece for event in events.whole(connection, user.id, events.has_id(event_id)) for piece in cut(event)]
        version = versions.get(connection, user.id, user.version)
        written = summaries.current(connection, user.id, [piece.key for piece in pieces])
    fates = read_fates(engine, user)
    state = fates.state(stored)
    if state == "set_aside":
        # Reading its statements is what made the runs fail.
        verdict, words = _OF_THE_WHOLE_EVENT[state]
        statements = [Statement(text=stored.event.text, reasons={}, verdict=verdict, explanation=words)]
    elif version is None or stored.seq > min(user.folded_seq, user.embedded_seq) or state == "replaced":
        weighed = weighing.among_neighbours(engine, user, stored.seq).of_event[stored.seq]
        own = weighed or [one for piece in pieces[:MOST_PASSAGES] for one in extracts(piece, (), known_model=False)]
        verdict, words = _OF_THE_WHOLE_EVENT.get(state, ("unprocessed", _NOT_WEIGHED))
        verdict, words = ("forgotten", _FORGOTTEN) if state == "forgotten" else (verdict, words)
        statements = [_statement(one, verdict, words, because_of=stored.replaced_by) for one in own]
    else:
        statements = _judged(fates, stored, version.summary, written)
    return Reasons(statements=statements, state=state, version=user.version, complete=len(pieces) <= MOST_PASSAGES)


def _judged(fates: Fates, stored: Stored, version: Version, written: Sequence[Summary]) -> list[Statement]:
    near = weighing.among_neighbours(fates.engine, fates.user, stored.seq)
    judge = _Judge(fates, stored, version, written, near)
    statements = [judge.verdict(one) for one in judge.own]
    plain = ("kept", "summarised", "forgotten")
    if all(one.verdict in plain and not (one.note and one.note.replaced_by) for one in statements):
        return statements
    keys = {*near.material.by_key, *(entry.key for entry in judge.citing)}
    judge = _Judge(fates, stored, version, written, weighing.among_the_pool(fates.engine, fates.user, version, keys))
    return [judge.verdict(one) for one in judge.own]


def _statement(
    one: Candidate, verdict: Verdict, words: str, entry: Entry | None = None, because_of: Iterable[str] = ()
) -> Statement:
    others = [event for event in dict.fromkeys(because_of) if event != one.passage.event]
    note = entry.note if entry else None
    return Statement(
        text=one.said, reasons=one.reasons, verdict=verdict, explanation=words, note=note, because_of=others
    )


@dataclass
class _Judge:
    fates: Fates
    stored: Stored
    version: Version
    written: Sequence[Summary]
    weighed: Weighed

    def __post_init__(self) -> None:
        self.event = self.stored.event.id
        self.own = [one for one in self.weighed.of_event[self.stored.seq] if one.passage.part < MOST_PASSAGES]
        self.citing = self.fates.citing.get(self.event, [])
        self.wording = Wording(self.stored.event.text)
        self.held = {entry: held(entry, self.event, self.wording) for entry in self.citing}

    def verdict(self, one: Candidate) -> Statement:
        return self._in_a_note(one) or self._untrue(one) or self._repeated(one) or self._left_out(one)

    def _in_a_note(self, one: Candidate) -> Statement | None:
        places = set(self.wording.find(without_question(one.text)) or self.wording.find(without_question(one.said)))
        holding = [entry for entry, own in self.held.items() if len(places & own) > _MOST_WORDS * len(places)]
        entry = max(holding, key=lambda entry: is_written_from(entry, self.event), default=self._tellers.get(one))
        if entry is None:
            return None
        if entry.key in self.fates.withheld:
            return _statement(one, "forgotten", "The user has since asked to forget what its note says.", entry)
        if not holding:
            return _statement(one, "summarised", "Kept in other words, in a note that the LLM wrote.", entry)
        if not is_written_from(entry, self.event):
            return self._repeat(one, entry)
        if later := [new.passage.event for new in one.replaced_by if new.passage.event in entry.note.replaced_by]:
            return _statement(one, "replaced", "A later event changed it. Its note is kept as outdated.", entry, later)
        return _statement(one, "kept", "Kept in a note.", entry)

    @cached_property
    def _tellers(self) -> dict[Candidate, Entry]:
        """An LLM's note cites the whole event. It is taken to tell the statements that share most of its terms."""
        found: dict[Candidate, Entry] = {}
        for entry in (entry for entry in self.citing if entry.note.kind == "summary" and self.own):
            told = claim_of(entry.note.text).terms
            closest = max(self.own, key=lambda one: (len(one.claim.terms & told), one.salience))
            alike = [one for one in self.own if len(one.claim.terms & told) > _MOST_WORDS * len(one.claim.terms)]
            found |= dict.fromkeys((closest, *alike), entry)
        return found

    def _untrue(self, one: Candidate) -> Statement | None:
        for forgotten in (self.weighed.forgotten, self.fates.forgotten):
            if (asking := forgotten.get(self.event, {}).get(one.said)) is not None:
                return _statement(one, "forgotten", _FORGOTTEN, because_of=asking)
        replacing = {summary.text for summary in self.written if one.passage.key in summary.supersedes}
        entries = (entry for own in self.fates.citing.values() for entry in own if entry.note.text in replacing)
        if replacing and (entry := next(entries, None)):
            return _statement(one, "replaced", "The LLM replaced it with a later note.", entry, entry.note.sources)
        if later := self.weighed.stand_ins.get(one, one).replaced_by:
            events = [new.passage.event for new in later]
            return _statement(one, "replaced", "A later event changed it.", self._note_of(later[-1]), events)
        return None

    def _repeated(self, one: Candidate) -> Statement | None:
        kept = self.weighed.stand_ins.get(one)
        entry = self._note_of(kept) if kept else None
        return self._repeat(one, entry) if entry else None

    def _repeat(self, one: Candidate, entry: Entry) -> Statement:
        tellings = (event for part in entry.parts[:1] for event in part.events)
        return _statement(one, "repeat", "Merged into another telling of the same, which is kept.", entry, tellings)

    def _note_of(self, other: Candidate) -> Entry | None:
        """The note that holds or tells a statement of another event."""
        wanted = claim_of(other.text).terms
        citing = self.fates.citing.get(other.passage.event, ())
        return next((e for e in citing if len(wanted & claim_of(e.note.text).terms) > _MOST_WORDS * len(wanted)), None)

    def _left_out(self, one: Candidate) -> Statement:
        needed = self.weighed.needed.get(self.weighed.stand_ins.get(one, one))
        everything = self.version.source_tokens
        budget = _rounded_up(max(min(needed or everything, everything), _LEAST_GROWTH * self.version.budget))
        if needed is None:
            words = f"Left out, as it tells too little alone. The whole history would need about {budget:,} tokens."
        else:
            about = "about" if self.weighed.whole_history else "at least about"
            words = f"Left out for lack of room. It would need a budget of {about} {budget:,} tokens."
        return _statement(one, "left_out", words).model_copy(update={"budget": budget})


def _rounded_up(tokens: float) -> int:
    """To two significant digits."""
    step: int = 10 ** max(0, len(str(int(tokens))) - 2)
    return math.ceil(tokens / step) * step
