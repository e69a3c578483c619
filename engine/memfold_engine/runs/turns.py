"""A run: from a user's new events to their next version.

A run works in turns of bounded size. Between turns it goes to the back of the queue, so that one user's bulk import
delays others by one turn at most. The server's threads and the Celery task take turns with the same code.
"""

import logging
import time
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from memfold_engine.compression.folding import Folded, fold
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics, arrange
from memfold_engine.embedding import failing_events
from memfold_engine.embedding.passages import cut, embed, embed_through
from memfold_engine.engine import Engine
from memfold_engine.runs import leases, summarising
from memfold_engine.runs.amendments import amended
from memfold_engine.runs.analysing import Analysed, analyse_next
from memfold_engine.runs.commit import commit
from memfold_engine.runs.gathering import gather
from memfold_engine.runs.leases import Lease, LeaseLost
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import explain, log
from memfold_engine.storage import events, notes, passages, runs, users
from memfold_engine.storage.passages import Pool
from memfold_engine.storage.users import Owner, User
from memfold_engine.triggers import has_churned
from memfold_engine.values import Passage, seq_of
from memfold_schemas.versions import Run, Trigger, Version

_TURN_EVENTS = 2000
_TURN_TOKENS = 120_000
_EMBEDDING_SECONDS = 3


def request_run(engine: Engine, owner: Owner, budget: int | None, create: bool = True) -> tuple[int, Run]:
    """Queue a run, and return the user's id with it."""
    with engine.database.write() as connection:
        user = users.lock_or_create(connection, [owner])[owner] if create else users.require(connection, owner, True)
        if budget is not None:
            user.target_tokens = budget
            user.revision += 1
        user.held = False
        run = runs.enqueue(connection, user, "request")
        users.save(connection, engine.thresholds, user)
    engine.wake()
    return user.id, run.public(owner.name)


def take_turn(engine: Engine, user_id: int) -> bool:
    """Do the user's next turn, if one is due and nobody else holds their lease. True if it did."""
    lease = leases.acquire(engine, user_id)
    if lease:
        take_leased_turn(lease)
    return lease is not None


def take_leased_turn(lease: Lease) -> None:
    """Do one turn. If it fails, the run records the reason and nothing is raised."""
    engine, user_id = lease.engine, lease.user.id
    fields: dict[str, Any] = {"run": lease.run.id, "user_id": user_id, "trigger": lease.run.trigger}
    try:
        with engine.renewing(lease.extend):
            _Turn(lease).take()
        log("run_turn", state=lease.run.state, version=lease.run.version, seconds=lease.run.cost.seconds, **fields)
    except LeaseLost:
        log("run_overtaken", logging.WARNING, **fields)
        metrics.RUNS.labels(lease.run.trigger, "overtaken").inc()
    except Exception as error:  # noqa: BLE001
        # The turn ends here, and the run keeps the reason.
        log("run_failed", logging.ERROR, error, attempts=lease.run.attempts, **fields)
        with suppress(LeaseLost):
            lease.run.version = lease.run.finished = None
            lease.fail(explain(error))
    engine.wake()


class _Turn:
    def __init__(self, lease: Lease) -> None:
        self.lease, self.engine, self.user, self.run = lease, lease.engine, lease.user, lease.run
        self.through, self.budget = self.run.through_seq or 0, self.run.budget or 0
        self.started = time.monotonic()
        self.analysed: Analysed | None = None

    def take(self) -> None:
        pool, labels, end = self._plan()
        if not self._embed(max(end, seq_of(max(pool.topics, default=0)))):
            return
        if self.run.attempts >= failing_events.FIRST_CAREFUL_ATTEMPT:
            self._set_aside_failing_events(pool.through_seq, end)
        # A run that has failed once neither analyses nor amends, in case that was what failed.
        if self.run.attempts <= 1:
            with metrics.STAGE.labels("select").time():
                self.analysed = analyse_next(self.engine, self.user, end, _TURN_EVENTS, _TURN_TOKENS)
        last = end >= self.through
        recluster = last and self._needs_new_topics(pool)
        if last and not recluster and self._amend(pool, labels):
            return
        summarising.read_again_if_the_budget_grew(self.lease)
        material = gather(self.engine, self.user.id, pool, end, last)
        summarising.restore_vectors(self.lease, material.summaries)
        with metrics.STAGE.labels("cluster").time():
            method = self.engine.settings.clustering
            topics = arrange(material.passages, pool.topics, labels, recluster, method, self.budget)
        upgrade = summarising.add_summaries(self.lease, material, topics) if last else None
        with metrics.STAGE.labels("select").time():
            folded = fold(material, topics, self.budget, self.engine.tokenizer.count)
        renamed = {number: label for number, label in topics.labels.items() if labels.get(number) != label}
        with metrics.STAGE.labels("commit").time(), self.lease.write() as (connection, user):
            self._save_progress(connection, user, self._next_pool(end, material, topics, folded), renamed)
            if upgrade is None:
                self.lease.give_way(user)
                return
            version = commit(self.lease, connection, user, folded, recluster)
            if recluster:
                notes.prune_topics(connection, user.id, set(topics.of_passage.values()))
            upgrade.schedule(self.engine, user)
            self.lease.finish(connection, user)
        _count_done(self.run.trigger, version)

    def _amend(self, pool: Pool, labels: dict[int, str]) -> bool:
        """Finish the run by adding its few events to the current version, if that is all that they call for."""
        with metrics.STAGE.labels("select").time():
            if not (found := self.analysed and amended(self.lease, pool, labels, self.analysed)):
                return False
        with metrics.STAGE.labels("commit").time(), self.lease.write() as (connection, user):
            self._save_progress(connection, user, found.pool, {})
            version = commit(self.lease, connection, user, found.folded, reclustered=False, stored=found.stored)
            self.lease.finish(connection, user)
        _count_done(self.run.trigger, version)
        return True

    def _embed(self, through: int) -> bool:
        """Embed events for a few seconds. If some remain, end the turn and return False.

        Embedding is most of the work of a large import.
        """
        if embed_through(self.engine, self.user.id, through, _EMBEDDING_SECONDS):
            return True
        with self.lease.write() as (_, user):
            self._count_time()
            self.lease.give_way(user)
        return False

    def _count_time(self) -> None:
        self.run.cost.seconds = round(self.run.cost.seconds + time.monotonic() - self.started, 3)

    def _plan(self) -> tuple[Pool, dict[int, str], int]:
        """Return the pool to start from, the topics' labels, and the last seq that this turn reads."""
        user_id = self.user.id
        with self.engine.database.read() as connection:
            self.engine.check_model(connection)
            pool = passages.load_pool(connection, user_id)
            if self.budget > pool.budget and not pool.complete:
                # The pool was chosen for a smaller budget, so the history is read again from its start.
                pool = Pool(topics=pool.topics)
            end = events.slice_end(connection, user_id, pool.through_seq, self.through, _TURN_EVENTS, _TURN_TOKENS)
            return pool, notes.labels(connection, user_id), end

    def _set_aside_failing_events(self, after: int, end: int) -> None:
        def trial(event: Passage) -> None:
            pieces = cut(event)
            embed(self.engine, pieces)
            fold(Material(pieces, complete=False), Topics(), self.budget, self.engine.tokenizer.count)

        for _ in failing_events.screen(self.engine, self.user.id, after, end, trial):
            with self.lease.write():
                # Progress was made, and the next failing event may need attempts of its own.
                self.run.attempts = failing_events.FIRST_CAREFUL_ATTEMPT

    def _needs_new_topics(self, pool: Pool) -> bool:
        has_topics = self.user.clustered_at is not None and any(pool.topics.values())
        asked = self.run.trigger in ("schedule", "erasure")
        return asked or not has_topics or has_churned(self.user, self.engine.thresholds)

    def _next_pool(self, end: int, material: Material, topics: Topics, folded: Folded) -> Pool:
        complete = material.complete and len(folded.pool) == len(material.passages)
        return Pool(end, self.budget, complete, {key: topics.of_passage.get(key) for key in sorted(folded.pool)})

    def _save_progress(self, connection: sa.Connection, user: User, pool: Pool, renamed: dict[int, str]) -> None:
        if self.analysed:
            self.analysed.save(connection, user)
        passages.save_pool(connection, self.user.id, pool)
        notes.set_labels(connection, self.user.id, renamed)
        self.run.done_seq = pool.through_seq
        self._count_time()


def _count_done(trigger: Trigger, version: Version) -> None:
    metrics.RUNS.labels(trigger, "done").inc()
    metrics.TOKENS.labels("before").inc(version.source_tokens)
    metrics.TOKENS.labels("after").inc(version.tokens)
