import pytest

from memfold import InvalidInput, Totals

WHEN = "2025-04-05T06:07:00+00:00"


@pytest.mark.parametrize(
    "record",
    [
        {"mapping": {"properties": {"title": {"type": "secret"}}}},
        {"chat_messages": [{"by": "Ada", "words": "secret"}]},
        {"from": "0xa", "to": "0xb", "value": "secret"},
        {"memory": 512, "host": "secret"},
        {"agent": "curl", "level": "info", "message": "secret"},
        {"lc": 1, "id": ["langchain", "PromptTemplate"], "kwargs": {"template": "secret"}},
        {"text": "secret", "spoken_by": "secret"},
        {"key": 1, "my secret diagnosis": "secret"},
    ],
    ids=lambda record: next(iter(record)),
)
def test_a_record_that_only_resembles_a_format_is_refused_with_its_fields_and_the_formats(read, record):
    with pytest.raises(InvalidInput, match=r"The formats are: .*ChatGPT export.*Gemini.*WhatsApp.*CSV") as refusal:
        read([record])
    assert repr(next(iter(record))) in str(refusal.value)
    assert "secret" not in str(refusal.value)


def test_a_type_that_is_no_role_is_not_langchain(read):
    totals = Totals()
    [event] = read({"type": "Reply", "content": "Hi", "author": {"name": "Ada"}}, totals=totals)
    assert (event.speaker, "LangChain" in totals.formats, event.role) == ("Ada", False, None)


@pytest.mark.parametrize(
    "record",
    [
        {"role": "user", "content": "Hi", "author": "Ada", "sent_at": WHEN},
        {"type": "human", "content": "Hi", "sender": {"name": "Ada"}, "ts": 1743833220},
        {"role": "user", "parts": [{"text": "Hi"}], "author": "Ada", "sent_at": WHEN},
        {"from": "human", "value": "Hi", "nick": "Ada", "createTime": WHEN},
        {"turn_id": 1, "message": "Hi", "speaker": "Ada", "created": 1743833220000},
    ],
)
def test_a_speaker_and_a_time_under_an_apps_own_names_are_read(read, record):
    [event] = read([record])
    assert (event.speaker, event.time.isoformat()) == ("Ada", WHEN)


def test_a_field_that_may_be_a_speaker_or_a_time_is_reported_when_unused(read):
    totals = Totals()
    said = {"role": "user", "content": "Hi", "sender": "human", "author_id": 7, "metadata": {"start_time": 1.5}}
    read({"messages": [said], "updated_at": WHEN, "model": "m"}, totals=totals)
    assert "Not read as a speaker or a time: author_id, start_time, updated_at." in str(totals)


def test_langchains_pairs_keep_their_roles(read):
    events = read([["human", "Hi"], ["ai", "Hello"]])
    assert [(e.role, e.text) for e in events] == [("user", "Hi"), ("assistant", "Hello")]


def test_space_around_a_user_name_makes_no_second_user(read):
    records = [
        {"user": "ada ", "text": "One"},
        {"user_id": " ada", "memory": "Two"},
        {"user": "ada\t", "messages": [{"role": "user", "content": "Three"}]},
    ]
    assert [event.user for event in read(records)] == ["ada"] * 3


def test_a_null_text_is_skipped_like_an_empty_one(read):
    totals = Totals()
    assert len(read([{"text": None}, {"text": ""}, {"text": "Hi"}], totals=totals)) == 1
    assert totals.skipped == {"no text": 2}
