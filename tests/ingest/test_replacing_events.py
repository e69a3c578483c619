"""What storage knows of replaced events. Other tests cover how runs, contexts and recall show them."""

from itertools import permutations

import pytest
import sqlalchemy as sa

from memfold import InvalidInput
from memfold_engine.storage import events, passages, replacements, turns
from memfold_engine.values import passage_key
from tests.support.engines import Memory, example_chat


def said(id, day, *replaces):
    return {"id": id, "text": f"The colour is {id}.", "time": f"2025-03-{day:02}T09:00:00Z", "replaces": replaces}


def replaced(memory):
    with memory.engine.database.read() as connection:
        return replacements.of_user(connection, memory.row().id)


CASES = {
    "a chain": ([said("a", 1), said("b", 2, "a"), said("c", 3, "b")], {"a": ("b",), "b": ("c",)}),
    "two against one": ([said("a", 1), said("b", 2, "a"), said("c", 3, "a", "a", "lost")], {"a": ("b", "c")}),
    "dated before what it replaces": ([said("a", 1, "b"), said("b", 2)], {"b": ("a",)}),
    "each other": ([said("a", 2, "b"), said("b", 1, "a")], {"b": ("a",)}),
    "each other at one moment": ([said("a", 1, "b"), said("b", 1, "a")], {"a": ("b",)}),
    "a ring": ([said("a", 1, "c"), said("b", 2, "a"), said("c", 3, "b")], {"a": ("b",), "b": ("c",)}),
    "into a ring": ([said("a", 1, "c"), said("b", 2, "c"), said("c", 3, "b")], {"b": ("c",), "c": ("a",)}),
}


@pytest.mark.parametrize(("sent", "expected"), CASES.values(), ids=CASES)
def test_any_order_and_batching_replaces_the_same_events(each_engine, sent, expected):
    for number, order in enumerate(permutations(sent)):
        ways = [order], [order[:1], order[1:]], [order[:2], order[2:]], [[event] for event in (*order, *order)]
        for way, batches in enumerate(ways):
            memory = Memory(each_engine, f"{number}-{way}")
            for batch in batches:
                memory.send(batch)
            assert replaced(memory) == expected, batches


def test_a_ring_of_thousands_leaves_its_latest_event_current(memory):
    memory.send(said(f"{n:04}", 1, f"{(n - 1) % 3000:04}") for n in range(3000))
    assert replaced(memory) == {f"{n:04}": (f"{n + 1:04}",) for n in range(2999)}


def test_an_event_replaces_only_its_own_users_events(each_engine):
    ana, ben = Memory(each_engine), Memory(each_engine, "ben")
    ben.send([said("a", 1)])
    ana.send([said("b", 2, "a", "c")])
    ben.send([said("c", 1, "other")])
    assert replaced(ana) == replaced(ben) == {}


def test_every_way_of_loading_an_event_says_what_replaced_it(each_memory):
    each_memory.send([said("a", 1) | {"role": "user"}, said("b", 2, "a") | {"role": "user"}])
    before = each_memory.row()
    each_memory.compress()
    with each_memory.engine.database.read() as connection:
        loaded = [
            events.whole(connection, before.id),
            turns.last(connection, before, None, 2, through=100),
            [event for event, _ in events.since_version(connection, before, 1000)[0]],
            passages.between(connection, before.id, 0, 2),
            passages.by_key(connection, before.id, [passage_key(1), passage_key(2)]),
        ]
    assert [{one.event: one.replaced_by for one in found} for found in loaded] == [{"a": ("b",), "b": ()}] * 5


def test_a_replacement_raises_the_revision_and_frees_a_pin(each_memory):
    each_memory.send([said("a", 1) | {"pinned": True}])
    before = each_memory.row().revision
    assert each_memory.context(0).omitted.pinned == ["a"]
    each_memory.send([said("b", 2, "a")])
    assert each_memory.row().revision > before
    assert each_memory.context(0).omitted.pinned == []


def test_erasing_and_restoring_either_event_moves_the_mark(each_memory):
    sent = [said("a", 1, "b"), said("b", 2, "a"), said("c", 3, "a")]
    each_memory.send(sent)
    each_memory.erase("c")
    assert replaced(each_memory) == {"a": ("b",)}
    each_memory.erase("b")
    assert each_memory.send(sent).erased == 2
    assert replaced(each_memory) == {}
    each_memory.send(sent, restore=True)
    each_memory.erase("a")
    assert replaced(each_memory) == {}
    each_memory.send(sent, restore=True)
    assert replaced(each_memory) == {"a": ("b", "c")}


def test_an_event_that_the_pool_dropped_returns_when_its_replacement_is_erased(each_memory):
    each_memory.say("My locker at the Zanzibar gym is number 4471.", id="old", time="2024-06-01", importance=1)
    each_memory.send([said("new", 2, "old"), *example_chat(40)])
    each_memory.compress(300)
    user_id = each_memory.row().id
    with each_memory.engine.database.write() as connection:
        pool = passages.load_pool(connection, user_id)
        pool.topics.pop(passage_key(1), None)
        passages.save_pool(connection, user_id, pool)
    each_memory.compress(300)
    assert "4471" not in each_memory.context().text
    each_memory.erase("new")
    each_memory.work()
    assert [note.replaced_by for note in each_memory.version().notes if "4471" in note.text] == [()]


def test_a_user_without_replacements_pays_no_query_for_them(memory):
    statements = []

    def listen(_connection, _cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", listen)
    try:
        memory.send([said("a", 1), said("b", 2)])
        memory.erase("a")
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", listen)
    assert statements
    assert [statement for statement in statements if "replacements" in statement] == []


def test_the_client_sends_replaces_and_reads_it_back(client, user):
    client.send(user, "The gate is 12.", id="b", replaces=["a", 7, "a"])
    assert [event.replaces for event in client.all_events(user)] == [["a", "7"]]


@pytest.mark.parametrize("replaces", [["b"], "a", [""], [None]])
def test_replaces_must_list_the_ids_of_other_events(client, user, replaces):
    with pytest.raises(InvalidInput, match="replaces"):
        client.send(user, "The gate is 12.", id="b", replaces=replaces)
