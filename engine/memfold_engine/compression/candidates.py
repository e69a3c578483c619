"""A candidate: the smallest thing that selection takes or leaves."""

from dataclasses import dataclass, field
from typing import Literal

from memfold_engine.text.claims import Claim
from memfold_engine.text.language import Language
from memfold_engine.values import Passage, Vector
from memfold_schemas.notes import Kind, Period

Form = Literal["statement", "question", "answer", "block"]


@dataclass(slots=True, eq=False)
class Candidate:
    text: str
    """As it will be written."""
    said: str
    """As it was said, which is what it is judged by."""
    claim: Claim
    supports: tuple[Passage, ...]
    """The passages whose words it holds. The first gives its date and speaker."""
    speaker: str | None
    language: Language
    position: int = 0
    """Its place in its passage. A gap between two shows that something was left out."""
    form: Form = "statement"
    kind: Kind = "extract"
    subject: str = ""
    """The "I" that was left off its text, for where the speaker's name is too far away to stand for it."""
    alone: bool = False
    """It is all that its passage says, so the passage's vector is its own."""
    own_vector: Vector | None = None
    importance: float | None = None
    """What the LLM gave it, from 0 to 1; None for an extract."""
    supersedes: tuple[int, ...] = ()
    tokens: int = 0
    weights: dict[str, float] = field(default_factory=dict)
    """How much each of its terms tells."""
    reasons: dict[str, float] = field(default_factory=dict)
    """The factors that make it matter more or less, by name."""
    salience: float = 1.0
    """Only `salience.py` sets it."""
    topic: int | None = None
    period: Period = "day"
    rolled_up: bool = False
    """It shares a digest with the rest of its speaker's and topic's candidates of that period."""
    absorbed: list["Candidate"] = field(default_factory=list)
    """Other candidates that say the same, and that this one stands for."""
    after: "Candidate | None" = None
    """It is taken only once this one has been: the clause that it hangs on, or the statement that changed it."""

    @property
    def passage(self) -> Passage:
        return self.supports[0]

    @property
    def repeats(self) -> list[Passage]:
        return [repeat.passage for repeat in self.absorbed]

    @property
    def vector(self) -> Vector:
        return self.passage.vector if self.own_vector is None else self.own_vector

    @property
    def order(self) -> tuple[object, ...]:
        return *self.passage.order, self.position
