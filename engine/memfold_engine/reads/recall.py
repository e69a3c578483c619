"""Answering a recall. The index finds candidates, SQL supplies their text, and `recall/` ranks and packs them."""

import logging
from collections import deque
from collections.abc import Iterable, Set
from datetime import datetime, time, timedelta
from itertools import chain, zip_longest

import numpy as np
import sqlalchemy as sa

from memfold_engine.compression.learned.weights import knows_model
from memfold_engine.embedding.passages import cut, embed
from memfold_engine.engine import Engine
from memfold_engine.prompt.packing import Prompt
from memfold_engine.reads.follow_ups import follow_ups
from memfold_engine.reads.query import read_meaning, read_query
from memfold_engine.reads.windows import listed, notes_within, window_of
from memfold_engine.recall.answers import pack_recall
from memfold_engine.recall.groups import grouped_recall
from memfold_engine.recall.matching import by_words
from memfold_engine.recall.metadata import match_metadata, stems_of
from memfold_engine.recall.ranking import ON_THE_DAY, rank
from memfold_engine.recall.ties import Ties
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import log
from memfold_engine.storage import coverage, events, notes, passages, versions
from memfold_engine.storage.coverage import Coverage
from memfold_engine.storage.events import Window
from memfold_engine.storage.index import Shelf
from memfold_engine.storage.users import Owner
from memfold_engine.text.words import normalise, terms
from memfold_engine.values import Entry, Passage, passage_key, seq_of, verbatim
from memfold_schemas.errors import Unavailable
from memfold_schemas.notes import RECALL_TOKENS, Recall, RecallRequest

_FEWEST_HITS, _MOST_HITS = 40, 2000
_TOKENS_PER_HIT = 25
_WITH_NEIGHBOURS = 10
_DEEPER = 5
_EMBEDDED_AT_ONCE = 48
_SCAN_STEP = 5000
# A turn of so few characters may need the question before it.
_BRIEF_TURN = 40


def read_recall(engine: Engine, owner: Owner, request: RecallRequest) -> Recall:
    prompt = recalled(engine, owner, request)
    if request.clusters:
        return grouped_recall(prompt.entries, request.clusters, prompt.budget, engine.tokenizer.count)
    text, tokens = prompt.finish()
    return Recall(text=text, tokens=tokens, notes=[entry.note for entry in prompt.entries])


def recalled(engine: Engine, owner: Owner, request: RecallRequest, shown: Set[str] = frozenset()) -> Prompt:
    """The best hits that fit the request's budget, each with what it needs. The events `shown` are no hits."""
    with engine.database.read() as connection:
        user = coverage.of(connection, owner)
    budget = RECALL_TOKENS if request.budget is None else request.budget
    if user is None:
        return Prompt(budget, engine.tokenizer.count)
    if request.is_listing:
        return listed(engine, user, request, budget)
    search = _Search(engine, user, request, budget)
    found = search.entries()
    ranked = rank(search.query, [entry for entry in found if not shown >= set(entry.note.sources)])
    if search.query.meaning.vector.size and not request.dry_run:
        engine.query_log.add(user, search.query.meaning.vector)
    hits, known = [entry.passage for entry in ranked if entry.passage], {e.key for e in found if e.passage}
    found += map(verbatim, follow_ups(engine, user, search.window, hits, known, "passages" in search.hits))
    ties = Ties(ranked, found, budget, known_model=bool(user.model and knows_model(user.model.probe)))
    prompt = Prompt(budget, engine.tokenizer.count)
    pack_recall(request.query, ranked, ties, prompt, request.top, condense=request.scope == "all")
    return prompt


class _Search:
    def __init__(self, engine: Engine, user: Coverage, request: RecallRequest, budget: int) -> None:
        self.engine, self.user, self.request = engine, user, request
        self.window = window_of(request)
        self.terms = terms(request.query)
        self.limit = min(_MOST_HITS, max(_FEWEST_HITS, request.top or 0, budget // _TOKENS_PER_HIT))
        # When events are searched too, notes are only useful for their summaries, and those need an LLM.
        self.wants_notes = request.scope == "notes" or (request.scope == "all" and bool(engine.settings.llm_url))
        self.query = read_query(engine, user, request.query)
        self.hits: dict[str, list[int]] = {}
        try:
            self._ask_index()
        except Unavailable as error:
            # SQL has everything, so a recall is slower without the index or the embedder, but it is not empty.
            log("recall_without_index", logging.WARNING, error)
            metrics.RECALL_SCANS.inc()

    def _ask_index(self) -> None:
        user, scope = self.user, self.request.scope
        self.query.meaning = read_meaning(self.engine, user, self.query.text.strip() or self.request.query)
        if scope != "notes" and user.indexed_seq:
            self._search(Shelf(user.id, "passages"))
        if self.wants_notes and user.version and user.indexed_version == user.version:
            self._search(Shelf(user.id, "notes"))

    def _search(self, shelf: Shelf) -> None:
        # A note can span days and conversations, so its window is checked once it has been read.
        window = self.window if shelf.kind == "passages" else Window()
        windows = [window, *self._named_days()] if shelf.kind == "passages" else [window]
        found = [self._best_numbers(shelf, each, self.limit) for each in windows]
        if shelf.kind == "passages":
            found[0] += self._crowded_out(shelf, found[0])
        if found[0] or any(window):
            self.hits[shelf.kind] = _in_turn(found)

    def _best_numbers(self, shelf: Shelf, window: Window, limit: int) -> list[int]:
        return _in_turn(self.engine.index.search(shelf, self.query.meaning.vector, self.terms, window, limit))

    def _crowded_out(self, shelf: Shelf, keys: list[int]) -> list[int]:
        """If a few long events gave most of the hits, look further down for the best passage of other events."""
        seen = set(map(seq_of, keys))
        if len(keys) < self.limit or 2 * len(seen) > len(keys):
            return []
        others: dict[int, int] = {}
        for key in self._best_numbers(shelf, self.window, min(_MOST_HITS, _DEEPER * self.limit)):
            if seq_of(key) not in seen:
                others.setdefault(seq_of(key), key)
        return list(others.values())[: self.limit]

    def _named_days(self) -> list[Window]:
        """The days that the query names are searched apart, because their events may match it in no other way."""
        since, until = self.window.since, self.window.until
        windows = []
        for span in self.query.days:
            first = datetime.combine(span.first, time(), self.query.zone)
            end = datetime.combine(span.last, time(), self.query.zone) + timedelta(days=1)
            windows.append(self.window._replace(since=max(first, since or first), until=min(end, until or end)))
        return windows

    def entries(self) -> list[Entry]:
        found: list[Entry] = []
        with self.engine.database.read() as connection:
            if self.wants_notes:
                found += self._notes(connection)
            if self.request.scope == "notes":
                return found
            # Extracts are dropped, because their events are searched too and packing cuts new extracts for this query.
            found = [entry for entry in found if entry.note.kind == "summary"]
            indexed, unindexed = self._indexed(connection), self._unindexed(connection)
        match_metadata(self.terms, chain(indexed.values(), unindexed))
        return found + [verbatim(passage) for passage in (self._best_of(unindexed) | indexed).values()]

    def _notes(self, connection: sa.Connection) -> list[Entry]:
        numbers = versions.current_notes(connection, self.user)
        if "notes" in self.hits and not any(self.window) and not self.query.days:
            numbers = notes.with_their_needs(connection, self.user.id, numbers, self.hits["notes"])
        return notes_within(connection, self.user.id, numbers, self.window)

    def _indexed(self, connection: sa.Connection) -> dict[int, Passage]:
        keys = self.hits.get("passages", [])
        best = list(dict.fromkeys(map(seq_of, keys)))[:_WITH_NEIGHBOURS]
        around = {passage_key(seq + step) for seq in best for step in (-1, 1)}
        found = passages.by_key(connection, self.user.id, around.union(keys), metadata=True)
        asking = {passage_key(p.previous) for p in found if p.previous and _may_be_an_answer(p)}
        found += passages.by_key(connection, self.user.id, asking - {p.key for p in found}, metadata=True)
        return {p.key: p for p in sorted(found, key=lambda p: p.key) if self.window.admits(p)}

    def _unindexed(self, connection: sa.Connection) -> list[Passage]:
        """Read events that are not indexed yet: the newest ones, and those that hold a word of the query."""
        user = self.user
        covered = user.indexed_seq if "passages" in self.hits and not user.verifying else 0
        stems = stems_of(self.terms)
        kept: dict[int, Passage] = {}
        # What `where` lets through may all be old, and its newest are still searched by meaning.
        newest: deque[Passage] = deque(maxlen=_EMBEDDED_AT_ONCE if self.window.where else 0)
        before, before_matched = None, False
        for after in range(covered, user.last_seq, _SCAN_STEP):
            for event in self._events(connection, events.between(after, after + _SCAN_STEP)):
                newest.append(event)
                normalised = normalise(f"{event.text} {event.metadata}" if event.metadata else event.text)
                matched = any(stem in normalised for stem in stems) or self.query.names_the_day(event.time)
                if before and _may_be_an_answer(event) and (matched or before_matched):
                    kept |= {before.seq: before, event.seq: event}
                elif matched or event.seq > user.last_seq - _EMBEDDED_AT_ONCE:
                    kept[event.seq] = event
                before, before_matched = event, matched
        kept |= {event.seq: event for event in newest}
        set_aside = self._events(connection, events.IS_SET_ASIDE) if user.has_set_aside else []
        self.unembeddable = {event.seq for event in set_aside}
        return [piece for event in (*kept.values(), *set_aside) for piece in cut(event)]

    def _events(self, connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[Passage]:
        found = events.whole(connection, self.user.id, condition, *events.within(self.window), metadata=True)
        return list(filter(self.window.admits, found)) if self.window.where else found

    def _best_of(self, pieces: list[Passage]) -> dict[int, Passage]:
        if len(pieces) > self.limit:
            scores = by_words(self.query, [verbatim(piece) for piece in pieces])
            scores += np.array([self.query.names_the_day(piece.time) for piece in pieces]) * ON_THE_DAY
            best = np.argsort(scores, kind="stable")[::-1][: max(self.limit, _EMBEDDED_AT_ONCE)].tolist()
            around = [at + step for at in best[:_WITH_NEIGHBOURS] for step in (0, -1, 1)]
            pieces = [pieces[at] for at in dict.fromkeys([*around, *best]) if 0 <= at < len(pieces)]
        if self.query.meaning.vector.size:
            try:
                embed(self.engine, [p for p in pieces[:_EMBEDDED_AT_ONCE] if p.seq not in self.unembeddable])
            except Exception as error:  # noqa: BLE001
                # One of these events may be one that crashes the embedder. Without vectors, they are still ranked by
                # their words.
                log("recall_without_embedder", logging.WARNING, error)
        return {piece.key: piece for piece in pieces}


def _in_turn(rankings: Iterable[Iterable[int]]) -> list[int]:
    """The first of each ranking, then the second of each, and so on, without repeats."""
    return [number for number in dict.fromkeys(chain.from_iterable(zip_longest(*rankings))) if number is not None]


def _may_be_an_answer(turn: Passage) -> bool:
    return len(turn.text) <= _BRIEF_TURN and not turn.text.endswith("?")
