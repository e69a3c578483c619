"""Leads: the statements with which a user opens a sitting, which say what its later turns are about."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.subjects import has_a_name, telling_terms
from memfold_engine.values import Passage

# A sitting has moved on after this many turns.
LEAD_TURNS = 14
# A statement says enough by itself if it is this long, or if it has a name and seems to depend on nothing.
_ENOUGH_BYTES, _CLEAR = 100, 0.25
_A_FACT, _A_RULE = 0.1, 0.3
_LONGEST_LEAD_BYTES = 160


def tie_leads(of_passage: Mapping[Passage, Sequence[Candidate]]) -> None:
    """A sentence such as "we got a credit" looks complete, so no model can tell that it needs "the trip is off"."""
    for sitting in _sittings(of_passage):
        if not (sitting[0].is_user and any(turn.is_machine for turn in sitting)):
            continue
        later = [statement for turn in sitting[1:] for statement in of_passage[turn]]
        leads = _leads(of_passage[sitting[0]], later)
        for statement in filter(_may_go_on, [*of_passage[sitting[0]], *later]):
            for lead in leads:
                if lead.order < statement.order:
                    statement.need(lead, "subject")


def _sittings(of_passage: Mapping[Passage, Sequence[Candidate]]) -> Iterator[list[Passage]]:
    """The first turns of each sitting."""
    sittings: list[list[Passage]] = []
    latest: dict[str | None, list[Passage]] = {}
    for passage in of_passage:
        own = latest.get(passage.conversation)
        if own is None or not passage.shares_a_sitting(own[-1]):
            sittings.append(own := [])
            latest[passage.conversation] = own
        own.append(passage)
    for own in sittings:
        yield [turn for turn in own[: 2 * LEAD_TURNS] if abs(turn.seq - own[0].seq) <= LEAD_TURNS]


def _leads(opening: Sequence[Candidate], later: Sequence[Candidate]) -> list[Candidate]:
    """The first statement that names something, and the one whose words the later turns take up most."""
    uses = Counter(term for statement in later for term in statement.claim.terms)
    stated = [one for one in opening if one.form == "statement" and one.signals.fact >= _A_FACT]
    # A question is the lead only if the assistant asks back, since a question that is answered is done with.
    asked = [one for one in opening if one.form == "question" and any(other.form == "answer" for other in later[:3])]
    taken_up = {
        one: sum(uses[term] for term in named)
        for one in stated or asked
        if one.signals.standing < 2 * _A_RULE
        and len(one.said.encode()) <= _LONGEST_LEAD_BYTES
        and (named := telling_terms(one))
    }
    return [next(iter(taken_up)), max(taken_up, key=taken_up.__getitem__)] if taken_up else []


def _may_go_on(statement: Candidate) -> bool:
    signals = statement.signals
    if not statement.passage.is_user or signals.standing >= _A_RULE or statement.form == "block":
        return False
    brief = len(statement.said.encode()) < _ENOUGH_BYTES and not has_a_name(statement)
    return brief or signals.dependent >= _CLEAR
