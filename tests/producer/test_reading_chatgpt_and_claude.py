import pytest

from memfold import Totals

NOON = 1746100800


def chatgpt(*texts, linked=True, times=None, **fields):
    nodes = {}
    for n, text in enumerate(texts):
        said = {"author": {"role": ("user", "assistant")[n % 2]}, "content": {"parts": [text]}}
        said["create_time"] = times[n] if times else NOON + n
        nodes[f"n{n}"] = {"message": said} | ({"parent": f"n{n - 1}" if n else None} if linked else {})
    return {"id": "c", "mapping": nodes, **fields}


@pytest.mark.parametrize(
    ("marker", "shown"),
    [
        ('entity\ue202["city","Évora","town in Portugal"]\ue201', "Évora"),
        ('entity\ue202["book","Say \\"Yes\\"",0]\ue201', 'Say "Yes"'),
        ("entity\ue202Évora\ue201", "Évora"),
        ('entity\ue202["city","Évora","town i', "Évora"),
        ('product_entity\ue202["turn0product2","Steel kettle"]\ue201', "Steel kettle"),
        ("url\ue202the timetable\ue202https://example.org/t\ue201", "the timetable (https://example.org/t)"),
        ("url\ue202the timetable\ue202turn0search0\ue201", "the timetable"),
        ('image_group\ue202{"query":["walls"]}\ue201', ""),
        ("cite\ue202turn1news3\ue202turn1news4\ue201", ""),
    ],
)
def test_a_marker_becomes_what_the_chat_showed(read, marker, shown):
    assert read(chatgpt("Where?", f"Try \ue200{marker}"))[1].text == f"Try {shown}"


def test_messages_without_links_are_all_read_in_order_of_time(read):
    events = read(chatgpt("Third", "Second", "First", linked=False, times=[NOON + 9, NOON + 5, NOON]))
    assert [(e.role, e.text, e.time.second) for e in events] == [
        ("user", "First", 0),
        ("assistant", "Second", 5),
        ("user", "Third", 9),
    ]


@pytest.mark.parametrize("empty", [{}, {"mapping": None}, {"mapping": {}}])
def test_a_chat_without_messages_is_counted_and_the_rest_are_read(read, empty):
    totals = Totals()
    events = read(
        [{"title": "New chat", "create_time": NOON, "update_time": NOON} | empty, chatgpt("Hi")], totals=totals
    )
    assert ([e.text for e in events], totals.skipped) == (["Hi"], {"a chat without messages": 1})


def test_the_time_of_the_last_change_dates_a_chat_only_if_nothing_else_does(read):
    def times(*given):
        return [e.time.timestamp() for e in read(chatgpt("Hi", "Hello", times=given, update_time=NOON + 99))]

    assert times(None, None) == [NOON + 99] * 2
    assert times(None, NOON) == [NOON] * 2


def claude(*links, **fields):
    messages = [
        {
            "uuid": name,
            "parent_message_uuid": parent,
            "sender": "human" if name.startswith("ask") else "assistant",
            "text": name,
            "created_at": f"2025-05-01T12:00:0{n}Z",
        }
        for n, (name, parent) in enumerate(links)
    ]
    return {"uuid": "c", "chat_messages": messages, **fields}


EDITED = ("ask", None), ("reply", "ask"), ("ask old", "reply"), ("reply old", "ask old"), ("ask new", "reply")


@pytest.mark.parametrize(
    ("leaf", "tail"),
    [("reply old", [("user", "ask old", 2), ("assistant", "reply old", 3)]), (None, [("user", "ask new", 4)])],
)
def test_only_the_branch_that_claude_showed_is_read(read, leaf, tail):
    totals = Totals()
    events = read(claude(*EDITED, current_leaf_message_uuid=leaf), totals=totals)
    assert [(e.role, e.text, e.time.second) for e in events] == [("user", "ask", 0), ("assistant", "reply", 1), *tail]
    assert totals.skipped == {"on an abandoned branch": 3 - len(tail)}


def test_a_missing_parent_loses_no_earlier_message(read):
    assert len(read(claude(("ask", None), ("reply", "ask"), ("ask more", "deleted")))) == 3


@pytest.mark.parametrize("field", ["transcript", "text"])
def test_a_voice_note_is_read_as_its_words(read, field):
    said = {"sender": "human", "text": "", "content": [{"type": "voice_note", field: "Book the vet."}]}
    assert [(e.role, e.text) for e in read({"chat_messages": [said]})] == [("user", "Book the vet.")]
