"""Work is counted in SQLite's steps or Postgres's rows, which unlike time do not depend on the computer."""

from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from memfold_engine.storage import events, passages
from memfold_engine.values import passage_key
from tests.support.engines import Memory


def steps_of_a_turn_of_chat(memory):
    steps = []

    def count_steps(connection, *_):
        connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 10)

    sa.event.listen(sa.Engine, "before_cursor_execute", count_steps)
    try:
        memory.say("One more thing.")
        memory.context(20)
        with memory.engine.database.read() as connection:
            events.whole(connection, memory.row().id, events.IS_SET_ASIDE)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", count_steps)
    return len(steps)


def test_writing_an_event_and_reading_a_context_do_not_read_the_whole_history(engine):
    short, long = Memory(engine, "short"), Memory(engine, "long")
    for memory, count in ((short, 30), (long, 3000)):
        memory.send({"text": f"Event {number}"} for number in range(count))
    assert 0 < steps_of_a_turn_of_chat(long) < 2 * steps_of_a_turn_of_chat(short)


def test_postgres_reads_only_the_hits_of_a_user_that_its_statistics_do_not_know(make_engine, postgres_url):
    memory = Memory(make_engine(database_url=postgres_url))
    memory.send({"text": f"Event {number}"} for number in range(3000))
    user_id, keys = memory.row().id, [passage_key(seq) for seq in range(1000, 1400, 10)]
    rows_read = sa.text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")
    with memory.engine.database.write() as connection:
        whole = events.whole(connection, user_id)
        passages.store(connection, user_id, [replace(event, vector=np.ones(384, "f4")) for event in whole])
        before = connection.scalar(rows_read)
        assert [passage.key for passage in passages.by_key(connection, user_id, keys)] == keys
        assert 0 < connection.scalar(rows_read) - before <= 3 * len(keys)
