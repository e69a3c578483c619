"""The pool: the passages that the next run reads again, so that its cost does not grow with the history."""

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
    return _with_what_changed_them(pool, material)


def _with_what_changed_them(pool: set[int], material: Material) -> set[int]:
    """A passage must never be read again without a later one that changed or withdrew any of its statements."""
    for statement in material.statements:
        if statement.passage.key in pool:
            pool.update(other.passage.key for other in statement.needed_for("change", "frame"))
    return pool
