"""The Celery app. A message only says "look at this user": what is due is in SQL, so losing one costs a sweep."""

import os
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from typing import Any

from celery import Celery, signals

from memfold_engine import compress, logs
from memfold_engine.renewal import LONGEST_TURN_SECONDS
from memfold_engine.settings import Settings, load_settings
from memfold_engine.storage import users
from memfold_engine.wiring import Engine

RUN, SWEEP = "memfold.run", "memfold.sweep"
_SWEEP_USERS = 1000


def make_app(settings: Settings) -> Celery:
    app = Celery("memfold", broker=settings.redis_url, set_as_current=False)
    app.conf.update(
        task_default_queue="memfold:runs",
        task_ignore_result=True,
        # Acknowledged on receipt: the lease in SQL brings a dead worker's run back, and counts the attempt.
        task_acks_late=False,
        task_time_limit=LONGEST_TURN_SECONDS,
        task_publish_retry=False,
        # A busy process holds no message back from an idle one.
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 3, "socket_timeout": 10},
        beat_scheduler="celery.beat:Scheduler",
        beat_schedule={"sweep": {"task": SWEEP, "schedule": settings.sweep_seconds, "options": {"expires": 30}}},
    )

    @app.task(name=RUN, shared=False)
    def run(user_id: int) -> None:
        compress.take_turn(_engine(os.getpid()), user_id)
        sweep()

    @app.task(name=SWEEP, shared=False)
    def sweep() -> None:
        engine = _engine(os.getpid())
        with engine.database.read() as connection:
            due = users.due(connection, _SWEEP_USERS, undispatched=True)
        dispatch(app, engine, due)

    return app


def dispatch(app: Celery, engine: Engine, user_ids: Iterable[int]) -> None:
    """Send a message for each user who has none on its way, so that two beats do no harm."""
    patience = timedelta(seconds=engine.settings.lease_seconds / 2)
    if wanted := list(user_ids):
        with engine.database.write() as connection:
            wanted = users.mark_dispatched(connection, wanted, patience)
    for user_id in wanted:
        app.send_task(RUN, [user_id], expires=patience.total_seconds())


@cache
def _engine(_process: int) -> Engine:
    """One for each process: neither connections nor an ONNX session survive a fork."""
    settings = load_settings()
    # The cores are shared out by running several processes.
    return Engine(settings.model_copy(update={"threads": settings.threads or 1}))


@signals.setup_logging.connect
def _keep_own_logging(**_: Any) -> None:
    logs.configure(load_settings().log_level)
