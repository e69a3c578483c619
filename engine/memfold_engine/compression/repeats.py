"""Repeats: one fact told several times becomes one candidate that cites every telling."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from memfold_engine.compression.candidates import Candidate
from memfold_engine.text.claims import own_day

_PARAPHRASE = 0.7
_MOST_COMPARED = 10
# A statement that is this likely to depend on another means something else beside another subject.
_DEPENDENT = 0.5


def merge_repeats(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that stay, in order. Of each set of repeats that is the fullest, and of equals the newest."""
    by_speaker: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in _merge_exact(candidates):
        by_speaker[candidate.speaker].append(candidate)
    staying = {candidate for own in by_speaker.values() for candidate in _merge_paraphrases(own)}
    stand_in = {repeat: kept for kept in staying for repeat in kept.absorbed}
    for candidate in candidates if stand_in else ():
        candidate.needs = {stand_in.get(other, other): why for other, why in candidate.needs.items()}
        candidate.needs.pop(candidate, None)
        candidate.replaced_by = [stand_in.get(other, other) for other in candidate.replaced_by]
    return [candidate for candidate in candidates if candidate in staying]


def _setting(candidate: Candidate) -> list[Candidate]:
    """The statements that give it its meaning: "It is blue" is another fact after another sentence."""
    refers_back = candidate.language.refers_back.match(candidate.said)
    if candidate.alone and not (candidate.speaker or refers_back):
        # An app's line, such as a purchase, means the same whatever stands before it.
        return []
    dependent = candidate.signals.dependent >= _DEPENDENT or refers_back
    return candidate.needed_for("frame", "agreement") + (candidate.needed_for("subject") if dependent else [])


def _merge_exact(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Newest first."""
    newest: dict[object, Candidate] = {}
    needed: set[Candidate] = set()
    bare = {candidate: candidate.said.casefold().rstrip(".! ") for candidate in candidates}
    tellings = Counter(bare.values())
    for candidate in sorted(candidates, key=lambda candidate: candidate.order, reverse=True):
        setting, said = _setting(candidate), bare[candidate]
        day = _day(candidate) if tellings[said] > 1 else None
        wording = candidate.speaker, said, tuple(other.said for other in setting), day, candidate.withdrawn
        stays = candidate in needed or candidate.passage.pinned
        kept = newest.setdefault(candidate if stays and wording in newest else wording, candidate)
        if kept is candidate:
            needed.update(other for other in setting if other.said != candidate.said)
        else:
            _absorb(kept, candidate)
    return list(newest.values())


def _merge_paraphrases(own: list[Candidate]) -> list[Candidate]:
    tied = {one for candidate in own if (setting := _setting(candidate)) for one in (candidate, *setting)}
    tied |= {candidate for candidate in own if candidate.passage.pinned or candidate.withdrawn}
    # Close vectors are not enough: to the default embedder, two unrelated Thai sentences look the same.
    comparable = [c for c in own if c.form != "block" and c not in tied and c.language.things_in(c.said)]
    merged: set[Candidate] = set()
    for newer, older in _suspects(comparable):
        if newer in merged or older in merged or (newer.form, _day(newer)) != (older.form, _day(older)):
            continue
        # An older telling that something has changed cannot stand for a newer one, which may have changed it back.
        for kept, repeat in ((newer, older), (older, newer))[: 1 if older.replaced_by else 2]:
            if kept.language is repeat.language and kept.language.says_all_of(kept.said, repeat.said):
                _absorb(kept, repeat)
                kept.needs |= dict.fromkeys(newer.needed_for("change"), "change")
                merged.add(repeat)
                break
    return [candidate for candidate in own if candidate not in merged]


def _suspects(newest_first: list[Candidate]) -> Iterator[tuple[Candidate, Candidate]]:
    """Pairs, the newer first, that name the same things or have close vectors."""
    naming: dict[frozenset[str], list[Candidate]] = defaultdict(list)
    for candidate in newest_first:
        alike = naming[candidate.language.things_in(candidate.said)]
        if len(candidate.language.things_in(candidate.said)) > 1:
            yield from ((newer, candidate) for newer in alike[:_MOST_COMPARED])
        alike.append(candidate)
    embedded = [candidate for candidate in newest_first if candidate.alone]
    vectors = np.array([candidate.vector for candidate in embedded])
    for at, newer in enumerate(embedded):
        likeness = vectors[at + 1 :] @ vectors[at]
        close = np.flatnonzero(likeness >= _PARAPHRASE)
        yield from ((newer, embedded[at + 1 + i]) for i in close[np.argsort(-likeness[close])][:_MOST_COMPARED])


def _absorb(kept: Candidate, repeat: Candidate) -> None:
    kept.absorbed += [repeat, *repeat.absorbed]


def _day(candidate: Candidate) -> object:
    return own_day(candidate.said, candidate.passage.time)
