"""Situations: whether a statement tells its speaker's present home, job or the like."""

from collections.abc import Sequence

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned.signals import read_chances
from memfold_engine.compression.learned.weights import shipped

AREAS = ("home", "job", "diet", "partner", "vehicle", "study", "medicine")
_A_FACT = 0.3


def read_situations(statements: Sequence[Candidate], known_model: bool) -> None:
    """Give each fact the area of life in which it most likely tells a situation, and the chance that it does."""
    facts = [one for one in statements if one.signals.fact >= _A_FACT and not (one.area or one.passage.is_machine)]
    said = [(one.said, one.passage, one.language) for one in facts]
    for fact, chances in zip(facts, read_chances(said, shipped().situations, known_model).tolist(), strict=True):
        fact.situation, fact.area = max(zip(chances, AREAS, strict=True))
