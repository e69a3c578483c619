import pytest

from memfold_engine.storage import queries
from tests.meaning.histories import chatter, stamped
from tests.support.engines import example_chat


@pytest.fixture
def chat(memory):
    memory.send(example_chat(150))
    memory.send([{"text": text} for text in ("Our beagle chewed the sofa again.", "我对花生过敏。", "Я боюсь грозы.")])
    memory.index()
    return memory


def best_score(memory, query):
    return max((note.score for note in memory.recall(query).notes), default=0)


def test_scores_tell_a_good_match_from_a_poor_one_across_queries(chat):
    scores = [best_score(chat, query) for query in ("What did the beagle chew?", "any dogs?", "tungsten smelting")]
    assert 1 >= scores[0] > scores[1] > scores[2] >= 0


def test_every_recalled_note_has_a_score_and_no_other_note_has(chat):
    chat.compress(400)
    for fields in ({"budget": 150}, {"scope": "notes"}, {"scope": "events"}, {"clusters": 2}):
        found = chat.recall("half marathon training", **fields).notes
        assert found
        assert all(0 <= note.score <= 1 for note in found)
    assert {note.score for note in [*chat.context().notes, *chat.version().notes]} == {None}


def test_nonsense_finds_nothing_and_an_unrelated_question_finds_little(chat):
    for query in ("qwpf zxcvb mnbvk", "jjjjkkkk", "ыфвап ролдж", "量子纠缠"):
        assert chat.recall(query).notes == [], query
    for query in ("How is tungsten smelted?", "Who was the last Byzantine emperor?"):
        assert len(chat.recall(query).notes) <= 5, query  # A few guesses, with what the last of them needs.


def test_a_real_question_is_answered_in_any_script_and_without_a_shared_word(chat):
    for query, answer in (("Do I own a dog?", "beagle"), ("我吃什么会过敏？", "花生"), ("Чего я боюсь?", "грозы")):
        assert answer in chat.recall(query, top=3).text


def test_a_question_about_the_present_puts_the_newest_of_like_hits_first(memory):
    told = ["Ilse is learning the oboe.", "Ilse gave up learning the oboe.", "Ilse began learning the cello."]
    memory.send(stamped([*told, *chatter(20)]))
    assert memory.recall("What is Ilse learning these days?").notes[0].text == told[-1]


def test_a_recall_of_events_returns_each_repeat(memory):
    ids = [memory.say("Played Kind of Blue", time=f"2025-03-0{1 + at // 2}T1{at}:00:00Z") for at in range(6)]
    assert {note.sources[0] for note in memory.recall("Kind of Blue", scope="events").notes} == set(ids)
    assert len(memory.recall("Kind of Blue").notes) == 1


def test_one_long_reply_does_not_crowd_out_the_users_own_turns(memory):
    advice = (
        "To tune the Redis cache timeout, measure the cache hit rate under load and adjust the timeout in step {}. "
    )
    memory.say("\n\n".join(advice.format(step) * 5 for step in range(70)), role="assistant")
    memory.send([{"text": text, "role": "user"} for text in chatter(10)])
    memory.say("We settled on 90 seconds for the Redis timeout.", role="user")
    memory.index()
    assert "90 seconds" in memory.recall("Redis cache timeout", top=2).text


def test_a_dry_run_does_not_count_towards_salience(memory):
    memory.say("I keep bees.")

    def counted(**fields):
        assert memory.recall("bees", **fields).notes
        memory.engine.query_log.flush()
        with memory.engine.database.read() as connection:
            return len(queries.latest(connection, memory.row().id))

    assert [counted(dry_run=True), counted()] == [0, 1]
