"""Turning the LLM's reply into a topic's new list of items."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from memfold_engine.compression.llm.checks import first_failure
from memfold_engine.compression.llm.dates import resolve_dates
from memfold_engine.compression.llm.readings import Request
from memfold_engine.compression.llm.replies import Refused, Reply, Subject, Written
from memfold_engine.text.claims import claim_of
from memfold_engine.text.words import terms
from memfold_engine.values import Count, Passage, Summary
from memfold_schemas.events import storable

_LONGEST_NAME = 40
_TOP_RANK = 5
_MOST_JUDGED = 6
_NEARBY = (-1, 1, -2, 2, -3, -4)


@dataclass(eq=False)
class Proposal:
    """A new or changed item that has passed the checks so far."""

    item: Summary
    sources: list[Passage]
    succeeds: list[Summary]
    """The current items that it rests on or replaces."""

    @property
    def evidence(self) -> list[Passage]:
        """The sources that the judge reads. Of many, they are the newest and those that hold the item's terms."""
        if len(self.sources) <= _MOST_JUDGED:
            return self.sources
        chosen, missing = [self.sources[-1]], set(claim_of(self.item.text).terms)
        while rest := [source for source in reversed(self.sources) if source not in chosen]:
            missing -= claim_of(chosen[-1].text).terms
            best = max(rest, key=lambda source: len(missing & claim_of(source.text).terms))
            if len(chosen) >= _MOST_JUDGED and missing.isdisjoint(claim_of(best.text).terms):
                break
            chosen.append(best)
        return sorted(chosen, key=lambda source: source.order)


@dataclass
class Revision:
    """What a reply does to the items of its request."""

    request: Request
    proposals: list[Proposal] = field(default_factory=list)
    kept: set[Summary] = field(default_factory=set)
    refused: Counter[str] = field(default_factory=Counter)
    doubted: set[int] = field(default_factory=set)
    """Keys of the passages that refused items cite."""

    @property
    def written(self) -> list[Summary]:
        return [proposal.item for proposal in self.proposals]

    @property
    def mostly_refused(self) -> bool:
        return self.refused.total() > len(self.proposals)

    def refuse(self, proposals: Iterable[Proposal], reason: str) -> None:
        for proposal in list(proposals):
            self.proposals.remove(proposal)
            self.refused[reason] += 1
            self.doubted.update(proposal.item.passages)

    def gone(self, count: Count) -> list[Summary]:
        """The current items that give way. One that the reply merely left out stays while the share has room for it."""
        succeeded = {old for proposal in self.proposals for old in proposal.succeeds} - self.kept
        texts = {(item.subject, item.text) for item in self.written}
        gone = [old for old in self.request.items if old in succeeded or (old.subject, old.text) in texts]
        gone += [old for old in self.request.items if old not in self.kept and old not in gone and self._retracts(old)]
        room = self.request.share - sum(count(item.text) + 1 for item in (*self.kept, *self.written))
        for old in sorted(self.request.items, key=lambda item: (not item.standing, -item.importance, item.place)):
            if old not in self.kept and old not in gone:
                room -= count(old.text) + 1
                # A refused rewrite must not cost the item that it was to improve.
                if room < 0 and not self.mostly_refused and self.doubted.isdisjoint(old.passages):
                    gone.append(old)
        return gone

    def _retracts(self, omitted: Summary) -> bool:
        """A sound reply that leaves out an item which a new line speaks of means to, as after a request to forget."""
        own = claim_of(omitted.text).terms
        new = (turn for turn in self.request.turns if turn.key not in omitted.passages)
        spoken_of = any(2 * len(own & claim_of(turn.text).terms) > len(own) for turn in new)
        sound = not self.refused and bool(self.kept or self.proposals)
        return spoken_of and sound

    def summarised(self) -> set[int]:
        """Keys of the turns that the items now stand for. The others fall back to extracts."""
        if self.mostly_refused or not (self.proposals or self.kept):
            return set()
        cited = {key for item in self.written for key in item.passages}
        return {turn.key for turn in self.request.turns} - (self.doubted - cited)


def revise(reply: Reply, request: Request, known: Mapping[int, Passage], budget: int) -> Revision:
    """Check each item of the reply against its events. `known` has the passages that current items cite, by key."""
    revision, seen = Revision(request), set()
    unchanged = {(item.subject, item.text): item for item in request.items}
    for subject in reply.subjects:
        name = _name(subject)
        for place, written in enumerate(subject.items):
            if isinstance(written, int):
                revision.kept.update(_numbered(request, [written])[0])
            elif (same := (name, _plain(written.text))) in unchanged and not _numbered(request, written.rests_on)[1]:
                revision.kept.add(unchanged[same])
            elif same not in seen:
                seen.add(same)
                try:
                    proposal = _proposal(written, name, request, known)
                except Refused as refusal:
                    revision.refused[refusal.reason] += 1
                    revision.doubted.update(source.key for source in _sources(request, written.rests_on, known))
                else:
                    proposal.item.place, proposal.item.budget = place, budget
                    revision.proposals.append(proposal)
    return revision


def _plain(text: str) -> str:
    """One line without semicolons, which part the items of a subject."""
    return " ".join(storable(text).replace(";", ",").replace("；", "，").split()).rstrip(".。, ")


def _name(subject: Subject) -> str:
    who, topic = (_plain(part.replace(":", " ").replace(",", " ")) for part in (subject.who, subject.topic))
    return f"{who}, {topic}" if who and topic and len(topic) <= _LONGEST_NAME else who or topic


def _numbered(request: Request, numbers: Sequence[int]) -> tuple[list[Summary], list[Passage]]:
    first = len(request.items) + 1
    items = [request.items[number - 1] for number in numbers if 1 <= number < first]
    return items, [request.lines[n - first].passage for n in numbers if first <= n < first + len(request.lines)]


def _sources(request: Request, numbers: Sequence[int], known: Mapping[int, Passage]) -> list[Passage]:
    """An item that rests on an item cites that item's events, so nothing is checked against an earlier wording."""
    items, lines = _numbered(request, numbers)
    found = {passage.key: passage for passage in (*lines, *(known[key] for item in items for key in item.passages))}
    return sorted(found.values(), key=lambda passage: passage.order)


def _proposal(written: Written, subject: str, request: Request, known: Mapping[int, Passage]) -> Proposal:
    if not written.rests_on or not all(1 <= n <= len(request.items) + len(request.lines) for n in written.rests_on):
        raise Refused("unknown_source")
    text = _plain(written.text)
    if not (terms(text) and subject) or len(subject) > 3 * _LONGEST_NAME:
        raise Refused("unsupported")
    sources = _checked_sources(text, subject, written, request, known)
    if len({source.time.date() for source in sources}) == 1:
        text = resolve_dates(text, sources[0].time)
    old_items, old_lines = _numbered(request, written.replaces)
    # The LLM is believed only if what it calls untrue was said before the item's newest source.
    old_items = [old for old in old_items if known[old.passages[-1]].order < sources[-1].order]
    succeeds = [*_numbered(request, written.rests_on)[0], *old_items]
    untrue = [line.key for line in old_lines if line.order < sources[-1].order]
    untrue += [key for old in old_items for key in old.passages] + [key for old in succeeds for key in old.supersedes]
    item = Summary(
        text=text,
        speaker=None,
        passages=tuple(source.key for source in sources),
        importance=min(max(written.rank, 1), _TOP_RANK) / _TOP_RANK,
        supersedes=tuple(sorted(set(untrue))),
        subject=subject,
        standing=written.wish and all(source.is_user for source in sources),
    )
    return Proposal(item, sources, succeeds)


def _checked_sources(
    text: str, subject: str, written: Written, request: Request, known: Mapping[int, Passage]
) -> list[Passage]:
    """The cited events, and any nearby or replaced ones whose words the item uses. Raises if the checks fail.

    Models often do not cite the line that says what "it" is. Erasing that line must still remove the item.
    """
    first = len(request.items) + 1
    cited = _sources(request, written.rests_on, known)
    near = [n + step for n in written.rests_on for step in _NEARBY if n >= first and n + step >= first]
    others = [line for line in _numbered(request, near)[1] if any(map(line.shares_a_sitting, cited))]
    missing = claim_of(text).terms.difference(*(terms(f"{source.speaker or ''} {source.text}") for source in cited))
    sources = list(cited)
    for other in (*others, *_sources(request, written.replaces, known)):
        if used := missing & claim_of(other.text).terms:
            sources.append(other)
            missing -= used
    sources.sort(key=lambda source: source.order)
    speakers = {line.passage.speaker or "" for line in request.lines}
    if reason := first_failure(text, subject, sources, speakers):
        raise Refused(reason)
    return sources
