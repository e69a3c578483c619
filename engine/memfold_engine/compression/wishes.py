"""Finding the user's wishes in events that a version does not mark as rules: new events, and pinned ones."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.material import statements_of
from memfold_engine.compression.standing import find_standing
from memfold_engine.text.caches import text_cache
from memfold_engine.values import Passage

_LONGEST_WISH = 2000
_ANY_TIME = datetime.min.replace(tzinfo=UTC)


def wishes_among(rules: Iterable[Candidate]) -> dict[int, str]:
    """The words of the rules that are clear without another event, by the key of their passage."""
    found: dict[int, set[Candidate]] = defaultdict(set)
    for rule in rules:
        subjects = list(rule.needed_for("subject"))
        if rule.form != "answer" and all(one.passage is rule.passage for one in subjects):
            found[rule.passage.key].update(subjects, [rule])
    return {key: _words(sorted(own, key=lambda one: one.order)) for key, own in found.items()}


def _words(statements: list[Candidate]) -> str:
    return " ".join(one.said for one in statements)


def is_a_wish(event: Passage) -> bool:
    """Whether the user wrote the event and it is mostly rules. A pin alone does not make a document a wish."""
    return event.is_user and len(event.text) <= _LONGEST_WISH and _is_mostly_rules(event.text)


@text_cache(1000)
def _is_mostly_rules(text: str) -> bool:
    statements = statements_of([Passage(0, "", text, _ANY_TIME, "user", "user")], {}, known_model=False, split=False)
    return 2 * len(wishes_among(find_standing(statements)).get(0, "")) >= len(text)
