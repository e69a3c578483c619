"""Defines the Celery app and its tasks.

A message holds only a user's id. SQL records which runs are due, so the next sweep replaces a lost message.
"""

import logging
import os
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from typing import Any

from celery import Celery, beat, signals

from memfold_engine.engine import Engine
from memfold_engine.runs import turns
from memfold_engine.runtime import logs
from memfold_engine.runtime.renewal import LONGEST_TURN_SECONDS
from memfold_engine.settings import Settings, load_settings
from memfold_engine.storage import users
from memfold_schemas.errors import Unavailable
from memfold_worker.broker import KEY_PREFIX, broker_settings, drop_celery_variables

RUN, SWEEP = "memfold.run", "memfold.sweep"
_QUEUE_NAME = "runs"
QUEUE = KEY_PREFIX + _QUEUE_NAME
_SWEEP_USERS = 1000
_MOST_QUEUED = 2 * _SWEEP_USERS


class Beat(beat.Scheduler):
    """Schedules a sweep only when the queue is empty.

    A queued task ends with a sweep anyway, and sweeps would pile up while no worker is running.
    """

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        if _has_room(_engine(os.getpid()), 1):
            super().apply_entry(entry, producer)


def _has_room(engine: Engine, most: int) -> bool:
    try:
        return engine.stream is not None and engine.stream.queued(QUEUE) < most
    except Unavailable as error:
        logs.log("dispatch_left_to_sweep", logging.WARNING, error)
        return False


def make_app(settings: Settings) -> Celery:
    drop_celery_variables()
    # Fix-ups are off, because Celery would load any Django project that the environment names.
    app = Celery("memfold", set_as_current=False, fixups=[])
    app.conf.update(
        broker_settings(str(settings.redis_url)),
        task_default_queue=_QUEUE_NAME,
        task_ignore_result=True,
        # A task is acknowledged on receipt. If its worker dies, the lease in SQL ends and the run is tried again, which
        # counts as an attempt.
        task_acks_late=False,
        task_time_limit=LONGEST_TURN_SECONDS,
        task_publish_retry=False,
        # Without prefetching, a message never waits behind a busy process while another is idle.
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        beat_scheduler=f"{__name__}:Beat",
        beat_schedule={"sweep": {"task": SWEEP, "schedule": settings.sweep_seconds, "options": {"expires": 30}}},
    )

    @app.task(name=RUN, shared=False)
    def run(user_id: int) -> None:
        turns.take_turn(_engine(os.getpid()), user_id)
        sweep()

    @app.task(name=SWEEP, shared=False)
    def sweep() -> None:
        dispatch_due(app, _engine(os.getpid()))

    return app


def dispatch_due(app: Celery, engine: Engine) -> None:
    with engine.database.read() as connection:
        due = users.due(connection, _SWEEP_USERS, undispatched=True)
    dispatch(app, engine, due)


def dispatch(app: Celery, engine: Engine, user_ids: Iterable[int]) -> None:
    """Queue a task for each user who has none queued, so that two schedulers do not queue the same run twice."""
    patience = timedelta(seconds=engine.settings.lease_seconds / 2)
    wanted = list(user_ids)
    if not (wanted and _has_room(engine, _MOST_QUEUED)):
        return
    with engine.database.write() as connection:
        wanted = users.mark_dispatched(connection, wanted, patience)
    for user_id in wanted:
        app.send_task(RUN, [user_id], expires=patience.total_seconds())


@cache
def _engine(_process: int) -> Engine:
    """Return this process's own engine. Neither connections nor an ONNX session survive a fork."""
    settings = load_settings()
    # A worker runs several processes, each with one task at a time, so a process needs few threads and connections.
    return Engine(settings.model_copy(update={"threads": settings.threads or 1, "database_connections": 2}))


@signals.setup_logging.connect
def _keep_own_logging(**_: Any) -> None:
    logs.configure(load_settings().log_level)
