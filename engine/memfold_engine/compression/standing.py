"""The standing part: the user's own rules for the assistant, and their lasting preferences and constraints."""

from collections.abc import Sequence
from itertools import accumulate

from memfold_engine.compression.candidates import Candidate
from memfold_engine.text.languages import any_language
from memfold_engine.values import Passage

# Missing a rule costs more than a few lines that are none. So the first rules are taken at a lower chance.
_CERTAIN, _LIKELY, _POSSIBLE = 0.9, 0.6, 0.3
_FIRST_RULES_BYTES, _ACKNOWLEDGEMENT_BYTES = 800, 200
_VITAL, _CHANGED = 0.7, 0.5
# A rule under a frame that is this clear is part of a story or of someone else's text.
_CLEAR_FRAME = _DEPENDENT = 0.5


def find_standing(statements: Sequence[Candidate]) -> list[Candidate]:
    """The statements that should be standing, most certain first. A rule that was changed gives way to the new one."""
    chances: dict[Candidate, float] = {}
    for statement in filter(is_the_users_own, statements):
        chance = max(_chance(telling) for telling in (statement, *statement.absorbed))
        if chance >= _POSSIBLE:
            for current in statement.replaced_by or [statement]:
                if current.passage.is_user and not current.replaced_by:
                    chances[current] = max(chance, chances.get(current, 0))
    discussed = {one.passage.previous for one in statements if _is_a_long_reply(one.passage)}
    clear = (rule for rule, chance in chances.items() if _is_clear(rule, chance, rule.passage.seq in discussed))
    ranked = sorted(clear, key=lambda statement: -chances[statement])
    sizes = accumulate(len(rule.said.encode()) for rule in ranked)
    return [
        rule for rule, size in zip(ranked, sizes, strict=True) if chances[rule] >= _LIKELY or size <= _FIRST_RULES_BYTES
    ]


def _is_a_long_reply(passage: Passage) -> bool:
    return passage.is_machine and not passage.is_tool and len(passage.text.encode()) > _ACKNOWLEDGEMENT_BYTES


def _is_clear(rule: Candidate, chance: float, discussed: bool) -> bool:
    """A doubtful rule must stand alone. An assistant acknowledges a rule briefly, but answers news at length."""
    if chance < _LIKELY:
        return not (discussed or rule.needed_for("subject", "change"))
    return chance >= _CERTAIN or all(
        one.passage is rule.passage or one.signals.standing >= _LIKELY for one in rule.needed_for("subject")
    )


def _chance(statement: Candidate) -> float:
    language = statement.language
    own = statement.form == "answer" or not language.first_person.isdisjoint(statement.said.lower().split()[:2])
    vital = own and statement.form != "question" and any_language().vital.search(statement.said)
    return max(
        min(statement.signals.standing * 2, _POSSIBLE) if language.lasting.search(statement.said) else 0,
        statement.signals.standing,
        _VITAL if vital and (statement.form == "answer" or statement.signals.standing >= 0.1) else 0,
    )


def is_the_users_own(statement: Candidate) -> bool:
    """A pasted document, a quotation and a line of a role-play are not the user's wishes."""
    quoted = statement.said.startswith(('"', "“", "「", ">")) and statement.form != "answer"
    framed = any(frame.signals.frame >= _CLEAR_FRAME for frame in statement.needed_for("frame"))
    of_another = statement.signals.dependent >= _DEPENDENT and statement.language.refers_back.match(statement.said)
    pasted = statement.passage.parts > 2 and 0 < statement.passage.part < statement.passage.parts - 1
    return (
        statement.to_the_assistant
        and statement.form != "block"
        and not (statement.withdrawn or quoted or framed or pasted or of_another)
    )


def likely_changes(rule: Candidate) -> list[Candidate]:
    """What the user later said in place of the rule, newest first."""
    changes = filter(is_the_users_own, rule.needed_for("change") if rule.changed >= _CHANGED else ())
    return sorted(changes, key=lambda change: change.order, reverse=True)


def mark_standing(rule: Candidate, taken: Sequence[Candidate]) -> None:
    """`taken` are the rule and what it needs. They stand together, or stay in the body if some are not the user's."""
    needed = [other for other in rule.needs if not other.standing]
    if taken and all(one.passage.is_user for one in (*taken, *needed)):
        for one in (*taken, *needed):
            one.standing = True


def stands_whole(statements: Sequence[Candidate]) -> bool:
    """Whether an event that is kept word for word belongs in the standing part: it is mostly rules, and clear alone."""
    share = sum(len(one.said) for one in statements if one.standing) / max(1, sum(len(one.said) for one in statements))
    clear = all(one.form != "answer" and all(o.passage is one.passage for o in one.needs) for one in statements)
    return share >= 0.5 and clear
