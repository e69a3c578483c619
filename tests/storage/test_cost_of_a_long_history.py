"""Work is counted in SQLite's steps or Postgres's rows, which unlike time do not depend on the computer."""

from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

from memfold_engine.ingest import replacing
from memfold_engine.storage import events, passages, replacements
from memfold_engine.values import passage_key
from memfold_schemas.events import PostedEvent
from tests.support.engines import Memory


def steps_of_a_turn_of_chat(memory):
    steps = []

    def count_steps(connection, *_):
        connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 10)

    sa.event.listen(sa.Engine, "before_cursor_execute", count_steps)
    try:
        memory.say("One more thing.", replaces=["7"])
        memory.context(20)
        with memory.engine.database.read() as connection:
            events.whole(connection, memory.row().id, events.IS_SET_ASIDE)
            replacements.of_user(connection, memory.row().id)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", count_steps)
    return len(steps)


def test_writing_an_event_and_reading_a_context_do_not_read_the_whole_history(make_engine):
    """A context reads new events as far as the threshold for a run, which both histories are past."""
    engine = make_engine(max_tokens=100, target_tokens=50)
    short, long = Memory(engine, "short"), Memory(engine, "long")
    for memory, count in ((short, 30), (long, 3000)):
        memory.send({"text": f"Event {number}", "id": number} for number in range(count))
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


@pytest.mark.parametrize("analysed", [False, True])
def test_postgres_reads_few_rows_to_store_and_list_a_replacement(make_engine, postgres_url, analysed):
    engine = make_engine(database_url=postgres_url)
    if analysed:
        for name in range(100):
            Memory(engine, str(name)).send([{"text": "Old", "id": "a"}, {"text": "New", "replaces": ["a"]}])
        with engine.database.write() as connection:
            connection.exec_driver_sql("ANALYZE")
    memory = Memory(engine)
    memory.send({"text": f"Event {number}", "id": number} for number in range(3000))
    rows_read = sa.text("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'events'")
    user = memory.row()
    with engine.database.write() as connection:
        before = connection.scalar(rows_read)
        replacing.record(connection, user, [PostedEvent(text="Event 9", id="9", replaces=["7", "8"])])
        assert replacements.of_user(connection, user.id) == {"7": ("9",), "8": ("9",)}
        assert 0 < connection.scalar(rows_read) - before < 20
