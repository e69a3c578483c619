"""Having the LLM write notes for a run. Whatever goes wrong, the run goes on with extracts."""

import hashlib
import logging
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from memfold_engine.compression.llm import prompts
from memfold_engine.compression.llm.acceptance import Accepted, accept
from memfold_engine.compression.llm.blocks import BLOCK_TOKENS, Block, make_blocks, worth_a_note
from memfold_engine.compression.llm.replies import Refused, Verdicts, parse, read_reply
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics
from memfold_engine.embedding.passages import embed_notes
from memfold_engine.engine import Engine
from memfold_engine.prompt.rendering import line
from memfold_engine.runs.leases import Lease
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import log
from memfold_engine.storage import passages, summaries
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import User
from memfold_engine.triggers import back_off
from memfold_engine.values import Passage, Summary
from memfold_schemas.errors import MemfoldError, Unavailable

if TYPE_CHECKING:
    from memfold_engine.models.llm import Completion, Llm, Served

# What one run offers the LLM. If more is waiting, another run follows at the back of the queue.
_RUN_PASSAGES = 1000
_EARLIER_NOTES = 3
_RELATED = 0.6
# Longer than the longest back-off, so a failure that lasts is always this recent.
_RECENT = timedelta(minutes=15)


@dataclass
class Upgrade:
    """Whether the LLM still has material to read after this run."""

    more: bool = False
    failed: bool = False
    skipped: bool = False

    def schedule(self, engine: Engine, user: User) -> None:
        if self.skipped:
            return
        user.llm_failures = user.llm_failures + 1 if self.failed else 0
        if self.failed:
            user.upgrade_at = now() + back_off(engine.settings.retry_seconds, user.llm_failures)
        else:
            user.upgrade_at = now() if self.more else None


def awaiting(engine: Engine, connection: sa.Connection, user_id: int, through: int) -> list[int]:
    return passages.awaiting_llm(connection, user_id, through, _RUN_PASSAGES) if engine.llm else []


def check_llm(engine: Engine) -> str | None:
    """For `status`. A server may list its model and yet write nothing, which only the runs can tell."""
    if not engine.llm:
        return None
    detail = engine.llm.check()
    with engine.database.read() as connection:
        if error := summaries.waiting_error(connection, now() - _RECENT):
            raise Unavailable(f"Notes are waiting. {error}")
    return detail


def restore_vectors(lease: Lease, stored: Sequence[Summary]) -> None:
    """Embed and store the summaries that lost their vectors in a change of model."""
    if bare := [summary for summary in stored if not summary.vector.size]:
        _embed(lease.engine, bare)
        model = lease.engine.current_model()
        with lease.write() as (connection, user):
            lease.engine.check_model(connection, model)
            summaries.store(connection, user.id, bare)


def _embed(engine: Engine, written: Sequence[Summary]) -> None:
    for summary, vector in zip(written, embed_notes(engine, [s.text for s in written]), strict=True):
        summary.vector = vector


def add_summaries(lease: Lease, material: Material, topics: Topics) -> Upgrade:
    """Add what the LLM writes to `material`, and its labels to `topics`."""
    engine, user, run = lease.engine, lease.user, lease.run
    unread = [passage for passage in material.passages if passage.key in material.awaiting]
    if not (engine.llm and unread) or material.fits(run.budget or 0, engine.tokenizer.count):
        return Upgrade()
    if user.llm_failures and user.upgrade_at and user.upgrade_at > now() and run.trigger != "request":
        run.llm_error = "Not asked, because it failed a moment ago."
        return Upgrade(skipped=True)
    try:
        with metrics.STAGE.labels("llm").time():
            if worthy := _sift(lease, unread, material):
                _Reader(lease, engine.llm, material, topics).read(worthy)
    except MemfoldError as error:
        log("llm_failed", logging.WARNING, error, run=run.id)
        metrics.LLM_CALLS.labels(error.code).inc()
        run.llm_error, run.failed_at = str(error), now()
        return Upgrade(failed=True)
    return Upgrade(more=len(material.awaiting) == _RUN_PASSAGES)


def _sift(lease: Lease, unread: list[Passage], material: Material) -> list[Passage]:
    """Return the passages worth sending, and mark the others as no longer waiting for the LLM."""
    worthy = worth_a_note(material.extracts)
    with lease.write() as (connection, user):
        passages.set_awaiting(connection, user.id, [p.key for p in unread if p not in worthy], False)
    return [passage for passage in unread if passage in worthy]


@dataclass
class _Result:
    block: Block
    accepted: Accepted = field(default_factory=Accepted)
    completions: list["Completion"] = field(default_factory=list)
    replies_refused: Counter[str] = field(default_factory=Counter)
    failure: MemfoldError | None = None
    """The LLM failed, so the block waits for a later run."""


class _Reader:
    def __init__(self, lease: Lease, llm: "Llm", material: Material, topics: Topics) -> None:
        self.lease, self.engine, self.material, self.topics = lease, lease.engine, material, topics
        self.writer = llm, llm.served()
        self.judge = (judge, judge.served()) if (judge := self.engine.judge) else None
        self.salt = hashlib.sha256(lease.user.tenant.encode()).hexdigest()
        self.stopped = threading.Event()

    def read(self, unread: list[Passage]) -> None:
        """Blocks go out together, so that vLLM batches them, and each is stored as soon as it is back."""
        count = self.engine.tokenizer.count
        window = min(served.window for _, served in filter(None, (self.writer, self.judge)))
        size = min(BLOCK_TOKENS, prompts.block_size(window, count(prompts.INSTRUCTIONS)))
        blocks = make_blocks(unread, self.material.preceding, self.topics.of_passage, size, count)
        for block in blocks:
            block.earlier = self._related(block)
        failure = None
        with ThreadPoolExecutor(self.engine.settings.llm_concurrency, "memfold-llm") as pool:
            try:
                for future in as_completed([pool.submit(self._ask, block) for block in blocks]):
                    for result in future.result():
                        if result.failure:
                            failure = failure or result.failure
                            self._account(result)
                        else:
                            self._keep(result)
            finally:
                self.stopped.set()
        self.material.summaries.sort(key=lambda summary: (summary.passages, summary.text))
        if failure:
            raise failure

    def _related(self, block: Block) -> list[Summary]:
        vectors = [passage.vector for passage in block.lines]
        likeness = {note: max(float(note.vector @ vector) for vector in vectors) for note in self.material.summaries}
        closest = sorted(likeness, key=likeness.__getitem__, reverse=True)[:_EARLIER_NOTES]
        return [note for note in closest if likeness[note] >= _RELATED]

    def _ask(self, block: Block) -> list[_Result]:
        from memfold_engine.models.llm import PromptRefused

        if self.stopped.is_set():
            return []
        result = _Result(block)
        request = prompts.INSTRUCTIONS, prompts.block_text(block), prompts.reply_schema(block)
        try:
            completion = self._complete(self.writer, result, *request, prompts.reply_tokens(block))
            result.accepted = accept(read_reply(completion.text, completion.cut_off), block)
            self._judge(result)
        except PromptRefused as refusal:
            if halves := block.halves():
                spent = _Result(Block(), completions=result.completions)
                return [spent, *(part for half in halves for part in self._ask(half))]
            result.accepted, result.replies_refused = Accepted(), Counter([refusal.reason])
        except Refused as refusal:
            result.accepted, result.replies_refused = Accepted(), Counter([refusal.reason])
        except MemfoldError as error:
            self.stopped.set()
            result.accepted, result.failure = Accepted(), error
            if result.completions and not result.completions[-1].text.strip():
                result.replies_refused = Counter(["empty"])
        return [result]

    def _judge(self, result: _Result) -> None:
        written = result.accepted.summaries
        if not (self.judge and written):
            return
        said = {passage.key: line(passage.speaker, passage.text) for passage in result.block.lines}
        text = prompts.judge_text([(line(s.speaker, s.text), [said[key] for key in s.passages]) for s in written])
        schema, most = prompts.judge_schema(len(written)), 20 + 4 * len(written)
        completion = self._complete(self.judge, result, prompts.JUDGE_INSTRUCTIONS, text, schema, most)
        verdicts = parse(completion.text, completion.cut_off, Verdicts).supported
        if len(verdicts) != len(written):
            raise Refused("wrong_shape")
        result.accepted.summaries = [summary for summary, holds in zip(written, verdicts, strict=True) if holds]
        result.accepted.refused.update(["judge"] * verdicts.count(False))

    def _complete(
        self, model: tuple["Llm", "Served"], result: _Result, system: str, user: str, schema: dict[str, Any], most: int
    ) -> "Completion":
        from memfold_engine.models.llm import Question

        return model[0].complete(model[1], Question(system, user, schema, most, self.salt), result.completions)

    def _keep(self, result: _Result) -> None:
        """Store a block's summaries and mark the block as read.

        A block whose reply was refused is marked too, because at temperature 0 the LLM would give the same reply again.
        """
        _embed(self.engine, result.accepted.summaries)
        written = [summary for summary in result.accepted.summaries if summary.vector.any()]
        result.accepted.refused.update(["not_embedded"] * (len(result.accepted.summaries) - len(written)))
        result.accepted.summaries = written
        self._account(result)
        with self.lease.write() as (connection, user):
            summaries.store(connection, user.id, written)
            passages.set_awaiting(connection, user.id, [passage.key for passage in result.block.turns], False)
        self.material.summaries += written
        if result.accepted.label and result.block.topic in self.topics.new:
            self.topics.name(result.block.topic, result.accepted.label)

    def _account(self, result: _Result) -> None:
        cost = self.lease.run.cost
        for completion in result.completions:
            cost.llm_calls += 1
            cost.llm_input_tokens += completion.input_tokens
            cost.llm_output_tokens += completion.output_tokens
            metrics.LLM_CALLS.labels("answered").inc()
            metrics.LLM_TOKENS.labels("input").inc(completion.input_tokens)
            metrics.LLM_TOKENS.labels("output").inc(completion.output_tokens)
        cost.notes_accepted += len(result.accepted.summaries)
        cost.notes_refused = dict(Counter(cost.notes_refused) + result.accepted.refused)
        cost.replies_refused = dict(Counter(cost.replies_refused) + result.replies_refused)
        for outcome, notes in {"accepted": len(result.accepted.summaries), **result.accepted.refused}.items():
            metrics.LLM_NOTES.labels(outcome).inc(notes)
        for reason in result.replies_refused:
            metrics.LLM_REPLIES_REFUSED.labels(reason).inc()
