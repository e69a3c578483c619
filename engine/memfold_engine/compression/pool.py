"""The pool: the passages that the next run reads again, so that its cost does not grow with the history."""

from collections import defaultdict

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.material import Material
from memfold_engine.compression.remarks import MOST_SOURCES
from memfold_engine.compression.selection import Selection

_POOL_BUDGETS = 8
_SMALLEST_POOL_TOKENS = 20_000
_CHARACTERS_PER_TOKEN = 4


def next_pool(material: Material, selection: Selection, budget: int) -> set[int]:
    """The passages behind the version, and behind what would be chosen next if the budget were several times larger."""
    room = max(_SMALLEST_POOL_TOKENS, _POOL_BUDGETS * budget) * _CHARACTERS_PER_TOKEN
    sizes = {passage.key: len(passage.text) for passage in material.passages}
    if sum(sizes.values()) <= room:
        return set(sizes)
    in_version = len(selection.taken)
    selection.fill(room / _CHARACTERS_PER_TOKEN)
    pool: set[int] = set()
    for rank, candidate in enumerate(selection.taken):
        if rank >= in_version and room <= 0:
            break
        keys = {p.key for p in (*candidate.supports, *candidate.repeats[-MOST_SOURCES:]) if p.key in sizes} - pool
        room -= sum(sizes[key] for key in keys)
        pool |= keys
    return _with_what_they_need(pool, material)


def _with_what_they_need(pool: set[int], material: Material) -> set[int]:
    """A passage is never read again without those that its statements need, as it would then seem to need nothing."""
    of_key: dict[int, list[Candidate]] = defaultdict(list)
    for statement in material.statements:
        of_key[statement.passage.key].append(statement)
    waiting = list(pool)
    for key in waiting:
        needed = {other.passage.key for one in of_key[key] for other in one.needs} - pool
        pool |= needed
        waiting += needed
    return pool
