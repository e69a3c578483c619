"""What a process has cached of a user's text goes with an erasure."""

import gc
import weakref


def test_an_erasure_frees_the_context_that_the_process_had_cached(memory):
    memory.say("I take Quetiapine for my insomnia.")
    memory.compress()
    cached = weakref.ref(memory.context())
    gc.collect()
    assert "Quetiapine" in cached().text

    memory.erase()

    gc.collect()
    assert cached() is None
