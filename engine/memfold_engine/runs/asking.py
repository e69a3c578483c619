"""One request to the LLM: the writer's reply, the checks, and then the judge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from memfold_engine.compression.llm import prompts
from memfold_engine.compression.llm.acceptance import Proposal, Revision, revise
from memfold_engine.compression.llm.judging import JudgeBatch
from memfold_engine.compression.llm.readings import Request
from memfold_engine.compression.llm.replies import Refused, read_reply
from memfold_engine.values import Count, Passage
from memfold_schemas.errors import MemfoldError

if TYPE_CHECKING:
    from memfold_engine.models.llm import Completion, Llm, Served

# The model counts with another tokenizer than memfold's.
_USABLE_WINDOW = 0.8


@dataclass
class Outcome:
    revision: Revision
    completions: list["Completion"] = field(default_factory=list)
    refusal: str | None = None
    """Why the whole reply is of no use."""
    prompt_refused: bool = False
    """The server would not take the request, but may take a part of it."""
    failure: MemfoldError | None = None
    """The LLM failed, so the passages wait for a later run."""


@dataclass
class Asker:
    writer: tuple["Llm", "Served"]
    judge: tuple["Llm", "Served"]
    salt: str
    known: Mapping[int, Passage]
    budget: int
    count: Count

    def ask(self, request: Request) -> Outcome:
        from memfold_engine.models.llm import PromptRefused

        outcome = Outcome(Revision(request))
        question = prompts.INSTRUCTIONS, prompts.request_text(request), prompts.reply_schema(request)
        try:
            completion = self._complete(self.writer, outcome, *question, prompts.reply_tokens(request))
            revision = revise(read_reply(completion.text, completion.cut_off), request, self.known, self.budget)
            for proposals, batch in list(self._batches(revision.proposals)):
                completion = self._complete(
                    self.judge, outcome, batch.system, batch.user, batch.schema, batch.reply_tokens
                )
                verdicts = batch.verdicts(completion.text, completion.cut_off)
                revision.refuse((one for one, holds in zip(proposals, verdicts, strict=True) if not holds), "judge")
            outcome.revision = revision
        except PromptRefused as refusal:
            outcome.refusal, outcome.prompt_refused = refusal.reason, True
        except Refused as refusal:
            outcome.refusal = refusal.reason
        except MemfoldError as error:
            outcome.failure = error
            if outcome.completions and not outcome.completions[-1].text.strip():
                outcome.refusal = "empty"
        return outcome

    def _batches(self, proposals: Sequence[Proposal]) -> Iterator[tuple[list[Proposal], JudgeBatch]]:
        """The proposals in batches that fit the judge's window."""
        if not proposals:
            return
        batch = JudgeBatch([(one.item.subject or "", one.item.text, one.evidence) for one in proposals])
        tokens = self.count(batch.system) + self.count(batch.user) + batch.reply_tokens
        if (middle := len(proposals) // 2) and tokens > _USABLE_WINDOW * self.judge[1].window:
            yield from self._batches(proposals[:middle])
            yield from self._batches(proposals[middle:])
        else:
            yield list(proposals), batch

    def _complete(
        self, model: tuple["Llm", "Served"], outcome: Outcome, system: str, user: str, schema: dict[str, Any], most: int
    ) -> "Completion":
        from memfold_engine.models.llm import Question

        return model[0].complete(model[1], Question(system, user, schema, most, self.salt), outcome.completions)
