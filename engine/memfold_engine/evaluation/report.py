"""What an evaluation found. A quality is the mean share of an answer's key terms that reach a prompt."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

_RESAMPLES = 2000


class Target(BaseModel, frozen=True):
    """How far to compress: to a budget, or by a share of each user's tokens."""

    budget: int | None = None
    cut: float | None = None

    def tokens(self, history_tokens: int) -> int:
        return self.budget or max(1, int(history_tokens * (1 - (self.cut or 0))))

    def __str__(self) -> str:
        return f"{self.budget:,} tokens" if self.budget else f"{100 * (self.cut or 0):g}% cut"


class Ratio(BaseModel):
    value: float
    low: float
    high: float


class Lost(BaseModel):
    """A question that the notes answer less well than the events did."""

    user: str
    question: str
    answer: str
    missing: list[str] = Field(description="Key terms that reached the prompt before, and no longer do.")
    dropped: list[str] = Field(description="Those of them that are nowhere in the context.")
    evidence: list[str]


class Marked(BaseModel):
    """The reader's two answers to a question. Each scores its word F1 or, if there is no answer, 1 for declining."""

    user: str
    question: str
    category: str | None
    answer: str | None = Field(description="Null if the history does not answer the question.")
    from_history: str
    from_context: str
    history: float
    context: float


class Reading(BaseModel):
    """How well the reader answered. A mean is null if it has no questions."""

    questions: int
    history: float | None = Field(description="Mean word F1 of the answers from the whole history.")
    context: float | None = Field(description="Mean word F1 of the answers from the whole context.")
    ratio: Ratio | None = Field(description="Context over history, with its 95% interval; null if history is 0.")
    unanswerable: int
    declined_history: float | None = Field(description="Share of the unanswerable questions that it declined.")
    declined_context: float | None


class Category(BaseModel):
    """The figures of a result for one category of question."""

    name: str
    questions: int = Field(description="All its questions, whether or not they are scored.")
    before: float | None
    after: float | None
    default: float | None
    context: float | None
    reader: Reading | None


class Result(BaseModel):
    """One point of a sweep, over all users."""

    target: Target
    clusters: int | None
    tokens_before: int
    tokens_after: int
    cut: float
    before: float = Field(description="Quality of recall over the events alone.")
    after: float = Field(description="Quality of recall over the notes alone.")
    ratio: Ratio | None = Field(description="After over before, with its 95% interval; null if before is 0.")
    default: float = Field(description="Quality of recall over both, which is the default scope.")
    context: float = Field(description="Quality of the whole context.")
    prompt_tokens: float = Field(description="Mean size of a recall in the default scope.")
    p50_ms: float
    p95_ms: float
    lost: list[Lost]
    categories: list[Category]
    reader: Reading | None
    answers: list[Marked] = Field(description="What the reader answered; empty without a reader.")


class Report(BaseModel):
    users: int
    questions: int
    unscored: int = Field(description="Questions left out because their answer has no key term.")
    unanswerable: int = Field(description="Questions left out because the history is not meant to answer them.")
    reader_model: str | None
    history: float = Field(description="Quality of the whole history, uncompressed.")
    prompt_budget: int
    top: int | None
    llm_errors: list[str] = Field(description="Why extracts took the place of a configured LLM.")
    results: list[Result]


def ratio_of(after: Sequence[float], before: Sequence[float]) -> Ratio | None:
    """A percentile bootstrap that resamples questions, each with both of its scores."""
    if not any(before):
        return None
    pairs, random = np.array([after, before]), np.random.default_rng(0)
    sums = (pairs[:, random.integers(len(before), size=len(before))].sum(axis=1) for _ in range(_RESAMPLES))
    low, high = np.percentile([above / below for above, below in sums if below], [2.5, 97.5])
    return Ratio(value=sum(after) / sum(before), low=low, high=high)
