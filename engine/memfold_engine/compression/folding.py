"""Folding: from the passages that a run has read to the notes of a version."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.item_selection import ItemSelection, room_for_extracts
from memfold_engine.compression.items import items_of
from memfold_engine.compression.last_turns import Kind, last_turns, room_for_last_turns
from memfold_engine.compression.material import Material
from memfold_engine.compression.notes import cite, grouped, tied, whole_entry, write_note
from memfold_engine.compression.pool import next_pool
from memfold_engine.compression.selection import Selection
from memfold_engine.compression.standing import find_standing, likely_changes, mark_standing, stands_whole
from memfold_engine.compression.topics import Topics
from memfold_engine.prompt.packing import entry_tokens, in_order_of_need, line_tokens, trim
from memfold_engine.values import Count, Entry, seq_of

# Standing notes may take this share of the budget. They get more where it would not hold a few rules, or even two.
_STANDING_SHARE, _SMALL_STANDING_SHARE, _FEW_RULES_TOKENS, _TWO_RULES_TOKENS = 0.3, 0.6, 300, 50
# What the assistant proposed and the user accepted comes next, as far as the smaller of these.
_DECISIONS_SHARE, _DECISIONS_TOKENS, _DECIDED = 0.35, 300, 0.4


@dataclass
class Folded:
    entries: list[Entry]
    """Most important first."""
    tokens: int
    pool: set[int]
    """Keys of the passages that the next run should read again."""


def fold(material: Material, topics: Topics, budget: int, count: Count) -> Folded:
    plan = Plan(material, topics, budget, count)
    fits = material.fits(budget, count)
    # A history that fits is still ranked, for those who read it with a smaller budget.
    plan.choose(math.inf if fits else budget)
    ranked = plan.entries(fits)
    cited = {source.key for item in plan.items if item.entry.note.item for source in item.sources}
    return packed(ranked, next_pool(material, plan.selection, budget) | cited, budget, count)


def packed(ranked: Sequence[Entry], pool: set[int], budget: int, count: Count) -> Folded:
    entries, _, tokens = trim(in_order_of_need(ranked), budget, count)
    for entry in entries:
        entry_tokens(entry, count)
    return Folded(entries, tokens, pool)


class Plan:
    def __init__(self, material: Material, topics: Topics, budget: int, count: Count) -> None:
        self.material, self.topics, self.budget, self.count = material, topics, budget, count
        self.candidates = material.candidates(topics, budget, count)
        self.selection = Selection(self.candidates, budget, count)
        self.of_event: dict[int, list[Candidate]] = defaultdict(list)
        for candidate in self.candidates:
            self.of_event[candidate.passage.seq].append(candidate)
        self.items = items_of(material, topics) if material.summaries and not material.fits(budget, count) else []
        self.item_selection = ItemSelection(self.selection, count)
        cited = {source.key for item in self.items for source in item.sources}
        self.summarised = cited | material.summarised if self.items else set()
        """Keys of the passages that items stand for."""
        self.untrue = {key for summary in material.summaries if self.items for key in summary.supersedes}
        """Keys of the passages that items have replaced."""
        withdrawn = {one.passage.seq for one in material.statements if one.withdrawn}
        self.events = {s: e for s, e in material.whole_events.items() if s not in withdrawn and not e.replaced_by}
        """The events that may stand word for word."""
        self.whole: dict[int, Entry] = {}
        """By seq, the events that were chosen whole."""
        self.rank: dict[int, float] = {}
        """By seq, their places among the candidates that were taken."""

    def choose(self, room: float) -> None:
        selection, budget = self.selection, self.budget
        for seq in reversed([seq for seq, event in self.events.items() if event.pinned]):
            self._keep_whole(seq, room)
        left = budget - selection.spent
        few, two = min(_SMALL_STANDING_SHARE * left, _FEW_RULES_TOKENS), min(left, _TWO_RULES_TOKENS)
        limit = selection.spent + max(_STANDING_SHARE * left, few, two)
        for rule in find_standing(self.material.extracts):
            # Where there is no room for a rule with what changed it, the change alone tells how things stand.
            for wish in (rule, *likely_changes(rule)):
                if taken := selection.take(wish, limit):
                    mark_standing(wish, taken)
                    break
        ruled = {one.passage.seq for one in selection.taken if one.standing}
        wishes = [item for item in self.items if item.entry.note.part == "standing"]
        self.item_selection.take_all(wishes, limit, ruled | self.whole.keys(), len(selection.taken))
        selection.end_the_standing_part()
        self._take_decisions(without=self.summarised)
        turns = self._take_last_turns()
        if self.items:
            self._take_items(ruled)
        else:
            selection.give_each_topic_a_note(room)
        selection.fill(room, without=self.untrue)
        for seq in reversed(turns):
            # A pleasantry is kept only where the turn before it is, as it would otherwise seem to answer another.
            if seq not in self.whole and (self.events[seq].previous in self.whole or turns[seq] != "pleasantry"):
                self._keep_whole(seq, room)

    def add_to_a_version(self, without: Collection[int], least: float) -> set[int]:
        """Take the decisions, the last turns and whatever scores `least`, other than from the passages in `without`.

        Returns the seqs of what was taken before the scores were asked.
        """
        self._take_decisions(without)
        self._take_last_turns()
        first = {candidate.passage.seq for candidate in self.selection.taken}
        self.selection.fill(self.budget, without, least)
        # The version's own notes fill the rest, so no room is left for giving events their own words back.
        self.selection.spent = self.budget
        return first

    def _take_decisions(self, without: Collection[int]) -> None:
        limit = self.selection.spent + min(_DECISIONS_SHARE * self.budget, _DECISIONS_TOKENS)
        for proposal in sorted((c for c in self.candidates if c.accepted >= _DECIDED), key=lambda c: -c.accepted):
            if proposal.passage.key not in without:
                self.selection.take(proposal, limit)

    def _take_last_turns(self) -> dict[int, Kind]:
        """Returns all the last turns that were offered, newest first."""
        selection, spent = self.selection, self.selection.spent
        overview = len(selection.taken) + len(set(self.topics.of_passage.values()))
        turns = last_turns(self.material, self.events, self.of_event)
        turns = {seq: kind for seq, kind in turns.items() if seq not in self.whole}
        rooms = {seq: room_for_last_turns(kind, self.material.live, self.budget - spent) for seq, kind in turns.items()}
        kept = [seq for seq, room in rooms.items() if room and self._keep_whole(seq, spent + room)]
        # For a smaller budget, an overview of the topics comes before all but the very last turn.
        self.rank |= dict.fromkeys(kept[1:], len(selection.taken) + overview)
        return turns

    def _take_items(self, ruled: set[int]) -> None:
        """Passages that no item stands for get their share of the budget as extracts. The items get the rest."""
        selection, first = self.selection, len(self.selection.taken)
        room = room_for_extracts(self.material.telling, self.summarised, self.budget - selection.spent)
        selection.fill(selection.spent + room, without=self.summarised | self.untrue)
        left = [item for item in self.items if item.entry not in self.item_selection.ranks]
        # A wish that is standing in the user's own words is not told again, and one that found no room joins the body.
        left = [i for i in left if i.entry.note.part == "body" or any(s.seq not in ruled for s in i.sources)]
        for entry in (item.entry for item in left):
            entry.note, entry.rendered = entry.note.model_copy(update={"part": "body"}), None
        self.item_selection.take_all(left, self.budget, self.whole, first)

    def entries(self, fits: bool) -> list[Entry]:
        """Most important first."""
        place = {candidate: at for at, candidate in enumerate(self.selection.taken)}
        ranked = [(self.rank[seq] - 0.5, self._asked_once(seq)) for seq in self.whole]
        groups = grouped(c for c in self.selection.taken if c.passage.seq not in self.whole)
        ranked += [(min(map(place.__getitem__, group)), write_note(group, self.topics.labels)) for group in groups]
        ranked += [(rank, entry) for entry, rank in self.item_selection.ranks.items()]
        entries = [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
        entries = self._all_whole(entries) if fits else self._restored(entries)
        return self._with_recent_part(entries)

    def _asked_once(self, seq: int) -> Entry:
        """An answer needs no copy of a question whose own turn is there word for word."""
        asked = self.events[seq].previous in self.whole and not self.events[seq].pinned
        copied = asked and any(one.form == "answer" for one in self.of_event[seq])
        return self._word_for_word(seq, with_question=False) if copied else self.whole[seq]

    def _keep_whole(self, seq: int, limit: float) -> bool:
        own = self.of_event[seq]
        if any(one.standing or one.remark for one in own) and not self.events[seq].pinned:
            # A rule is written once, in the standing part, and a remark has no place in an event's own words.
            return False
        entry = self._word_for_word(seq, with_question=True)
        entry.tokens = line_tokens(entry.note.speaker, entry.note.text, self.count)
        rank = len(self.selection.taken)
        if not self.selection.take_event(self.events[seq], own, entry.tokens, limit):
            return False
        self.whole[seq], self.rank[seq] = entry, rank
        return True

    def _word_for_word(self, seq: int, with_question: bool) -> Entry:
        event, own = self.events[seq], self.of_event[seq]
        asking = next((one.supports[1] for one in own if one.form == "answer"), None) if with_question else None
        entry = whole_entry(event, asking)
        topic = self.topics.of_passage.get(event.key)
        repeats = [passage for one in own for passage in one.repeats] if with_question else []
        sources = tuple(dict.fromkeys((*entry.note.sources[:-1], *cite([event], repeats))))
        known = {"sources": sources, "topic_id": topic, "topic": self.topics.labels[topic] if topic else None}
        entry.note = entry.note.model_copy(update=known)
        return tied(entry, own)

    def _all_whole(self, entries: Sequence[Entry]) -> list[Entry]:
        """Every event word for word, in the order of its best note. Only an event with withdrawn words is cut."""
        best = dict.fromkeys([*(seq_of(entry.key) for entry in entries), *reversed(self.events)])
        whole = [self._word_for_word(seq, with_question=False) for seq in best if seq in self.events]
        for entry in whole:
            if stands_whole(self.of_event[seq_of(entry.key)]):
                entry.note = entry.note.model_copy(update={"part": "standing"})
        return whole + [entry for entry in entries if seq_of(entry.key) not in self.events]

    def _restored(self, entries: Sequence[Entry]) -> list[Entry]:
        """Spend what is left of the budget on giving the newest events their own words back."""
        telling = Counter(source for entry in entries for source in entry.note.sources)
        # These events repeat a statement that is not true alone, and is written from another telling.
        retelling = {p.seq for one in self.candidates if one.needed_for("change", "frame") for p in one.repeats}
        restored: dict[Entry, Entry] = {}
        for entry in sorted(entries, key=lambda entry: entry.note.time, reverse=True):
            note, seq = entry.note, seq_of(entry.key)
            plain = note.kind == "extract" and note.part == "body" and len(note.sources) == 1 and seq not in retelling
            if plain and seq in self.events and telling[note.sources[0]] == 1 and self.selection.spent < self.budget:
                own = self.of_event[seq]
                missing = any(other not in own and not self.selection.has(other) for one in own for other in one.needs)
                whole = self._word_for_word(seq, with_question=False)
                extra = sum(
                    sign * line_tokens(note.speaker, e.note.text, self.count) for sign, e in ((1, whole), (-1, entry))
                )
                if not (missing or any(one.remark for one in own)) and self.selection.spent + extra <= self.budget:
                    restored[entry] = whole
                    self.selection.spent += extra
        return [restored.get(entry, entry) for entry in entries]

    def _with_recent_part(self, entries: list[Entry]) -> list[Entry]:
        last = set(self.material.recent)
        for entry in entries:
            note = entry.note
            if seq_of(entry.key) in last and note.part == "body" and note.period == "day" and not note.item:
                entry.note, entry.rendered = entry.note.model_copy(update={"part": "recent"}), None
        return entries
