from concurrent.futures import ThreadPoolExecutor

import pytest

from memfold_engine.compression import pool
from memfold_engine.runs import leases, turns
from memfold_engine.storage import passages
from tests.support.engines import Memory, example_chat

SUBJECTS = {
    "cooking": [f"I cooked {dish} for dinner." for dish in "soup pasta curry risotto lentils salmon".split()],
    "football": [
        f"Our football team beat {club} in the league." for club in "Leeds Hull York Bath Derby Stoke".split()
    ],
    "music": [f"I practised {name} on the piano." for name in "Bach Chopin Mozart Liszt Satie Haydn".split()],
}


def cited(memory):
    return {source for note in memory.version().notes for source in note.sources}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_history_that_fits_stays_word_for_word(each_memory, count):
    chat = example_chat(count)
    each_memory.send(chat)
    run = each_memory.compress()
    assert (run.state, run.version, run.events_done, run.events_total) == ("done", 1, count, count)
    assert [(n.kind, n.text) for n in each_memory.version().notes] == [("verbatim", event["text"]) for event in chat]


def test_a_long_history_shrinks_to_its_budget_and_ends_word_for_word(each_memory):
    last = ["Shall we stop here?", "Yes, until Friday.", "Bring the map.", "And the flask.", "Good night!"]
    each_memory.send(example_chat(40) + [{"text": text} for text in last])
    each_memory.compress(500)
    version = each_memory.version()
    assert version.tokens == each_memory.context().tokens <= 500 < version.source_tokens
    assert [(note.kind, note.text) for note in version.notes[-5:]] == [("verbatim", text) for text in last]
    assert len(each_memory.events()) == version.events == 45


@pytest.mark.parametrize("method", ["kmeans", "hdbscan"])
def test_each_method_finds_the_subjects_and_they_keep_their_identity(make_engine, method):
    memory = Memory(make_engine(clustering=method))
    subject_of = {text: subject for subject, texts in SUBJECTS.items() for text in texts}

    def topics():
        memory.compress()
        return {(subject_of[note.text], note.topic_id) for note in memory.version().notes}

    memory.send({"text": text} for texts in SUBJECTS.values() for text in texts[:4])
    first = topics()
    assert len(first) == len({topic for _, topic in first} - {None}) == 3
    memory.send({"text": text} for texts in SUBJECTS.values() for text in texts[4:])
    assert topics() == first


def test_of_workers_that_claim_one_user_at_once_only_one_gets_the_lease(each_memory):
    engine = each_memory.engine
    each_memory.say("Hello")
    user_id, _ = turns.request_run(engine, each_memory.owner, None)
    with ThreadPoolExecutor(6) as pool:
        leased = list(pool.map(lambda _: leases.acquire(engine, user_id), range(6)))
    assert len([lease for lease in leased if lease]) == 1


def test_requests_during_a_run_become_one_run_behind_it(each_memory):
    engine, owner = each_memory.engine, each_memory.owner
    each_memory.say("Hello")
    user_id, first = turns.request_run(engine, owner, None)
    lease = leases.acquire(engine, user_id)
    each_memory.say("Goodbye")
    (behind,) = {turns.request_run(engine, owner, budget)[1].id for budget in (300, 200)}
    assert not turns.take_turn(engine, user_id)
    lease.hand_back()
    assert each_memory.work() == 2
    assert [(run.id, run.version) for run in each_memory.runs()] == [(behind, 2), (first.id, 1)]
    assert [(version.events, version.budget) for version in each_memory.versions()] == [(2, 200), (1, 5000)]


def test_a_bulk_import_takes_turns_with_other_users_and_commits_once(each_engine, monkeypatch):
    monkeypatch.setattr(turns, "_TURN_EVENTS", 6)
    ana, ben = Memory(each_engine), Memory(each_engine, "ben")
    ana.send(example_chat(20))
    ben.say("Hello")
    for memory in (ana, ben):
        turns.request_run(each_engine, memory.owner, None)
    assert ana.work() == 4 + 1
    assert ben.runs()[0].finished < ana.runs()[0].finished
    assert [version.events for version in ana.versions()] == [20]
    assert cited(ana) == {event.id for event in ana.events()}
    assert ana.row().clustered_events == 20


@pytest.mark.parametrize("turn_events", [2000, 12])
def test_raising_a_budget_brings_back_what_the_pool_had_dropped(each_memory, monkeypatch, turn_events):
    monkeypatch.setattr(turns, "_TURN_EVENTS", turn_events)
    monkeypatch.setattr(pool, "_SMALLEST_POOL_TOKENS", 0)
    chat = example_chat(30)
    each_memory.send(chat)
    each_memory.compress(60)
    with each_memory.engine.database.read() as connection:
        assert not passages.load_pool(connection, each_memory.row().id).complete
    each_memory.compress(20_000)
    assert sorted(note.text for note in each_memory.version().notes) == sorted(event["text"] for event in chat)
