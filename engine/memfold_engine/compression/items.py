"""The items of topic summaries, as notes that selection can take."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.labels import UNNAMED
from memfold_engine.compression.material import Material
from memfold_engine.compression.standing import is_the_users_own
from memfold_engine.compression.topics import Topics
from memfold_engine.text.claims import claim_of
from memfold_engine.text.words import terms
from memfold_engine.values import Entry, Passage, Stretch, Summary
from memfold_schemas.notes import Note


@dataclass(eq=False)
class Item:
    entry: Entry
    sources: list[Passage]
    changes: list[Candidate]
    """The later statements that change it, and that no item tells of."""
    successors: list["Item"] = field(default_factory=list)
    """The items that tell of a change to it."""


def items_of(material: Material, topics: Topics) -> list[Item]:
    """The items that still hold, most important first."""
    statements: dict[int, list[Candidate]] = defaultdict(list)
    for statement in material.extracts:
        statements[statement.passage.key].append(statement)
    users_own = {one.passage.key for one in material.statements if is_the_users_own(one)}
    holding = [summary for summary in material.summaries if material.upholds(summary)]
    untrue = {key for summary in holding for key in summary.supersedes}
    # A summary without a subject was written turn by turn, so no change is folded into it.
    holding = [summary for summary in holding if summary.subject or summary.passages[0] not in untrue]
    topic_of = topics_of_subjects(holding, topics)
    found = []
    for summary in sorted(holding, key=lambda s: (-_importance(s, material), s.place, -s.passages[-1], s.text)):
        sources = [material.by_key[key] for key in summary.passages]
        topic = topic_of.get(summary.subject) if summary.subject else topics.of_passage.get(sources[0].key)
        entry = _entry(summary, sources, topic, topics, summary.standing and users_own.issuperset(summary.passages))
        restated = [one for key in summary.passages for one in statements[key]]
        found.append(Item(entry, sources, list(_changes(summary, restated, material))))
    _tie(found)
    return found


def _tie(items: Sequence[Item]) -> None:
    """Give each item what it needs. A change is told by an item where one restates it, and otherwise by its extract."""
    citing: dict[int, list[Item]] = defaultdict(list)
    for item in items:
        for source in item.sources:
            citing[source.key].append(item)
    for item in items:
        for change in list(item.changes):
            telling = (o for o in citing[change.passage.key] if claim_of(o.entry.note.text).terms & change.claim.terms)
            if successor := next(telling, None):
                item.changes.remove(change)
                item.successors += [] if successor in item.successors else [successor]
        keys = {change.passage.key for change in item.changes} | {other.entry.key for other in item.successors}
        item.entry.needs = tuple(sorted(keys))


def _importance(summary: Summary, material: Material) -> float:
    """The LLM's rank, moved by the importance that the app gave to the events."""
    given = [own for key in summary.passages if (own := material.by_key[key].importance) is not None]
    return summary.importance + max(given, default=0.5) - 0.5


def _changes(summary: Summary, statements: Sequence[Candidate], material: Material) -> Iterator[Candidate]:
    said = claim_of(summary.text).terms
    for restated in (one for one in statements if one.claim.terms & said):
        # An item states its own frame. A summary that was written turn by turn may not.
        for change in restated.needed_for("change") + ([] if summary.subject else restated.needed_for("frame")):
            unread = change.passage.key not in material.summarised
            if change.passage.key not in summary.passages and (unread or change in restated.replaced_by):
                yield change


def _entry(summary: Summary, sources: Sequence[Passage], topic: int | None, topics: Topics, standing: bool) -> Entry:
    lead = sources[-1] if summary.subject else sources[0]
    note = Note(
        text=summary.text,
        time=lead.time,
        speaker=summary.subject or summary.speaker,
        sources=tuple(dict.fromkeys(source.event for source in sorted(sources, key=lambda source: source.order))),
        kind="summary",
        topic=topics.labels.get(topic or 0),
        topic_id=topic,
        period="day" if summary.subject or all(s.time.date() == lead.time.date() for s in sources) else "month",
        part="standing" if standing else "body",
        item=bool(summary.subject),
    )
    return Entry(note, lead.key, (Stretch(len(note.text), note.sources),), lead.conversation, summary.vector)


def topics_of_subjects(summaries: Sequence[Summary], topics: Topics) -> dict[str | None, int]:
    """Each subject is shown in the topic that most of its sources are in."""
    votes: dict[str | None, Counter[int]] = defaultdict(Counter)
    for summary in summaries:
        votes[summary.subject].update(topics.of_passage[key] for key in summary.passages if key in topics.of_passage)
    return {subject: own.most_common(1)[0][0] for subject, own in votes.items() if subject and own}


def label_topics(material: Material, topics: Topics) -> None:
    """Name new topics as the LLM named their largest subjects.

    A label is taken only if its words are in the subject's events, so that erasure can find and remove them.
    """
    holding = [summary for summary in material.summaries if material.upholds(summary)]
    topic_of = topics_of_subjects(holding, topics)
    for subject, _ in Counter(summary.subject for summary in holding).most_common():
        label, topic = (subject or "").partition(", ")[2].lower(), topic_of.get(subject)
        if topic and terms(label) and (topic in topics.new or topics.labels.get(topic) == UNNAMED):
            keys = {key for summary in holding if summary.subject == subject for key in summary.passages}
            if frozenset().union(*(claim_of(material.by_key[key].text).terms for key in keys)).issuperset(terms(label)):
                topics.name(topic, label)
