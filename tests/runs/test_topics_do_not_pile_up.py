from memfold_engine.storage import notes, passages
from tests.support.engines import Memory

SUBJECTS = ["violin lesson bow", "tomato garden soil", "marathon shoe pace", "tax invoice receipt", "puppy leash vet"]


def test_unused_topics_are_deleted_and_no_number_is_given_twice(engine_with):
    memory = Memory(engine_with(keep_versions=2, keep_recent=0))
    given, gone, before = set(), set(), set()
    for turn in range(4):
        said = [
            {"id": f"{turn}-{at}-{n}", "conversation": str(turn), "text": f"My {subject} {subject} cost {n}{turn}."}
            for at, subject in enumerate(SUBJECTS[: 5 - turn])
            for n in range(1, 9)
        ]
        if turn:
            memory.erase(conversation=str(turn - 1))
        memory.send(said)
        memory.compress(150)
        user = memory.row()
        with memory.engine.database.read() as connection:
            rows = set(notes.labels(connection, user.id))
            used = set(passages.load_pool(connection, user.id).topics.values()) - {None}
        assert used and all(note.topic for note in memory.version().notes if note.topic_id)
        assert not used & gone
        given |= used
        gone = given - used
        assert used <= rows <= used | before | {max(given)}
        before = used
    assert len(gone) > 2
