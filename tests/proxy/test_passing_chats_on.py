import gzip
import json
import threading
from contextlib import ExitStack

import httpx
import openai
import pytest

from memfold_engine.storage import keys
from memfold_engine.storage.database import Database
from memfold_server.proxy.replies import Reply
from tests.proxy.chats import CHAT, KEY, UPSTREAM_KEY, Chatter, turns
from tests.support.apps import bearer, client_of
from tests.support.engines import example_chat
from tests.support.llm import completion
from tests.support.processes import wait_until
from tests.support.upstream import CUT, DONE, UNTIL_THE_PROXY_LEAVES, Answer, event, streamed, whole


def test_the_memory_is_added_and_every_other_field_arrives_unchanged(chatter, upstream):
    chatter.say("My boat is called Petrel.")
    others = {"temperature": 0.3, "seed": 2**60, "top_k": 4, "vendor": {"deep": [None, "é"]}, "user": chatter.user}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 8_000_000}}
    question = {"role": "user", "content": [{"type": "text", "text": "Is this my boat?"}, picture]}
    assert chatter.say(question, **others).headers["X-Memfold-Memory"] == "added"
    fields = upstream.seen[-1].fields
    messages = fields.pop("messages")
    assert fields == others | {"model": "any"}
    assert messages[-1] == question
    assert "Petrel" in json.dumps(messages[:-1])


def test_a_chat_longer_than_the_memorys_budget_arrives_whole_and_with_the_memory(chatter, upstream):
    chatter.say("My boat is called Petrel.")
    long = ["Check this log. " + "Wind fair, sea calm. " * 4000, "It looks fine.", "What is my boat called?"]
    chatter.say(*long)
    messages = upstream.seen[-1].fields["messages"]
    assert [message for message in messages if message in turns(*long)] == turns(*long)
    assert "Petrel" in json.dumps(messages)


def test_the_memory_keeps_to_the_tokens_that_the_setting_allows(make_engine, upstream):
    engine = make_engine(chat_url=upstream.url, chat_memory_tokens=300, chat_memory_seconds=60)
    with client_of(engine) as http:
        http.post("/v1/users/ana/events", json={"events": example_chat(18)}).raise_for_status()
        Chatter(http, "ana").say("When is my race?")
    *memory, _ = upstream.seen[0].fields["messages"]
    assert 100 < sum(engine.tokenizer.count(message["content"]) for message in memory) <= 300


def test_a_request_that_names_nobody_goes_up_byte_for_byte_and_is_not_recorded(http, upstream):
    before = http.get("/v1/users").json()["users"]
    body = b'{"model": "any",   "messages": [{"role": "user", "content": "I keep geese."}]}'
    reply = http.post(CHAT, content=body)
    assert (reply.status_code, reply.headers["X-Memfold-Memory"], upstream.seen[0].body) == (200, "no-user", body)
    assert [found["user"] for found in http.get("/v1/users").json()["users"]] == [found["user"] for found in before]


@pytest.mark.parametrize("messages", [None, [], "hello", [{"content": "Who says this?"}]])
def test_messages_that_memfold_cannot_read_are_left_to_the_upstream(chatter, upstream, messages):
    assert chatter.say(messages=messages).headers["X-Memfold-Memory"] == "unreadable"
    assert (upstream.seen[0].fields["messages"], chatter.events()) == (messages, [])


def test_no_key_name_or_cookie_reaches_the_upstream(chatter, upstream):
    upstream.script = lambda _: whole(completion("Hello")[1], headers=[("Set-Cookie", "session=of-someone")])
    private = {"X-Memfold-User": chatter.user, "Cookie": "a=b", "X-Api-Key": KEY, "X-Request-Id": "r-7"}
    for _ in range(2):
        assert "set-cookie" not in chatter.say("Hello", headers=private, user=None).headers
    chatter.http.get("/v1/models")
    assert [seen.path for seen in upstream.seen] == [CHAT, CHAT, "/v1/models"]
    assert upstream.seen[0].headers["x-request-id"] == "r-7"
    for seen in upstream.seen:
        assert seen.headers["authorization"] == f"Bearer {UPSTREAM_KEY}"
        assert "cookie" not in seen.headers
        assert KEY not in str(seen)
        assert chatter.user not in str(seen)


def test_the_key_names_the_user_before_the_header_and_the_header_before_the_body(proxy, http, user, upstream):
    Chatter(http, "in-the-body").say("My locker code is 7741.", headers={"X-Memfold-User": f"{user}%C3%A9"})
    assert Chatter(http, f"{user}é").texts()[0] == "My locker code is 7741."
    assert Chatter(http, "in-the-body").texts() == []
    database = Database(f"sqlite:///{proxy.folder}/home/memfold.db")
    with database.write() as connection:
        own, other_tenant = (keys.create(connection, *of, None)[1] for of in (("default", user), ("acme", None)))
    database.close()
    for secret in (own, other_tenant):
        Chatter(http, f"{user}é").say("What is my code?", headers=bearer(secret) | {"X-Memfold-User": f"{user}%C3%A9"})
        assert b"7741" not in upstream.seen[-1].body
    assert Chatter(http, user).texts() == ["What is my code?", "Noted."]
    assert len(Chatter(http, f"{user}é").texts()) == 2


def test_a_wrong_key_reaches_no_model_and_openais_client_shows_why(proxy, upstream):
    with pytest.raises(openai.AuthenticationError) as refusal:
        openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="wrong").models.list()
    assert "unknown or revoked" in refusal.value.body["message"]
    assert upstream.seen == []


def test_a_server_without_an_upstream_names_the_setting(server_url):
    reply = httpx.post(server_url + CHAT, json={"messages": turns("Hello")}, trust_env=False)
    assert reply.status_code == 404
    assert "MEMFOLD_CHAT_URL" in reply.json()["error"]["message"]


@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_an_error_comes_back_as_it_is_and_nothing_is_recorded(chatter, upstream, status):
    headers = {"retry-after": "7", "x-request-id": "req_1", "x-ratelimit-remaining-tokens": "0"}
    upstream.script = lambda _: Answer([b"<p>Slow  down</p>"], status, tuple(headers.items()))
    reply = chatter.say("I keep geese.", stream=True)
    assert (reply.status_code, reply.content) == (status, b"<p>Slow  down</p>")
    assert headers.items() <= dict(reply.headers).items()
    assert chatter.events() == []


def test_a_redirect_is_followed_by_neither_memfold_nor_the_client(chatter, upstream):
    upstream.script = lambda _: Answer([], 307, (("Location", f"{upstream.url}/elsewhere"),))
    reply = chatter.say("I keep geese.")
    assert (reply.status_code, "location" in reply.headers, len(upstream.seen)) == (502, False, 1)


def test_a_compressed_reply_is_returned_and_recorded(chatter, upstream):
    body = completion("Geese are loud.")[1]
    upstream.script = lambda _: Answer([gzip.compress(json.dumps(body).encode())], 200, (("Content-Encoding", "gzip"),))
    assert chatter.say("I keep geese.").json() == body
    assert chatter.texts() == ["I keep geese.", "Geese are loud."]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stream_is_read_wherever_it_is_split(line_end):
    second_choice = event({"content": "Another answer"}, "stop", index=1)
    stream = b"".join([b": ping\n\n", second_choice, *streamed("Olá\u2028世界")]).replace(b"\n", line_end)
    for cut in range(1, len(stream)):
        reply = Reply()
        reply.read_chunk(stream[:cut])
        reply.read_chunk(stream[cut:])
        assert (reply.ended, reply.message()["content"]) == (True, "Olá\u2028世界")


def test_fifty_streams_each_get_their_first_token_and_leave_other_routes_free(chatter, upstream):
    rest, (first, *others) = threading.Event(), streamed("Geese are loud.")
    upstream.script = lambda _: Answer([first, rest, *others])
    with ExitStack() as stack:
        stack.callback(rest.set)
        streams = [stack.enter_context(chatter.stream(f"Goose {n} is fed.")).iter_raw() for n in range(50)]
        assert [next(stream) for stream in streams] == [first] * 50
        assert chatter.events() == []
        rest.set()
        assert {b"".join(stream) for stream in streams} == {b"".join(others)}
    assert len(chatter.events()) == 100


def test_a_client_that_hangs_up_ends_the_upstreams_call_and_only_its_own_words_are_kept(chatter, upstream):
    upstream.script = lambda _: Answer([event({"content": "You should never"}), UNTIL_THE_PROXY_LEAVES])
    with chatter.stream("I keep geese.") as reply:
        next(reply.iter_raw())
    assert upstream.left.wait(30)
    assert wait_until(chatter.texts) == ["I keep geese."]


def test_a_client_that_gives_up_on_a_whole_reply_ends_the_upstreams_call(chatter, upstream):
    upstream.script = lambda _: Answer([b"{", UNTIL_THE_PROXY_LEAVES], headers=())
    with pytest.raises(httpx.ReadTimeout):
        chatter.http.post(CHAT, json=chatter.body("I keep geese.", user=None), timeout=httpx.Timeout(30, read=2))
    assert upstream.left.wait(30)


def test_a_stream_that_fails_part_way_fails_for_the_client_and_is_not_recorded(chatter, upstream, proxy):
    start, error = event({"content": "Ganders"}), b'data: {"error": {"message": "overloaded"}}\n\n'
    upstream.script = lambda _: Answer([start, error, DONE])
    assert chatter.say("I keep ganders.", stream=True).content == start + error + DONE
    upstream.script = lambda _: Answer([start, CUT])
    with pytest.raises(httpx.RemoteProtocolError):
        chatter.say("I keep ganders.", stream=True)
    assert chatter.events() == []
    told = proxy.log() + chatter.http.get("/metrics").text
    assert [word for word in ("anders", chatter.user, KEY, UPSTREAM_KEY) if word in told] == []


def test_a_reply_that_breaks_off_is_a_bad_gateway(chatter, upstream):
    upstream.script = lambda _: Answer([b"{", CUT], headers=())
    reply = chatter.say("I keep geese.")
    assert (reply.status_code, chatter.events()) == (502, [])
    assert "MEMFOLD_CHAT_URL" in reply.json()["error"]["message"]
