import threading

from memfold_engine.embedding import passages
from memfold_engine.storage.columns import now
from tests.support.engines import Memory
from tests.support.faults import TEXTS, Pause
from tests.support.processes import wait_until


def test_an_event_that_takes_longer_than_a_lease_is_embedded_once(engine_with, embedder):
    memory, pause, seen = Memory(engine_with(lease_seconds=2)), Pause(), []

    def status(texts):
        if TEXTS[0] in texts:
            seen.append(texts)
            pause()
        return 200

    embedder.status = status
    memory.say(TEXTS[0])
    step = memory.engine, memory.row().id, 1
    slow = threading.Thread(target=passages.embed_step, args=step)
    slow.start()
    pause.reached.wait(60)
    first_lease_ends = memory.row().embedding_until
    wait_until(lambda: now() > first_lease_ends)
    second = passages.embed_step(*step)
    pause.resume.set()
    slow.join()
    assert (second, len(seen), memory.row().embedded_seq, memory.row().embedding_until) == (None, 1, 1, None)
