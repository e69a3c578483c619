"""The LLM keeps a list of items for each subject, and each item is shown, trimmed, changed and erased alone."""

import json

import pytest

from tests.llm.conftest import DIARY
from tests.support.engines import Memory
from tests.support.llm import error, fact, facts, faithful, items_of, lines_of
from tests.support.traces import traces

WRITTEN = facts(
    fact("greyhound Pixel", 1, topic="home", rank=5),
    fact("flat in Braga", 4, topic="home", rank=4),
    fact("12 tomato seedlings on balcony", 3, topic="home", rank=1),
    fact("used cello, 340 euros", 2, topic="hobbies"),
    fact("kayak lent to Henrique", 6, topic="hobbies", rank=2),
    fact("passed forklift exam", 5, topic="work", rank=4),
)
SHOWN = """\
Up to 24 May 2023
Ana, hobbies: used cello, 340 euros; kayak lent to Henrique.
Ana, home: greyhound Pixel; 12 tomato seedlings on balcony; flat in Braga.
Ana, work: passed forklift exam."""


def items(memory, budget=None):
    return {note.text: note.sources for note in memory.context(budget).notes if note.item}


@pytest.fixture
def summarised(diary, llm):
    llm.script = lambda _: WRITTEN
    memory = diary()
    memory.compress(70)
    llm.script, llm.requests, llm.judged = faithful, [], []
    return memory


def test_the_items_of_a_subject_share_a_line_and_each_is_a_note(summarised):
    context = summarised.context()
    assert (context.text, context.tokens) == (SHOWN, summarised.engine.tokenizer.count(SHOWN))
    first = context.notes[0]
    assert (first.speaker, first.text, first.sources) == ("Ana, hobbies", "used cello, 340 euros", ("e1",))
    assert [note.kind for note in context.notes] == ["summary"] * 6


def test_a_smaller_context_drops_whole_items_from_the_least_important(summarised):
    assert items(summarised, 34).keys() == {"greyhound Pixel", "flat in Braga", "passed forklift exam"}
    assert all(summarised.context(budget).tokens <= budget for budget in range(0, 70, 3))


def test_an_unchanged_item_keeps_its_words_and_sources_and_is_not_judged_again(summarised, llm):
    before = items(summarised)
    summarised.say("I walked Pixel the greyhound to Guimarães.", speaker="Ana", id="new")
    summarised.compress(90)
    assert items(summarised) == before | {"walked Pixel the greyhound to Guimarães": ("new",)}
    assert "a used cello" not in str(llm.judged)


def _changes_the_flat(text):
    def script(request):
        old, (new, _, _) = items_of(request)["flat in Braga"], lines_of(request)[-1]
        kept = [number for number in items_of(request).values() if number != old]
        return facts(fact(text, old, new, topic="home", replaces=[old]), keep=kept)

    return script


def test_a_change_is_folded_in_and_judged_against_the_events_of_both(summarised, llm):
    llm.script = _changes_the_flat("flat in Porto, was Braga")
    summarised.say("I signed a lease on a flat in Porto instead.", speaker="Ana", id="new")
    summarised.compress(80)
    assert items(summarised)["flat in Porto, was Braga"] == ("e3", "new")
    assert "flat in Braga" not in items(summarised)
    assert DIARY[3] in llm.judged[0]["messages"][-1]["content"]


def test_a_refused_change_never_leaves_the_old_item_alone(summarised, llm):
    llm.script = _changes_the_flat("flat in Madrid, was Braga")
    summarised.say("I signed a lease on a flat in Porto instead, so the Braga flat is off.", speaker="Ana")
    assert summarised.compress(90).cost.notes_refused == {"name": 1}
    texts = [summarised.context(budget).text for budget in range(10, 91, 5)]
    assert "Porto" in texts[-1]
    assert all("Porto" in text for text in texts if "Braga" in text)


def test_a_reply_that_forgets_the_current_items_does_not_lose_them(summarised, llm):
    before = items(summarised)
    llm.script = lambda _: facts()
    summarised.say("I walked Pixel the greyhound to Guimarães.", speaker="Ana")
    summarised.compress(90)
    assert items(summarised) == before
    assert "Guimarães" in summarised.context().text


def test_a_much_larger_budget_has_the_events_read_again_once(summarised, llm):
    assert summarised.compress(80).cost.llm_calls == 0
    summarised.compress(120)
    assert {text for request in llm.requests for _, _, text in lines_of(request)} == set(DIARY)
    assert summarised.compress(120).cost.llm_calls == 0


def test_an_item_goes_with_a_replaced_event_and_its_other_source_is_read_again(diary, llm):
    llm.script = lambda _: facts(fact("greyhound Pixel and a cello", 1, 2))
    memory = diary()
    memory.compress(100)
    llm.script, llm.requests = faithful, []
    memory.say("I rented a viola.", speaker="Ana", replaces=["e1"])
    memory.compress(100)
    assert "cello" not in memory.context().text + str(llm.requests)
    assert items(memory)["adopted a greyhound called Pixel"] == ("e0",)


def test_what_the_user_asks_to_forget_leaves_the_items_and_is_not_sent_again(make_engine, llm):
    memory = Memory(make_engine(llm_url=llm.url, keep_recent=0))
    for text in (*DIARY, "I earn a salary of 71,500 euros."):
        memory.say(text, role="user")
    memory.compress(100)
    assert "earn a salary of 71,500 euros" in items(memory)
    llm.requests.clear()
    memory.say("Please forget what I just said about my salary.", role="user")
    memory.compress(100)
    assert "71,500" not in memory.context().text + str(llm.requests)


def test_an_item_goes_if_the_llm_leaves_it_out_after_a_turn_about_it(summarised, llm):
    def script(request):
        kept = [number for text, number in items_of(request).items() if "kayak" not in text]
        return facts(fact("has canoe", lines_of(request)[-1][0]), keep=kept)

    llm.script = script
    before = items(summarised)
    summarised.say("That kayak I lent to Henrique is not worth remembering. I have a canoe.", speaker="Ana")
    summarised.compress(90)
    assert before.keys() - items(summarised).keys() == {"kayak lent to Henrique"}


def test_a_turn_that_an_item_replaces_is_not_shown_as_an_extract(diary, llm):
    texts = ["I keep my spare Yale key under the Moroccan flowerpot.", "Ines has my spare key, as of this morning."]
    llm.script = lambda _: facts(fact("Ines has spare key", 2, replaces=[1]))
    memory = diary([*texts, *DIARY])
    memory.compress(150)
    assert "Ines has spare key" in items(memory)
    assert "flowerpot" not in memory.context().text


def test_erasure_takes_one_item_from_its_line_in_every_version(summarised):
    summarised.compress(72)
    summarised.erase(event="e2")
    assert summarised.context().text == SHOWN.replace(" 12 tomato seedlings on balcony;", "")
    assert traces(summarised.engine, "tomato") == set()


def test_a_subject_loses_a_word_that_only_an_erased_event_had(diary, llm):
    llm.script = lambda _: facts(fact("greyhound", 1, topic="Pixel"), fact("flat in Braga", 4, topic="Pixel"))
    memory = diary()
    memory.compress(100)
    memory.erase(event="e0")
    assert "Ana: flat in Braga." in memory.context().text
    assert traces(memory.engine, "Pixel") == set()


def test_an_item_cites_the_turn_before_if_it_takes_a_word_from_it(make_engine, llm):
    llm.script = lambda _: facts(fact("Folkboat cost 4,200 euros", 2))
    memory = Memory(make_engine(llm_url=llm.url, keep_recent=0))
    memory.say("So tell me all about this Folkboat that you went and bought, then.", speaker="Ben", id="asked")
    memory.say("Well, I paid 4,200 euros for it, which is rather more than I had meant to.", speaker="Ana", id="told")
    memory.compress(35)
    assert items(memory) == {"Folkboat cost 4,200 euros": ("asked", "told")}


@pytest.mark.parametrize("send", [str, json.dumps, lambda text: text.replace("\n", " ")], ids=["plain", "json", "flat"])
def test_summaries_that_are_sent_back_are_not_read_as_news_and_are_erased(summarised, llm, send):
    summarised.say(send(SHOWN), role="user")
    summarised.compress(70)
    assert "Henrique" not in str([lines_of(request) for request in llm.requests])
    summarised.erase(event="e5")
    summarised.say(send(SHOWN), role="user")
    assert traces(summarised.engine, "Henrique") == set()


@pytest.mark.parametrize(("role", "part"), [("user", "standing"), ("tool", "body"), (None, "body")])
def test_only_the_users_own_event_makes_an_item_standing(make_engine, llm, role, part):
    llm.script = lambda _: facts(fact("greyhound Pixel", 1, who="user", wish=True))
    memory = Memory(make_engine(llm_url=llm.url, keep_recent=0))
    for text in DIARY:
        memory.say(text, role=role)
    memory.compress(100)
    assert [note.part for note in memory.context().notes if note.item] == [part]


def test_a_topic_whose_request_fails_keeps_its_share_as_extracts(summarised, llm):
    llm.script = lambda _: error(503, "busy")
    summarised.say("I was diagnosed with a walnut allergy on 3 June.", speaker="Ana")
    summarised.compress(70)
    assert "walnut" in summarised.context().text
    assert "greyhound Pixel" in items(summarised)
