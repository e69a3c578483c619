"""Topics: clusters with a label and an identity that lasts from version to version."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from memfold_engine.compression.clustering import BELONGS, NONE, Method, cluster, nearest
from memfold_engine.compression.labels import UNNAMED, Weighted, as_label, still_fits, telling_phrases
from memfold_engine.values import Passage, Vector, centre

_MANY_NEW = 0.2
_MOST_READ = 200
_MACHINES_SAY = 0.25


@dataclass
class Topics:
    of_passage: dict[int, int] = field(default_factory=dict)
    """Topic numbers by passage key. A passage that is like no others has none."""
    labels: dict[int, str] = field(default_factory=dict)
    """Labels by topic number. Topics that only old versions use stay here, so that no number is given twice."""
    new: set[int] = field(default_factory=set)
    """The topics labelled in this run. No reader has seen their labels yet, so the LLM may still replace them."""

    def name(self, topic: int, label: str) -> None:
        if label not in self.labels.values():
            self.labels[topic] = label
            self.new.discard(topic)


def arrange(
    passages: Sequence[Passage],
    known: Mapping[int, int | None],
    labels: Mapping[int, str],
    recluster: bool,
    method: Method,
    budget: int,
) -> Topics:
    """Give the passages their topics. `known` has the topic of each passage that an earlier run saw."""
    topics = Topics({p.key: topic for p in passages if (topic := known.get(p.key))}, dict(labels))
    unseen = [passage for passage in passages if passage.key not in known]
    if passages and (recluster or len(unseen) > _MANY_NEW * len(known)):
        return _from_scratch(passages, topics, method, budget)
    if unseen:
        join_nearest(topics, unseen, [(topics.of_passage.get(passage.key), passage.vector) for passage in passages])
    return topics


def join_nearest(topics: Topics, unseen: Sequence[Passage], members: Sequence[tuple[int | None, Vector]]) -> None:
    """Put each passage in the topic whose members are closest, if any are close. `members` are topics and vectors."""
    vectors: dict[int, list[Vector]] = defaultdict(list)
    for topic, vector in members:
        if topic:
            vectors[topic].append(vector)
    numbers = list(vectors)
    found = nearest(np.stack([passage.vector for passage in unseen]), [centre(vectors[n]) for n in numbers])
    topics.of_passage |= {p.key: numbers[at] for p, at in zip(unseen, found, strict=True) if at != NONE}


def _members(passages: Sequence[Passage], of_passage: Mapping[int, int]) -> dict[int, list[Passage]]:
    members = defaultdict(list)
    for passage in passages:
        if passage.key in of_passage:
            members[of_passage[passage.key]].append(passage)
    return members


def _from_scratch(passages: Sequence[Passage], before: Topics, method: Method, budget: int) -> Topics:
    found = cluster(np.stack([passage.vector for passage in passages]), method, budget)
    clusters = _members(passages, {p.key: int(at) for p, at in zip(passages, found, strict=True) if at != NONE})
    groups = list(clusters.values())
    telling = telling_phrases([_weighted(group) for group in groups], {p.speaker for p in passages if p.speaker})
    heirs = _heirs(groups, before.of_passage)
    topics = Topics(labels=before.labels)
    for at, (group, found_words) in enumerate(zip(groups, telling, strict=True)):
        name = as_label(found_words)
        if name is None and at not in heirs:
            continue
        number = heirs.get(at) or max(topics.labels, default=0) + 1
        label = topics.labels.get(number, UNNAMED)
        # A label is kept, so that people know the topic again, unless new members have made it about something else.
        mostly_new = 2 * sum(before.of_passage.get(passage.key) == number for passage in group) < len(group)
        if name and (label == UNNAMED or (mostly_new and not still_fits(label, found_words))):
            topics.labels[number] = name
            topics.new.add(number)
        topics.of_passage |= dict.fromkeys((passage.key for passage in group), number)
    return topics


def _weighted(group: Sequence[Passage]) -> list[Weighted]:
    """A person's words count for more than a machine's, and those at the centre for more than those at the edge."""
    middle = centre([passage.vector for passage in group])
    sample = group[:: 1 + len(group) // _MOST_READ]
    return [(p.text, max(BELONGS, float(p.vector @ middle)) * (_MACHINES_SAY if p.is_machine else 1)) for p in sample]


def _heirs(groups: Sequence[Sequence[Passage]], before: Mapping[int, int]) -> dict[int, int]:
    """Map each group's position to the old topic that it continues. The largest overlaps are matched first."""
    old = [[before[passage.key] for passage in group if passage.key in before] for group in groups]
    overlaps = Counter((at, topic) for at, topics in enumerate(old) for topic in topics)
    heirs: dict[int, int] = {}
    for (at, topic), shared in overlaps.most_common():
        if at not in heirs and topic not in heirs.values() and shared >= 0.4 * len(old[at]):
            heirs[at] = topic
    return heirs
