import threading

from memfold_engine.embedding import passages
from memfold_engine.indexer import sync
from memfold_engine.storage.columns import now
from tests.support.engines import Memory
from tests.support.faults import TEXTS, Pause, indexed, say_all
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


def test_a_step_of_the_indexer_embeds_the_next_events_too_and_keeps_its_own_work_if_that_fails(
    engine_with, embedder, monkeypatch
):
    monkeypatch.setattr(passages, "_STEP_EVENTS", 1)
    memory = Memory(engine_with())
    say_all(memory)
    sync.prepare(memory.engine)

    def after_a_step():
        assert sync.sync_next(memory.engine)
        return memory.row().indexed_seq, memory.row().embedded_seq

    assert after_a_step() == (1, 2)
    embedder.status = lambda texts: 503 if TEXTS[2] in texts else 200
    assert after_a_step() == (2, 2)
    embedder.status = lambda _: 200
    assert after_a_step() == (3, 3)
    assert indexed(memory) == 3
