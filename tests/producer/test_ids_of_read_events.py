from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

chats = st.lists(st.lists(st.sampled_from(["Hi", "Yes.", "No."]), min_size=1, max_size=5), min_size=1, max_size=5)


def openai(chats):
    return [{"messages": [{"role": "user", "content": text} for text in chat]} for chat in chats]


def ids(events):
    return {event.id for event in events}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(chats, chats)
def test_a_longer_export_keeps_every_id_and_repeats_stay_apart(read, old, new):
    longer = new + [[*chat, "Yes."] for chat in reversed(old)]
    before, after = read(openai(old)), read(openai(longer))
    assert {(e.id, e.text) for e in before} <= {(e.id, e.text) for e in after}
    assert len(ids(after)) == sum(map(len, longer))
    assert len({event.conversation for event in after}) == len(longer)


def test_two_files_do_not_collide_on_turn_numbers_or_short_answers(read):
    def log(question):
        return read([{"turn_id": 1, "agent": "A", "message": question}, {"turn_id": 2, "agent": "B", "message": "Yes"}])

    one, other = log("Ship it?"), log("Delete it?")
    assert not ids(one) & ids(other)
    assert one[0].conversation != other[0].conversation


def test_a_line_added_to_notes_leaves_the_other_ids_alone(read):
    assert ids(read("Likes jazz\nHas a dog\n")) < ids(read("Lives in Porto\nLikes jazz\nHas a dog\n"))


def test_a_changed_system_prompt_does_not_repeat_the_chat(read):
    def chat(prompt):
        return read([{"role": "system", "content": prompt}, {"role": "user", "content": "Hi"}])

    assert chat("It is Monday")[1].id == chat("It is Tuesday")[1].id


def test_turns_without_a_time_keep_their_place_among_those_with_one(read):
    times = [None, "2023-05-01T10:00:00Z", None, "2023-05-02T10:00:00Z", None]
    events = read([{"role": "user", "content": str(n), "timestamp": time} for n, time in enumerate(times)])
    assert [event.time.day for event in events] == [1, 1, 1, 2, 2]
