"""Marking the events that other events replace. The marks do not depend on the order in which the events arrive.

A claim is in force once both of its events are stored. The exception is a ring of events that replace one another,
where no event would stay current. Within a ring, an event replaces only those that are earlier in time.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import sqlalchemy as sa

from memfold_engine.storage import passages, replacements
from memfold_engine.storage.replacements import Claim, Named
from memfold_engine.storage.users import User
from memfold_schemas.events import PostedEvent


def record(connection: sa.Connection, user: User, stored: Sequence[PostedEvent]) -> None:
    """Apply the claims that these newly stored events make or are named in. The caller locks and saves the user."""
    made = [Claim(event.id, replaced) for event in stored for replaced in event.replaces]
    if not (made or user.uses_replaces):
        return
    new = {event.id for event in stored}
    waiting = replacements.claims(connection, user.id, on=new) if user.uses_replaces else []
    if not (made or waiting):
        return
    user.uses_replaces = True
    user.revision += 1
    replacements.add_claims(connection, user.id, made)
    named = replacements.named(connection, user.id, {claim.replaced for claim in (*made, *waiting)})
    if waiting and not new.issuperset(named):
        # Claims lead both into the new events and out of them, so they may close a ring with older events.
        _mark_afresh(connection, user)
    else:
        added = _in_force([*made, *waiting], named)
        _mark(connection, user, named, {event: {*old.replaced_by, *added[event]} for event, old in named.items()})


def withdraw(connection: sa.Connection, user: User, deleted: Collection[str]) -> None:
    """Take back the claims of deleted events, so that the events which only they replaced are current again."""
    if user.uses_replaces:
        replacements.delete_claims(connection, user.id, deleted)
        _mark_afresh(connection, user)


def _mark_afresh(connection: sa.Connection, user: User) -> None:
    claims = replacements.claims(connection, user.id)
    ids = {claim.replaced for claim in claims}.union(replacements.of_user(connection, user.id))
    named = replacements.named(connection, user.id, ids)
    _mark(connection, user, named, _in_force(claims, named))


def _mark(connection: sa.Connection, user: User, named: Mapping[str, Named], marks: Mapping[str, set[str]]) -> None:
    changed = {old.seq: sorted(marks[event]) for event, old in named.items() if marks[event] != set(old.replaced_by)}
    replacements.set_replaced_by(connection, user.id, changed)
    if current_again := [seq for seq, ids in changed.items() if not ids]:
        passages.return_to_pool(connection, user.id, current_again)


def _in_force(claims: Iterable[Claim], named: Mapping[str, Named]) -> defaultdict[str, set[str]]:
    """Return, by id, the events that replace each event. Ids break a tie in time."""
    met = [claim for claim in claims if claim.replaced in named]
    ring = _rings(met)
    marks = defaultdict(set)
    for event, replaced in met:
        if ring[event] != ring[replaced] or (named[event].time, event) > (named[replaced].time, replaced):
            marks[replaced].add(event)
    return marks


def _rings(claims: Iterable[Claim]) -> dict[str, str]:
    """Give two events the same label if claims lead from each to the other. This is Kosaraju's algorithm."""
    onward, backward = defaultdict(list), defaultdict(list)
    for event, replaced in claims:
        onward[event].append(replaced)
        backward[replaced].append(event)
    seen: set[str] = set()
    finished = [event for start in onward for event in _depth_first(start, onward, seen)]
    seen.clear()
    return {event: start for start in reversed(finished) for event in _depth_first(start, backward, seen)}


def _depth_first(start: str, links: Mapping[str, list[str]], seen: set[str]) -> Iterator[str]:
    """Yield each unseen event that `start` leads to, after the events that it leads to in turn."""
    stack = [(start, False)]
    while stack:
        event, finished = stack.pop()
        if finished:
            yield event
        elif event not in seen:
            seen.add(event)
            stack += [(event, True), *((other, False) for other in links.get(event, ()))]
