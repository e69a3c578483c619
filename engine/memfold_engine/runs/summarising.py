"""Having the LLM keep a user's topic summaries up to date. Whatever goes wrong, the run goes on with extracts."""

import hashlib
import logging
from collections import Counter, deque
from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

import sqlalchemy as sa

from memfold_engine.compression.items import label_topics
from memfold_engine.compression.llm import prompts
from memfold_engine.compression.llm.readings import Reading, plan_readings
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics
from memfold_engine.embedding.passages import embed_notes
from memfold_engine.engine import Engine
from memfold_engine.runs.asking import Asker, Outcome
from memfold_engine.runs.leases import Lease
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import log
from memfold_engine.storage import passages, summaries
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import User
from memfold_engine.triggers import back_off
from memfold_engine.values import Summary
from memfold_schemas.errors import MemfoldError, Unavailable

if TYPE_CHECKING:
    from memfold_engine.models.llm import Llm

# What one run offers the LLM. If more is waiting, another run follows at the back of the queue.
_RUN_PASSAGES = 2000
# Longer than the longest back-off, so a failure that lasts is always this recent.
_RECENT = timedelta(minutes=15)
# After this many useless replies in a row, requests pause. Each further one doubles the pause.
_MOST_REFUSALS = 3
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 600, 86_400
_PAUSED = "Requests are paused, because the LLM's last replies failed the checks. It may be too small a model."
# A budget this many times the one that the items were written for has room for detail that they left out.
_MUCH_LARGER = 1.5


@dataclass
class Upgrade:
    """Whether the LLM still has material to read after this run."""

    more: bool = False
    failed: bool = False
    skipped: bool = False
    refusals: int | None = None
    """How many replies in a row have been useless, if the LLM was asked."""

    def schedule(self, engine: Engine, user: User) -> None:
        if self.skipped:
            return
        user.llm_failures = user.llm_failures + 1 if self.failed else 0
        user.llm_refusals = user.llm_refusals if self.refusals is None else self.refusals
        if self.failed:
            user.upgrade_at = now() + back_off(engine.settings.retry_seconds, user.llm_failures)
        elif (beyond := (self.refusals or 0) - _MOST_REFUSALS) >= 0:
            user.upgrade_at = now() + back_off(_FIRST_PAUSE_SECONDS, beyond + 1, _LONGEST_PAUSE_SECONDS)
        else:
            user.upgrade_at = now() if self.more else None


def awaiting(engine: Engine, connection: sa.Connection, user_id: int, through: int) -> list[int]:
    return passages.awaiting_llm(connection, user_id, through, _RUN_PASSAGES) if engine.llm else []


def check_llm(engine: Engine) -> str | None:
    """For `status`. A server may list its model and yet write nothing of use, which only the runs can tell."""
    if not engine.llm:
        return None
    detail = engine.llm.check()
    with engine.database.read() as connection:
        if error := summaries.waiting_error(connection, now() - _RECENT):
            raise Unavailable(f"Notes are waiting. {error}")
        if paused := summaries.paused_users(connection, _MOST_REFUSALS, now()):
            raise Unavailable(f"{_PAUSED} Users affected: {paused}.")
    return detail


def read_again_if_the_budget_grew(lease: Lease) -> None:
    engine, budget = lease.engine, lease.run.budget or 0
    with engine.database.read() as connection:
        written_for = summaries.largest_budget(connection, lease.user.id) if engine.llm else 0
    if written_for and budget >= _MUCH_LARGER * written_for:
        with lease.write() as (connection, user):
            passages.await_all(connection, user.id)
            summaries.set_budget(connection, user.id, budget)


def restore_vectors(lease: Lease, stored: Sequence[Summary]) -> None:
    """Embed and store the summaries that lost their vectors in a change of model."""
    if bare := [summary for summary in stored if not summary.vector.size]:
        _embed(lease.engine, bare)
        model = lease.engine.current_model()
        with lease.write() as (connection, user):
            lease.engine.check_model(connection, model)
            summaries.store(connection, user.id, bare)


def _embed(engine: Engine, written: Sequence[Summary]) -> None:
    texts = [f"{summary.subject}: {summary.text}" if summary.subject else summary.text for summary in written]
    for summary, vector in zip(written, embed_notes(engine, texts), strict=True):
        summary.vector = vector


def add_summaries(lease: Lease, material: Material, topics: Topics) -> Upgrade:
    """Bring the items in `material` up to date, and give `topics` the LLM's labels."""
    engine, user, run = lease.engine, lease.user, lease.run
    more = len(material.awaiting) == _RUN_PASSAGES
    _drop_withdrawn(lease, material)
    if not (engine.llm and material.awaiting) or material.fits(run.budget or 0, engine.tokenizer.count):
        return Upgrade(skipped=_is_paused(user))
    if _is_paused(user) and run.trigger != "request":
        run.llm_error = _PAUSED
        return Upgrade(skipped=True)
    if user.llm_failures and user.upgrade_at and user.upgrade_at > now() and run.trigger != "request":
        run.llm_error = "Not asked, because it failed a moment ago."
        return Upgrade(skipped=True)
    reader = _Reader(lease, material)
    try:
        with metrics.STAGE.labels("llm").time():
            reader.read(engine.llm)
    except MemfoldError as error:
        log("llm_failed", logging.WARNING, error, run=run.id)
        metrics.LLM_CALLS.labels(error.code).inc()
        run.llm_error, run.failed_at = str(error), now()
        return Upgrade(failed=True, refusals=reader.refusals)
    label_topics(material, topics)
    if reader.refusals >= _MOST_REFUSALS:
        run.llm_error = _PAUSED
    return Upgrade(more=more, refusals=reader.refusals)


def _is_paused(user: User) -> bool:
    return user.llm_refusals >= _MOST_REFUSALS and user.upgrade_at is not None and user.upgrade_at > now()


def _drop_withdrawn(lease: Lease, material: Material) -> None:
    """Delete the items that cite a replaced or forgotten event, and have their other sources read again."""
    if gone := [summary for summary in material.summaries if not material.upholds(summary)]:
        keys = {key for summary in gone for key in summary.passages} & material.by_key.keys()
        with lease.write() as (connection, user):
            summaries.delete(connection, user.id, gone)
            passages.set_awaiting(connection, user.id, keys)
        material.summaries = [summary for summary in material.summaries if summary not in gone]
        material.awaiting |= keys
        material.summarised -= keys


class _Reader:
    def __init__(self, lease: Lease, material: Material) -> None:
        self.lease, self.engine, self.material = lease, lease.engine, material
        self.refusals = lease.user.llm_refusals
        self.failure: MemfoldError | None = None

    def read(self, llm: "Llm") -> None:
        engine, budget, count = self.engine, self.lease.run.budget or 0, self.engine.tokenizer.count
        writer = llm, llm.served()
        judge = (engine.judge, engine.judge.served()) if engine.judge else writer
        limits = prompts.limits(writer[1].window, count(prompts.INSTRUCTIONS))
        readings = plan_readings(self.material, budget, limits, count)
        sent = {turn.key for reading in readings for exchange in reading.unread for turn in exchange}
        left_out = self.material.awaiting - sent
        self._store([], [], left_out, left_out - self.material.withdrawn)
        salt = hashlib.sha256(self.lease.user.tenant.encode()).hexdigest()
        known = {p.key: p for p in self.material.preceding.values()} | self.material.by_key
        self._ask_all(Asker(writer, judge, salt, known, budget, count), deque(readings))
        if self.failure:
            raise self.failure

    def _ask_all(self, asker: Asker, waiting: deque[Reading]) -> None:
        """Topics go out together, so that vLLM batches them, and each is stored as soon as it is back.

        After a pause, one request goes out alone, and the others follow only if its reply is of use.
        """
        most, trial = self.engine.settings.llm_concurrency, True
        asked: dict[Future[Outcome], Reading] = {}
        with ThreadPoolExecutor(most, "memfold-llm") as pool:
            while True:
                room = 0 if self.failure else most if self.refusals < _MOST_REFUSALS else int(trial)
                while waiting and len(asked) < room:
                    reading = waiting.popleft()
                    asked[pool.submit(asker.ask, reading.request())] = reading
                if not asked:
                    return
                for future in wait(asked, return_when=FIRST_COMPLETED).done:
                    reading, outcome = asked.pop(future), future.result()
                    if self._settle(reading, outcome):
                        trial = False
                    self._account(outcome)
                    if reading.slices:
                        waiting.appendleft(reading)

    def _settle(self, reading: Reading, outcome: Outcome) -> bool:
        """Store what came of a request. Returns False if its passages are still to be read.

        Passages whose reply was refused count as read, because at temperature 0 the reply would be the same again.
        """
        revision = outcome.revision
        if outcome.failure:
            self.failure = self.failure or outcome.failure
            return False
        if outcome.prompt_refused and reading.halve(too_long=outcome.refusal == "too_long"):
            outcome.refusal = None
            return False
        _embed(self.engine, revision.written)
        revision.refuse((one for one in revision.proposals if not one.item.vector.any()), "not_embedded")
        gone = [] if outcome.refusal else revision.gone(self.engine.tokenizer.count)
        self._store(gone, revision.written, {turn.key for turn in revision.request.turns}, revision.summarised())
        reading.advance(gone, revision.written)
        self.refusals = self.refusals + 1 if outcome.refusal or revision.mostly_refused else 0
        return True

    def _store(
        self, gone: Sequence[Summary], written: Sequence[Summary], read: Collection[int], summarised: set[int]
    ) -> None:
        material = self.material
        # Summaries without a subject were written turn by turn. They serve until items stand for their passages.
        gone = [*gone, *(old for old in material.summaries if not old.subject and old.passages[0] in summarised)]
        with self.lease.write() as (connection, user):
            summaries.delete(connection, user.id, gone)
            summaries.store(connection, user.id, written)
            passages.set_read(connection, user.id, read, summarised)
        material.summaries = [summary for summary in material.summaries if summary not in gone] + list(written)
        material.summarised = material.summarised.difference(read) | summarised

    def _account(self, outcome: Outcome) -> None:
        cost, revision = self.lease.run.cost, outcome.revision
        for completion in outcome.completions:
            cost.llm_calls += 1
            cost.llm_input_tokens += completion.input_tokens
            cost.llm_output_tokens += completion.output_tokens
            metrics.LLM_CALLS.labels("answered").inc()
            metrics.LLM_TOKENS.labels("input").inc(completion.input_tokens)
            metrics.LLM_TOKENS.labels("output").inc(completion.output_tokens)
        cost.notes_accepted += len(revision.proposals)
        cost.notes_refused = dict(Counter(cost.notes_refused) + revision.refused)
        for result, notes in {"accepted": len(revision.proposals), **revision.refused}.items():
            metrics.LLM_NOTES.labels(result).inc(notes)
        if outcome.refusal:
            cost.replies_refused = dict(Counter(cost.replies_refused) + Counter([outcome.refusal]))
            metrics.LLM_REPLIES_REFUSED.labels(outcome.refusal).inc()
