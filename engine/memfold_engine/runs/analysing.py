"""Analysing a user's passages once, during a run, so that no recall has to."""

from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.compression.analysis import analyse, edition
from memfold_engine.compression.learned.weights import knows_model
from memfold_engine.compression.material import listeners_of
from memfold_engine.engine import Engine
from memfold_engine.runs.gathering import preceding
from memfold_engine.storage import events, passages
from memfold_engine.storage.users import User
from memfold_engine.values import Passage


class Analysed(NamedTuple):
    """The passages of the events from one seq through another, and their analyses."""

    after: int
    through: int
    passages: list[Passage]
    by_key: dict[int, str]

    def save(self, connection: sa.Connection, user: User) -> None:
        passages.set_analyses(connection, user.id, self.by_key)
        user.analysed_seq, user.analysed_by = self.through, edition()


def analyse_next(engine: Engine, user: User, through: int, most: int, tokens: int) -> Analysed:
    """Analyse at most so many events and tokens. They are the run's new events, unless an upgrade left older ones."""
    after = user.analysed_seq if user.analysed_by == edition() else 0
    if after >= through:
        return Analysed(after, after, [], {})
    with engine.database.read() as connection:
        end = events.slice_end(connection, user.id, after, through, most, tokens)
        found = passages.between(connection, user.id, after, end)
        endings = preceding(connection, user.id, found)
    return Analysed(after, end, found, analyse(listeners_of(found, endings), knows_model(engine.model.probe)))
