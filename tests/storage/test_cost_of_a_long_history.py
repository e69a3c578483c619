"""Work is counted in steps of SQLite's virtual machine, which unlike time does not depend on the computer."""

import sqlalchemy as sa

from memfold_engine.storage import events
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
