"""Weighing an event's statements again, as a run would."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.folding import Plan
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics
from memfold_engine.engine import Engine
from memfold_engine.reads.forgetting import first_passages, forgotten_among, material_of
from memfold_engine.storage import notes, passages, queries
from memfold_engine.storage.users import User
from memfold_engine.text.caches import text_cache
from memfold_engine.values import passage_key, seq_of
from memfold_schemas.versions import Version

MOST_PASSAGES = 150
"""How much of one event is weighed."""

_NEIGHBOURS = 2
# A larger pool is sampled, so that the cost is the same for any budget.
_MOST_POOLED = 1500


@dataclass
class Weighed:
    material: Material
    needed: dict[Candidate, float] = field(default_factory=dict)
    """The budget at which selection reaches each statement."""
    whole_history: bool = False
    """No passage was left out of the comparison."""

    def __post_init__(self) -> None:
        self.stand_ins = {repeat: kept for kept in self.material.extracts for repeat in kept.absorbed}
        self.forgotten = forgotten_among(self.material.statements)
        self.of_event: dict[int, list[Candidate]] = defaultdict(list)
        for statement in self.material.statements:
            self.of_event[statement.passage.seq].append(statement)


def among_neighbours(engine: Engine, user: User, seq: int) -> Weighed:
    with engine.database.read() as connection:
        near = first_passages(connection, user.id, range(max(1, seq - _NEIGHBOURS), seq + _NEIGHBOURS + 1))
        own = passages.by_key(connection, user.id, range(passage_key(seq), passage_key(seq, MOST_PASSAGES)))
        material = material_of(connection, (*near, *own))
        material.queries = queries.latest(connection, user.id)
    return Weighed(material)


def among_the_pool(engine: Engine, user: User, version: Version, near: Collection[int]) -> Weighed:
    """Weigh the passages with the keys in `near` against those that a run chooses among."""
    with engine.database.read() as connection:
        pool = passages.load_pool(connection, user.id)
    keys = sorted(key for key in pool.topics if seq_of(key) <= user.folded_seq)
    stride = math.ceil(len(keys) / _MOST_POOLED) or 1
    chosen = frozenset((*keys[::stride], *(key for key in near if seq_of(key) <= user.folded_seq)))
    return _ranked(engine, user.id, user.revision, chosen, stride, version.budget)


@text_cache(4)
def _ranked(engine: Engine, user_id: int, _revision: int, keys: frozenset[int], stride: int, budget: int) -> Weighed:
    with engine.database.read() as connection:
        pool = passages.load_pool(connection, user_id)
        material = material_of(connection, passages.by_key(connection, user_id, keys))
        material.queries = queries.latest(connection, user_id)
        labels = notes.labels(connection, user_id)
    topics = Topics({key: topic for key, topic in pool.topics.items() if topic and topic in labels}, labels)
    plan = Plan(material, topics, max(1, budget // stride), engine.tokenizer.count)
    plan.choose(math.inf)
    taken = plan.selection.taken
    totals = list(accumulate(one.tokens for one in taken))
    # Headings and speakers' names are spread evenly over the statements.
    needed = {one: stride * plan.selection.spent * total / totals[-1] for one, total in zip(taken, totals, strict=True)}
    return Weighed(material, needed, pool.complete)
