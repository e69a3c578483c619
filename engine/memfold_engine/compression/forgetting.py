"""Withdrawing what the user has asked to forget."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.changes import values_of
from memfold_engine.compression.learned.links import Link, by_later
from memfold_engine.text.words import terms

_ASKS_TO_FORGET, _PLAINLY_ASKS = 0.15, 0.85
_FORGOTTEN, _MAY_BE_FORGOTTEN = 0.3, 0.02


class _Lookup:
    """Finds statements by their words, so that a request to forget need not read them all."""

    def __init__(self, statements: Sequence[Candidate]) -> None:
        self.statements = statements

    @cached_property
    def by_term(self) -> dict[str, list[int]]:
        """The positions of the statements that have each term."""
        found = defaultdict(list)
        for at, statement in enumerate(self.statements):
            for term in statement.claim.terms:
                found[term].append(at)
        return found

    @cached_property
    def by_wording(self) -> dict[str, list[Candidate]]:
        found = defaultdict(list)
        for statement in self.statements:
            found[statement.said].append(statement)
        return found

    @cached_property
    def replies_by_term(self) -> dict[str, list[Candidate]]:
        found = defaultdict(list)
        for reply in (statement for statement in self.statements if statement.passage.is_machine):
            for term in reply.claim.terms:
                found[term].append(reply)
        return found


def withdraw_forgotten(statements: Sequence[Candidate], links: Sequence[Link]) -> None:
    """A request to forget takes itself and its fact out of the memory, with the assistant's repeats of the fact."""
    lookup = _Lookup(statements)
    named = [link for at, request in enumerate(statements) if _asks_to_forget(request) for link in _named(lookup, at)]
    for own in by_later([link for link in (*links, *named) if not link[1].passage.is_machine]):
        likeliest, request, best = own[0]
        if _asks_to_forget(request) and best >= _FORGOTTEN:
            request.withdrawn = True
            for fact in (fact for fact, _, chance in own if chance >= _FORGOTTEN and not fact.passage.pinned):
                for telling in _tellings(fact, request, lookup):
                    telling.withdrawn, telling.needs[request] = True, "change"
        elif best >= _MAY_BE_FORGOTTEN and request.signals.forgetting >= _ASKS_TO_FORGET:
            likeliest.need(request, "frame")


def _asks_to_forget(statement: Candidate) -> bool:
    """Both the learned signal and the language's own words must say so, unless the signal is nearly certain."""
    chance = statement.signals.forgetting
    return chance >= _PLAINLY_ASKS or (chance >= _ASKS_TO_FORGET and statement.language.forget.search(statement.said))


def _named(lookup: _Lookup, at: int) -> Iterator[Link]:
    """The earlier statements that have every term of what a request names, as in "forget my door code"."""
    request = lookup.statements[at]
    said, found = request.said.lower(), request.language.forget.pattern.search(request.said.lower())
    # What is to be forgotten stands after the verb or, in a language that puts the verb last, before it.
    named = frozenset((terms(said[found.end() :].partition(",")[0]) or terms(said[: found.start()])) if found else ())
    if len(named) >= 2:
        holders = min((lookup.by_term[term] for term in named), key=len)
        for fact in (lookup.statements[earlier] for earlier in holders if earlier < at):
            if fact.speaker == request.speaker and named <= fact.claim.terms:
                yield fact, request, 1.0


def _tellings(fact: Candidate, request: Candidate, lookup: _Lookup) -> Iterator[Candidate]:
    yield from (one for one in lookup.by_wording[fact.said] if one.order < request.order and not one.passage.pinned)
    for reply in (reply for term in values_of(fact) for reply in lookup.replies_by_term[term]):
        if any(reply.passage.shares_a_sitting(one.passage) for one in (fact, request)):
            yield reply
