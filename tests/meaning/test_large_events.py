import cProfile
import pstats

import pytest

from tests.meaning.histories import compressed, stamped
from tests.support.engines import Memory

TABLE = "\n".join(["| valve | rack |", "|---|---|", *(f"| valve-{n} | R{n * 3} |" for n in range(400))])
CODE = "\n".join(["```", *(f"int probe{n}(int a) {{ return a + {n * 11}; }}" for n in range(200)), "```"])


@pytest.mark.parametrize(("text", "start"), [(TABLE, "| valve | rack |"), (CODE, "int probe0(int a)")], ids=range(2))
@pytest.mark.parametrize("budget", [60, 200])
def test_a_block_larger_than_the_budget_leaves_a_note_of_its_start(memory, text, start, budget):
    assert start in compressed(memory, stamped([text]), budget).text


@pytest.mark.parametrize("text", [TABLE, "ZmFrZQ" * 400], ids=["table", "one word"])
def test_a_memory_with_room_for_no_note_counts_what_it_left_out(memory, text):
    context = compressed(memory, stamped([text]), 9)
    assert (context.text, context.omitted.events) == ("", 1)


@pytest.mark.parametrize("row", ["Row {}", "Seat {} is free.", "- item {} of stock"])
def test_the_work_on_an_event_of_like_lines_grows_with_its_length(engine, row):
    def calls(lines):
        memory = Memory(engine, str(lines))
        compressed(memory, stamped(["\n".join(row.format(n) for n in range(lines))]), 3 * lines)
        memory.say("I bought a kettle.")
        with cProfile.Profile() as profile:
            memory.compress()
        return pstats.Stats(profile).total_calls

    assert calls(1600) < 5 * calls(400)
