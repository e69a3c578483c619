from dataclasses import replace

import numpy as np

from memfold_engine.storage import events, notes, versions
from memfold_engine.values import passage_key, verbatim


def standing_entry(memory):
    memory.send({"id": id, "text": f"Answer in {id}."} for id in ("Dutch", "French", "Polish"))
    with memory.engine.database.read() as connection:
        entry = verbatim(events.whole(connection, memory.row().id)[0])
    note = entry.note.model_copy(update={"part": "standing", "replaced_by": ("French", "Polish")})
    return replace(entry, note=note, needs=(passage_key(2),), vector=np.ones(4, "f4"))


def test_a_note_keeps_its_part_and_needs_and_is_shared_only_with_the_same_needs(each_memory):
    entry = standing_entry(each_memory)
    each_memory.compress()
    user = each_memory.row()
    with each_memory.engine.database.write() as connection:
        [number] = versions.share_notes(connection, user, {}, [entry])
        loaded = notes.load(connection, user.id, [number])[number]
        current = {number: loaded}
        assert (loaded.note, loaded.needs) == (entry.note, entry.needs)
        assert versions.share_notes(connection, user, current, [entry]) == [number]
        assert versions.share_notes(connection, user, current, [replace(entry, needs=())]) != [number]


def test_an_erased_id_leaves_the_replaced_by_of_a_note_that_stays_whole(each_memory):
    entry = standing_entry(each_memory)
    user_id = each_memory.row().id
    with each_memory.engine.database.write() as connection:
        notes.insert(connection, user_id, {1: entry})
    each_memory.erase("French")
    with each_memory.engine.database.read() as connection:
        assert notes.load(connection, user_id, [1])[1].note.replaced_by == ("Polish",)
        assert notes.whole(connection, user_id) == {1}
