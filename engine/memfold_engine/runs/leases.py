"""The lease that lets only one worker run for a user at a time.

The lease is a token and an expiry in the user's row. Every write of a turn checks the token.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from memfold_engine.engine import Engine
from memfold_engine.runtime import metrics
from memfold_engine.storage import runs, users
from memfold_engine.storage.columns import now
from memfold_engine.storage.runs import StoredRun
from memfold_engine.storage.users import User
from memfold_engine.triggers import back_off, next_run
from memfold_schemas.events import new_id
from memfold_schemas.versions import State

MOST_ATTEMPTS = 6
# After a run has failed for good, triggers leave the user alone for this long. A request does not wait.
_REST = timedelta(minutes=10)
_WORKER_LOST = "The worker stopped, or paused past its lease."


class LeaseLost(Exception):
    """Another worker, a rollback or an erasure has taken over. Nothing of this turn may be written."""


@dataclass
class Lease:
    engine: Engine
    user: User
    """The user's row as it was when the lease was taken."""
    run: StoredRun

    @contextmanager
    def write(self) -> Iterator[tuple[sa.Connection, User]]:
        """Open a transaction and lock the user, or raise `LeaseLost`. The user and the run are saved at its end."""
        with self.engine.database.write() as connection:
            user = users.get(connection, self.user.id, lock=True)
            if user is None or user.lease_token != self.user.lease_token:
                raise LeaseLost
            user.not_before = now() + self.engine.lease
            yield connection, user
            runs.save(connection, self.run)
            users.save(connection, self.engine.thresholds, user)

    def extend(self, connection: sa.Connection) -> bool:
        return users.extend_lease(connection, self.user, self.engine.lease)

    def give_way(self, user: User) -> None:
        """Go to the back of the queue with the run still open. Progress was made, so the attempt does not count."""
        self.run.attempts = 0
        release(user)

    def finish(self, connection: sa.Connection, user: User) -> None:
        _close(self.engine, connection, user, self.run, "done")

    def fail(self, error: str) -> None:
        with self.write() as (connection, user):
            _fail(self.engine, connection, user, self.run, error)

    def hand_back(self) -> None:
        """Release the lease because this process is shutting down, so that another can go on at once."""
        with self.write() as (_, user):
            self.run.attempts, self.run.state = self.run.attempts - 1, "queued"
            user.embedding_until = None
            release(user)


def release(user: User, rest: timedelta | None = None) -> None:
    user.lease_token = user.due_at = None
    user.not_before = now() + rest if rest else None


def acquire(engine: Engine, user_id: int) -> Lease | None:
    """Take the lease for the user's next turn. Return None if no turn is due, or if another worker holds it."""
    with engine.database.write() as connection:
        user = users.get(connection, user_id, lock=True)
        if user is None:
            return None
        user.dispatched_until = None
        run = _due_run(engine, connection, user)
        if run:
            run.state, run.attempts = "running", run.attempts + 1
            if run.through_seq is None:
                run.through_seq = user.last_seq
                run.budget = engine.thresholds.for_target(user.target_tokens).target_tokens
            runs.save(connection, run)
            user.has_open_run, user.lease_token, user.not_before = True, new_id(), now() + engine.lease
        users.save(connection, engine.thresholds, user)
    return Lease(engine, user, run) if run else None


def _due_run(engine: Engine, connection: sa.Connection, user: User) -> StoredRun | None:
    moment = now()
    if user.not_before and user.not_before > moment:
        return None
    if open_runs := runs.unfinished(connection, user.id):
        run = open_runs[0]
        if user.lease_token:
            _fail(engine, connection, user, run, _WORKER_LOST)
            runs.save(connection, run)
        return None if run.state == "failed" else run
    due = next_run(user, engine.thresholds.for_target(user.target_tokens), moment)
    return StoredRun(user_id=user.id, trigger=due.trigger) if due and due.at <= moment else None


def _fail(engine: Engine, connection: sa.Connection, user: User, run: StoredRun, error: str) -> None:
    run.error, run.failed_at = error, now()
    if run.attempts < MOST_ATTEMPTS:
        run.state = "queued"
        release(user, back_off(engine.settings.retry_seconds, run.attempts))
        metrics.RUNS.labels(run.trigger, "retried").inc()
    else:
        _close(engine, connection, user, run, "failed")
        release(user, None if user.has_open_run else _REST)
        metrics.RUNS.labels(run.trigger, "failed").inc()


def _close(engine: Engine, connection: sa.Connection, user: User, run: StoredRun, state: State) -> None:
    run.state, run.finished, user.crossed_at = state, now(), None
    user.has_open_run = any(other.id != run.id for other in runs.unfinished(connection, user.id))
    runs.prune(connection, user.id, engine.settings.keep_versions)
    release(user)


def revoke(connection: sa.Connection, user: User, cancel: str | None = None) -> None:
    """Take the lease from any worker that is running for the locked user.

    The run starts again, unless `cancel` is given. Then it fails with that reason.
    """
    for run in runs.unfinished(connection, user.id):
        run.state, run.attempts = "queued", 0
        if cancel:
            run.state, run.finished, run.error = "failed", now(), cancel
        runs.save(connection, run)
    user.has_open_run &= not cancel
    release(user)
