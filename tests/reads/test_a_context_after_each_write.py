from memfold_engine import versions
from memfold_engine.reads.context import read_context_json
from memfold_engine.text.caches import clear_text_caches
from tests.support.engines import example_chat


def test_what_was_kept_from_the_last_context_changes_nothing_in_the_next(memory):
    chat = example_chat(40)
    memory.send(chat[:30])
    memory.compress(400)
    writes = (
        lambda: memory.send(chat[30:]),
        lambda: memory.say('The form says "notes":[] and nothing else.', id="form"),
        lambda: memory.say("My medicines, in full: " + "one white tablet at noon, " * 20, id="long", pinned=True),
        lambda: memory.say("My medicines, at length: " + "one blue tablet at night, " * 200, id="huge", pinned=True),
        lambda: versions.pin(memory.engine, memory.owner, "form", True),
        lambda: memory.say("I take no medicines now.", replaces=["long", "huge"]),
    )
    for write in writes:
        write()
        warm = [read_context_json(memory.engine, memory.owner, budget) for budget in (None, 60)]
        clear_text_caches()
        assert warm == [memory.context(budget).model_dump_json().encode() for budget in (None, 60)]
