"""An app sends a context back as an event. Erasure takes the erased words out of that event, and no others."""

import json

import pytest

from memfold_engine.storage import tombstones
from tests.support.engines import Memory, example_chat
from tests.support.traces import files_holding, traces

WHEN = {"time": "2025-03-02T09:30:00Z", "speaker": "Ana", "role": "user"}
SECRET = {"id": "secret", "text": 'Honestly, I started the "Quetiapine" in Zürich. It really helps my insomnia', **WHEN}
OTHER = {"id": "other", "text": "I keep four beehives in Sintra.", **WHEN}
SHOWN = f"2 March 2025\nAna: {OTHER['text']}\nAna: {SECRET['text']}"
SHORTENED = 'March 2025\nAna: keep four beehives in Sintra. started "Quetiapine" in Zürich. It helps my insomnia.'
ASKED = "What shall we cook?"
FORMS = {
    "plain": lambda text: f"{text}\n{ASKED}",
    "quoted": lambda text: "".join(f"> {row}\r\n" for row in text.splitlines()) + ASKED,
    "json": lambda text: json.dumps({"known": text, "ask": ASKED}),
    "json in json": lambda text: json.dumps({"body": json.dumps({"known": text, "ask": ASKED})}),
    "python": lambda text: repr({"known": text, "ask": ASKED}),
    "one line": lambda text: f"Known so far: {' '.join(text.split())} {ASKED}",
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.fixture
def ana(make_engine):
    return Memory(make_engine(keep_recent=0))


def texts(memory):
    return {event.id: event.text for event in memory.events()}


def assert_gone(memory):
    assert traces(memory.engine, "Quetiapine", "insomnia", "rich") == set()
    assert "Quetiapine" not in memory.context().text + memory.recall("Quetiapine").text
    assert files_holding(memory.engine.settings.home, b"Quetiapine") == set()
    assert memory.row().events == len(memory.events())


@pytest.mark.parametrize("pinned", [True, False])
@pytest.mark.parametrize("erased", ["cat", "rent"])
def test_a_list_that_only_looks_like_a_context_is_not_rewritten(each_memory, erased, pinned):
    ledger = "May 2025\n- Paid rent"
    each_memory.say("My cat is Tom.", id="cat")
    each_memory.say("Paid rent", id="rent")
    each_memory.say(ledger, id="before", pinned=pinned)
    each_memory.erase(event=erased)
    each_memory.say(ledger, id="after", pinned=pinned)
    assert texts(each_memory).items() >= {"before": ledger, "after": ledger}.items()
    assert each_memory.context().text.count("May 2025") == 2


def test_an_echo_is_not_rewritten_when_it_holds_nothing_of_the_erased_event(ana):
    ana.send([{"id": "cat", "text": "My cat is Tom.", **WHEN}, SECRET, OTHER])
    ana.say(SHOWN, id="echo")
    ana.erase(event="cat")
    assert texts(ana)["echo"] == SHOWN


def test_another_speakers_line_in_the_same_words_stays(ana):
    ana.send([{"id": "tea", "text": "I drink green tea daily.", **WHEN}])
    both = "2 March 2025\nAna: I drink green tea daily.\nBen: I drink green tea daily."
    ana.say(both, id="before")
    ana.erase(event="tea")
    ana.say(both, id="after")
    assert texts(ana) == dict.fromkeys(("before", "after"), "2 March 2025\nBen: I drink green tea daily.")


@each_form
@pytest.mark.parametrize("shown", [SHOWN, SHORTENED], ids=["whole", "shortened"])
@pytest.mark.parametrize("order", ["one batch", "echo first", "echo last"])
def test_the_secret_leaves_an_echo_in_any_form_and_order_and_the_rest_stays(ana, form, shown, order):
    echo = {"id": "echo", "text": form(shown), "metadata": {"turn": 7}}
    said = [SECRET, OTHER]
    for batch in {"one batch": [[*said, echo]], "echo first": [[echo], said], "echo last": [said, [echo]]}[order]:
        ana.send(batch)
    ana.compress()
    ana.erase(event="secret")
    assert_gone(ana)
    [kept] = [event for event in ana.events() if event.id == "echo"]
    assert "four beehives in Sintra" in kept.text and ASKED in kept.text
    assert kept.metadata == {"turn": 7}
    assert ASKED in ana.context().text
    assert ana.send([echo]).accepted == 0


@each_form
def test_an_echo_that_arrives_after_the_erasure_loses_the_secret_in_any_form(ana, form):
    ana.send([SECRET, OTHER])
    ana.erase(event="secret")
    ana.say(form(SHOWN), id="echo")
    assert_gone(ana)
    assert "beehives" in texts(ana)["echo"] and ASKED in texts(ana)["echo"]


def test_a_line_that_the_first_release_erased_is_still_known(ana):
    with ana.engine.database.write() as connection:
        tombstones.add_lines(connection, ana.owner, [f"Ana: {SECRET['text']}"])
    ana.say(SHOWN, id="echo")
    assert texts(ana) == {"echo": f"2 March 2025\nAna: {OTHER['text']}"}


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
def test_the_secret_leaves_a_compressed_context_that_was_exported_and_imported(each_engine, step):
    ana, copy = Memory(each_engine), Memory(each_engine, "copy")
    ana.send([SECRET | {"importance": 1, "time": "2025-01-20T08:00:00Z"}, *example_chat(40)])
    ana.compress(300)
    shown = ana.context(400).text
    assert "Quetiapine" in shown and SECRET["text"] not in shown
    ana.say(shown, id="echo")
    copy.send([event.model_dump(exclude={"user"}) for event in ana.events()[::step]])
    ana.erase()
    copy.compress(300)
    copy.index()
    copy.erase(event="secret")
    assert_gone(copy)
    assert shown.splitlines()[-1] in texts(copy)["echo"]


def test_a_pinned_echo_stays_pinned_and_the_secret_leaves_an_echo_of_it_too(ana):
    ana.send([SECRET, OTHER])
    ana.say(SHOWN, id="pin", pinned=True, role="system")
    ana.compress()
    ana.say(ana.context().text, id="again")
    ana.erase(event="secret")
    assert_gone(ana)
    assert [note.text for note in ana.context().notes if note.pinned] == [f"2 March 2025\nAna: {OTHER['text']}"]


def test_the_secret_leaves_a_whole_reply_of_the_api_which_is_still_json(ana):
    ana.send([SECRET, OTHER])
    ana.compress()
    ana.say(ana.context().model_dump_json(), id="echo")
    ana.erase(event="secret")
    assert_gone(ana)
    assert "beehives" in json.loads(texts(ana)["echo"])["text"]


@pytest.mark.parametrize(
    ("erased", "left"),
    [
        ("rule", "House rules\n2 March 2025\nAna: (boiler) 4,385 euros."),
        ("price", "House rules\nAna: Never call me Annie."),
        ("asked", "House rules\nAna: Never call me Annie.\n2 March 2025\nAna: 4,385 euros."),
    ],
)
def test_a_line_without_a_date_or_with_a_subject_in_brackets_is_erased_too(ana, erased, left):
    said = {"rule": "Never call me Annie.", "price": "It was 4,385 euros."}
    ana.send([{"id": id, "text": text, **WHEN} for id, text in said.items()])
    ana.say("What did the boiler cost?", id="asked", role="assistant", time=WHEN["time"])
    ana.say("House rules\nAna: Never call me Annie.\n2 March 2025\nAna: (boiler) 4,385 euros.", id="echo")
    ana.erase(event=erased)
    assert texts(ana)["echo"] == left


@each_form
@pytest.mark.parametrize("together", [True, False], ids=["one batch", "one by one"])
def test_a_context_that_comes_back_shows_each_fact_once(ana, form, together):
    sent = [SECRET, OTHER, {"text": form(SHOWN)}, {"text": form(SHORTENED)}]
    for batch in [sent] if together else [[event] for event in sent]:
        ana.send(batch)
    for text in (ana.context().text, ana.recall("beehives and Quetiapine").text):
        assert (text.count("beehives"), text.count("Quetiapine")) == (1, 1)
    assert ASKED in ana.context().text


@each_form
def test_a_context_of_several_days_that_comes_back_again_and_again_adds_no_fact_and_hides_no_secret(ana, form):
    ana.send([OTHER | {"time": "2025-01-12T08:00:00Z"}, SECRET, {"text": "I row.", "time": "2025-04-20T08:00:00Z"}])
    for _ in range(3):
        ana.say(form(ana.context().text))
    assert [ana.context().text.count(word) for word in ("beehives", "Quetiapine", "I row")] == [1, 1, 1]
    ana.erase(event="secret")
    assert_gone(ana)
    assert sum("beehives" in text for text in texts(ana).values()) == 4


@pytest.mark.parametrize("together", [True, False], ids=["one batch", "one by one"])
def test_an_imported_echo_that_quotes_an_earlier_echo_adds_no_fact_and_hides_no_secret(ana, together):
    first = json.dumps({"known": SHOWN})
    quoted = first.partition("Ana: ")[2].removesuffix('"}')
    second = json.dumps({"known": f"{SHOWN}\n9 June 2025\ntool: {quoted}"})
    echoes = [{"text": text, "role": "tool", "time": "2025-06-09T12:00:00Z"} for text in (first, second)]
    sent = [SECRET, OTHER, *echoes]
    for batch in [sent] if together else [[event] for event in sent]:
        ana.send(batch)
    assert [ana.context().text.count(word) for word in ("beehives", "Quetiapine")] == [1, 1]
    ana.erase(event="secret")
    assert_gone(ana)
