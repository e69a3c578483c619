"""The Celery app. A message only says "look at this user": what is due is in SQL, so losing one costs a sweep."""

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
    """Sends a sweep only to an empty queue: each task ends with one, and without a worker they would pile up."""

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
    # Celery's one fix-up would load the Django project that the environment names.
    app = Celery("memfold", set_as_current=False, fixups=[])
    app.conf.update(
        broker_settings(str(settings.redis_url)),
        task_default_queue=_QUEUE_NAME,
        task_ignore_result=True,
        # Acknowledged on receipt: the lease in SQL brings a dead worker's run back, and counts the attempt.
        task_acks_late=False,
        task_time_limit=LONGEST_TURN_SECONDS,
        task_publish_retry=False,
        # A busy process holds no message back from an idle one.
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
    """Send a message for each user who has none on its way, so that two beats do no harm."""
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
    """One for each process: neither connections nor an ONNX session survive a fork."""
    settings = load_settings()
    # The cores are shared out by running several processes. Each takes one turn at a time.
    return Engine(settings.model_copy(update={"threads": settings.threads or 1, "database_connections": 2}))


@signals.setup_logging.connect
def _keep_own_logging(**_: Any) -> None:
    logs.configure(load_settings().log_level)
