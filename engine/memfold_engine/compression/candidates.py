"""A candidate: the smallest thing that selection takes or leaves."""

from dataclasses import dataclass, field
from typing import Literal

from memfold_engine.compression.learned.signals import Signals
from memfold_engine.text.claims import Claim
from memfold_engine.text.language import Language
from memfold_engine.values import Passage, Vector
from memfold_schemas.notes import Period

Form = Literal["statement", "question", "answer", "block"]
Need = Literal["subject", "frame", "change", "agreement"]
"""Why one statement needs another: to say what it is about, to say that it is fiction or a secret, to say what became
of it, or to make a proposal and its acceptance one decision."""


@dataclass(slots=True, eq=False)
class Candidate:
    text: str
    """The words as a note will have them."""
    said: str
    """The words as they were said. The candidate is judged by these."""
    claim: Claim
    supports: tuple[Passage, ...]
    """The passages whose words it holds. The first gives its date and speaker."""
    speaker: str | None
    language: Language
    position: int = 0
    """Its place in its passage. A gap between two positions shows that something was left out."""
    form: Form = "statement"
    joint: str = ""
    """For a clause that does not start its sentence, the text that joined it to the clause before."""
    alone: bool = False
    """It is all that its passage says, so the passage's vector is its own."""
    signals: Signals = field(default_factory=Signals)
    area: str = ""
    situation: float = 0.0
    """The chance that it tells its speaker's present situation in that `area` of life, such as their home or job."""
    question: "Candidate | None" = None
    """For an answer, the statement that is written into it as its question."""

    needs: dict["Candidate", Need] = field(default_factory=dict)
    """The candidates that it comes with, or does not come at all."""
    unclear: float = 0.0
    """The chance that a reader cannot tell what it is about, even beside what it needs."""
    framed: float = 0.0
    """The chance that it stands in the frame that it needs."""
    changed: float = 0.0
    """The chance that a later statement changes it."""
    replaced_by: list["Candidate"] = field(default_factory=list)
    """The later statements that clearly make it untrue. A doubtful change is only a need."""
    withdrawn: bool = False
    """The user asked to forget it, or the app replaced its event. It is never chosen."""
    accepted: float = 0.0
    """The chance that it is a proposal which the user accepted."""
    to_the_assistant: bool = False
    """The user said it, in a conversation in which no other person takes part."""
    standing: bool = False
    absorbed: list["Candidate"] = field(default_factory=list)
    """Other candidates that say the same, and that this one stands for."""
    remark: str = ""
    """What memfold adds after it in brackets: how often it was said, or that it is outdated."""

    tokens: int = 0
    weights: dict[str, float] = field(default_factory=dict)
    """How much each of its terms tells."""
    reasons: dict[str, float] = field(default_factory=dict)
    """The factors that make it matter more or less, by name."""
    salience: float = 1.0
    """Only `salience.py` sets it."""
    topic: int | None = None
    period: Period = "day"

    passage: Passage = field(init=False)

    def __post_init__(self) -> None:
        self.passage = self.supports[0]

    @property
    def repeats(self) -> list[Passage]:
        return [repeat.passage for repeat in self.absorbed]

    @property
    def vector(self) -> Vector:
        return self.passage.vector

    @property
    def order(self) -> tuple[object, ...]:
        return *self.passage.order, self.position

    def need(self, other: "Candidate", why: Need) -> None:
        if other is not self:
            self.needs.setdefault(other, why)

    def needed_for(self, *reasons: Need) -> list["Candidate"]:
        return [other for other, why in self.needs.items() if why in reasons]
