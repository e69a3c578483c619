from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from memfold_server.proxy.recording import Chat, record
from tests.proxy.chats import turns
from tests.support.upstream import saying


def conversations(events):
    """Each event's conversation, numbered in order of appearance."""
    names = [event["conversation"] for event in events]
    return [list(dict.fromkeys(names)).index(name) for name in names]


@pytest.mark.parametrize("stream", [False, True])
def test_a_chat_that_is_resent_and_retried_is_recorded_once_and_a_second_yes_counts(chatter, stream):
    chat = []
    for text in ("Book the ferry.", "Yes.", "Yes."):
        for attempt in range(2):
            instructions = {"role": "system", "content": f"It is 10:0{attempt}."}
            chatter.say(messages=[instructions, *turns(*chat, text)], stream=stream)
        chat += [text, "Noted."]
    assert chatter.texts() == chat
    assert conversations(chatter.events()) == [0] * 6


def test_retries_that_overlap_are_recorded_once(chatter):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: chatter.say("Book the ferry."), range(6)))
    assert chatter.texts() == ["Book the ferry.", "Noted."]


def test_a_regenerated_reply_takes_the_place_of_the_one_before(chatter, upstream):
    for name in ("Try Biscuit.", "Try Marmalade."):
        upstream.script = saying(name)
        chatter.say("Name my cat.")
    question, first, second = chatter.events()
    assert (question["text"], second["text"], second["replaces"]) == ("Name my cat.", "Try Marmalade.", [first["id"]])


def test_an_edited_message_is_a_new_turn_of_the_same_conversation(chatter):
    chatter.say("Book the ferry.")
    for day in ("Monday.", "Tuesday."):
        chatter.say("Book the ferry.", "Noted.", day)
    assert chatter.texts()[::2] == ["Book the ferry.", "Monday.", "Tuesday."]
    assert conversations(chatter.events()) == [0] * 6


def test_a_client_that_drops_its_oldest_messages_stays_in_one_conversation(chatter, upstream):
    chat = []
    for n in range(4):
        upstream.script = saying(f"Answer {n}.")
        chatter.say(*chat[-2:], f"Question {n}?")
        chat += [f"Question {n}?", f"Answer {n}."]
    assert chatter.texts() == chat
    assert conversations(chatter.events()) == [0] * 8


def test_an_apps_examples_are_not_taken_for_the_users_words(chatter):
    chatter.say("I am a sample customer.", "I am a sample reply.", "I keep geese.")
    assert chatter.texts() == ["I keep geese.", "Noted."]


def test_a_reply_that_is_continued_is_recorded_whole(chatter, upstream):
    upstream.script = saying(" is Oslo.")
    chatter.say("What is Norway's capital?", "The capital")
    assert chatter.texts() == ["What is Norway's capital?", "The capital is Oslo."]


def test_named_conversations_with_the_same_words_are_each_recorded(chatter):
    for name in ("monday", "tuesday", "tuesday"):
        chatter.say("I took my pill.", headers={"X-Memfold-Conversation": name})
    assert [event["conversation"] for event in chatter.events()] == ["monday"] * 2 + ["tuesday"] * 2


def test_an_erased_chat_does_not_come_back_when_it_is_resent(chatter, upstream):
    chat = ["I have gout.", "Noted.", "It is in my toe."]
    chatter.say(*chat[:1])
    chatter.say(*chat)
    chatter.http.delete(f"/v1/users/{chatter.user}").raise_for_status()
    upstream.script = saying("Gout in a toe hurts.")
    chatter.say(*chat[:1])
    chatter.say(*chat)
    assert chatter.events() == []
    upstream.script = saying("Goodbye.")
    chatter.say(*chat, "Noted.", "That is all.")
    assert chatter.texts() == ["That is all.", "Goodbye."]


def test_the_same_chat_on_another_day_is_new_but_a_late_retry_is_not(memory):
    def send(days_ago, *texts):
        chat = Chat(memory.owner, turns(*texts), None, datetime.now(UTC) - timedelta(days=days_ago))
        return record(memory.engine, chat, {"role": "assistant", "content": "Hello!"})

    opening, second = ["Hi."], ["Hi.", "Hello!", "I took my pill."]
    assert [send(3, *opening), send(3, *second), send(2, *second)] == ["recorded", "recorded", "repeated"]
    assert [send(0, *chat) for chat in (opening, opening, second, second)] == ["recorded", "repeated"] * 2
    events = memory.events()
    assert len({event.conversation for event in events if event.text == "I took my pill."}) == 2
    assert len(events) == 8
