"""Steps that the tests of faults share."""

import multiprocessing
import os
import signal
import threading
from datetime import timedelta

import sqlalchemy as sa

from memfold_engine.embedding import passages as embedding_passages
from memfold_engine.engine import Engine
from memfold_engine.indexer import sync
from memfold_engine.reads import status
from memfold_engine.runs import turns
from memfold_engine.storage import passages, tables, versions
from memfold_engine.storage.columns import now
from memfold_engine.storage.index import Shelf

POISON = "This text is poison."
TEXTS = ["My sister lives in Porto.", "I am allergic to peanuts.", "The boiler was serviced in May."]


def say_all(memory, texts=TEXTS):
    memory.send({"text": text} for text in texts)


def noted(memory):
    return [note.text for note in memory.version().notes]


def ask(memory):
    """Queue a run, and return the user's id."""
    return turns.request_run(memory.engine, memory.owner, None)[0]


def run_out_leases(engine):
    """As if every lease and back-off had been waited out."""
    user, past = tables.users.c, now() - timedelta(seconds=1)
    with engine.database.write() as connection:
        for column in (
            user.not_before,
            user.embedding_until,
            tables.outbox.c.due_at,
            tables.current_index.c.held_until,
        ):
            connection.execute(sa.update(column.table).where(column.is_not(None)).values({column: past}))
        connection.execute(tables.users.update().where(user.has_open_run).values(due_at=past))


def take_turns(memory, most=12):
    """Until the latest run has ended, which it returns."""
    for _ in range(most):
        run_out_leases(memory.engine)
        turns.take_turn(memory.engine, memory.row().id)
        if (run := memory.runs()[0]).finished:
            return run
    raise AssertionError("The run goes on for ever")


def set_aside(memory):
    return status.backlog(memory.engine).events_set_aside


def component(engine, name):
    return next(found for found in status.components(engine) if found.name == name)


def indexed(memory):
    """How many passages the index holds, having checked that it equals SQL."""
    engine, user = memory.engine, memory.row()
    with engine.database.read() as connection:
        keys, current = passages.all_keys(connection, user.id, user.last_seq), versions.current_notes(connection, user)
    assert engine.index.numbers(Shelf(user.id, "passages")) == keys
    assert engine.index.numbers(Shelf(user.id, "notes")) == set(current)
    return len(keys)


def poisoned(stage, harm):
    """Arguments for `setattr` that make embedding or selection call `harm` when it meets POISON."""
    module, name = (embedding_passages, "embed") if stage == "embedding" else (turns, "fold")
    sound = getattr(module, name)

    def step(*arguments):
        if any(p.text == POISON for p in (arguments[1] if stage == "embedding" else arguments[0].passages)):
            harm()
        return sound(*arguments)

    return module, name, step


class Pause:
    """Holds the first thread that calls it until `resume` is set."""

    def __init__(self):
        self.reached, self.resume = threading.Event(), threading.Event()

    def __call__(self):
        if not self.reached.is_set():
            self.reached.set()
            self.resume.wait(60)


def in_a_mortal_process(memory, job, stage):
    """Take one "turn" or "index" step in a process that POISON kills. True if it lived."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["memfold_engine.runs.turns", "memfold_engine.indexer.sync", "sklearn.cluster", "psycopg"]
    )
    process = context.Process(target=_mortal, args=(memory.engine.settings, memory.row().id, job, stage))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode == 0


def _mortal(settings, user_id, job, stage):
    setattr(*poisoned(stage, lambda: os.kill(os.getpid(), signal.SIGKILL)))
    engine = Engine(settings)
    if job == "index":
        sync.prepare(engine)
        sync.sync_next(engine)
    else:
        turns.take_turn(engine, user_id)
    engine.close()
