"""Changes that show in single statements, with no model of pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned.links import Link
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.words import terms_of_word, words

# A term that more statements than this share says nothing about which of them is being changed.
_MOST_SHARING = 40
_MOST_TERMS = 12
_SAME_FRAME = 0.6
# In a longer sentence, a word such as "now" is seldom the point.
_ONE_THOUGHT_TERMS, _MOST_COMPARED, _SAME_SUBJECT = 5, 1000, 0.42
# A word names one thing if it is no commoner than this on the Zipf scale, and if so few statements have had it.
_RARE, _A_PERSON, _FEW_HOLDERS = 4.5, 3.5, 2
_A_FACT = 0.4
A_SITUATION, _SURELY_A_SITUATION, _LATEST_TURNS = 0.3, 0.7, 2


def updates(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """Pairs of positions: a statement, and a later one that changes it."""
    yield from sorted({*_by_words(oldest_first), *_by_slot(oldest_first), *_announced(oldest_first)})


def _by_words(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    earlier: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        if len(new.claim.subject) > _MOST_TERMS:
            continue
        lists = [earlier[new.speaker, term] for term in new.claim.subject]
        for before in {before for sharers in lists if len(sharers) <= _MOST_SHARING for before in sharers}:
            old = oldest_first[before]
            if (new.claim.numbers or new.claim.negated or old.claim.negated) and _changes(new, old):
                yield before, at
        for sharers in lists:
            sharers.append(at)


def _changes(new: Candidate, old: Candidate) -> bool:
    if new.passage.event == old.passage.event:
        return False
    a, b = new.claim.subject, old.claim.subject
    differs = new.claim.negated != old.claim.negated or bool(
        old.claim.numbers and new.claim.numbers - old.claim.numbers
    )
    return differs and len(a & b) >= _SAME_FRAME * max(len(a), len(b)) and new.claim.names == old.claim.names


def _by_slot(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """As when "I moved to Porto" follows "I live in Lisbon"."""
    last: dict[tuple[str | None, str], int] = {}
    for at, new in enumerate(oldest_first):
        for slot in new.language.slots(new.said):
            before = last.get((new.speaker, slot))
            if before is not None and oldest_first[before].passage.event != new.passage.event:
                yield before, at
            last[new.speaker, slot] = at


def _announced(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """A short turn that tells of a change in the speaker's life changes their closest such turn before it."""
    earlier: dict[str | None, list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        short = new.alone and new.vector.size and len(new.claim.terms) <= _ONE_THOUGHT_TERMS
        if not short or new.language.first_person.isdisjoint(words(new.said)):
            continue
        if new.language.change.search(new.said):
            others = earlier[new.speaker][-_MOST_COMPARED:]
            likeness, closest = max(((float(new.vector @ oldest_first[b].vector), b) for b in others), default=(0.0, 0))
            if likeness >= _SAME_SUBJECT:
                yield closest, at
        earlier[new.speaker].append(at)


def naming_the_old(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """A statement that announces a change and names a rare thing, as "we'll swap the oak" does, may change its fact."""
    holders: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    facts = {at: one for at, one in enumerate(oldest_first) if one.signals.fact >= _A_FACT}
    facts = {at: one for at, one in facts.items() if len(one.claim.terms) <= _MOST_TERMS}
    announcing = {at for at, one in facts.items() if one.language.change.search(one.said)}
    mentioned = frozenset().union(*(facts[at].claim.terms for at in announcing))
    for at, new in facts.items():
        if mentioned.isdisjoint(new.claim.terms):
            continue
        rare = {t for w in words(new.said) if w.isalpha() and zipf(w, new.language) <= _RARE for t in terms_of_word(w)}
        lists = [holders[new.speaker, term] for term in sorted(rare - new.claim.names)]
        if at in announcing:
            named = (before for own in lists if len(own) <= _FEW_HOLDERS for before in own)
            yield from ((before, at) for before in named if oldest_first[before].passage.event != new.passage.event)
        for own in lists:
            own.append(at)


def same_person(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """What was told of "my sister Ines" may be changed by the only later news of Ines."""
    named: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for at, statement in enumerate(oldest_first):
        for name in sorted(statement.claim.names) if statement.signals.fact >= _A_FACT else ():
            named[statement.speaker, name].append(at)
    for (_, name), own in named.items():
        old, new = oldest_first[own[0]], oldest_first[own[-1]]
        theirs = not old.language.own_possessives.isdisjoint(words(old.said)) and zipf(name, old.language) <= _A_PERSON
        if theirs and len(own) <= _FEW_HOLDERS + 1 and not old.passage.shares_a_sitting(new.passage):
            yield own[0], own[-1]


def later_situations(oldest_first: Sequence[Candidate]) -> Iterator[Link]:
    """What someone told of their home, job or diet may be changed by what they last told of it, in whatever words."""
    told: dict[tuple[str | None, str], list[Candidate]] = defaultdict(list)
    for statement in oldest_first:
        if statement.situation >= A_SITUATION:
            told[statement.speaker, statement.area].append(statement)
    for own in told.values():
        best_of_turn = {one.passage.seq: one for one in sorted(own, key=lambda one: one.situation)}
        latest = sorted(best_of_turn.values(), key=lambda one: one.order)[-_LATEST_TURNS:]
        # The very last may be a false alarm, so the one before it comes too.
        for old, new in product(own, latest[-1:] if latest[-1].situation >= _SURELY_A_SITUATION else latest):
            if new.order > old.order and new.said != old.said and not new.passage.shares_a_sitting(old.passage):
                yield old, new, old.situation * new.situation / 2
