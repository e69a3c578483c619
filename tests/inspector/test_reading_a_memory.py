import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tests.support.chats import errands, sitting
from tests.support.engines import example_chat
from tests.support.inspector import TABS, event

NOOR = "<b>Noor/%" + "x" * 43
MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script> 🦦 is my Zanzibar code."
ARABIC = "iPhone الجديد الذي اشتريته من دبي لا يعمل"
LONG_ID = "0123456789abc" * 4


@pytest.fixture(scope="module")
def noor(client):
    """A user with two versions, whom no test changes."""
    odd = [
        {"text": MARKUP, "id": "a/<i>", "speaker": "<u>Ana", "time": "2024-01-01", "pinned": True},
        {"text": ARABIC, "id": LONG_ID, "conversation": LONG_ID, "time": "2024-01-02", "pinned": True},
    ]
    client.send_many([one | {"user": NOOR} for one in [*example_chat(60), *odd]])
    for budget in (1200, 700):
        client.compress(NOOR, budget, wait=True)
    return NOOR


def test_notes_stand_beside_their_events_and_markup_stays_text(server, visit, noor):
    page = visit(user=noor)
    assert page.wait_for(".standing .said", "Zanzibar") == [MARKUP]
    assert MARKUP in page.texts(".standing .said mark")
    assert page.texts("main img, main script, main u, main i, #side b, h1 b") == []
    assert page.browser.title == "memfold"
    loaded = page.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(address.startswith(server.url) for address in loaded)


def test_a_part_or_a_topic_narrows_the_notes(visit, client, noor):
    page = visit(user=noor)
    page.press("Recent", ".filters")
    page.wait_for_no(".part.body")
    assert page.texts(".note > .text") == [note.text for note in client.context(noor).notes if note.part == "recent"]
    page.field(".bubble").click()
    page.wait_for(".filters a", "Show every topic")
    assert set(page.texts(".note .topic")) == {client.version(noor, 2).topics[0].label}


def test_the_size_is_that_of_the_prompt_and_each_event_has_its_state(visit, client, user, send):
    send(*errands(0, 0))
    client.compress(user, 100, wait=True)
    page = visit(user=user, tab="events")
    page.wait_for(".about", "recall only")
    page.wait_for(".about", "in the version")
    send({"id": "late", "role": "user", "text": "The ferry to Sark leaves at 9."})
    page.wait_for(f"{event('late')} .about", "new, in the prompt")
    assert page.texts("#prompt-size") == [str(client.context(user).tokens)]
    assert client.context(user).tokens > client.user(user).version_tokens


def test_why_gives_a_verdict_in_words(visit, client, user, send):
    send(*errands(0, 0))
    client.compress(user, 100, wait=True)
    page = visit(user=user, tab="events")
    page.press("Why", ".recall_only")
    assert "budget" in page.wait_for(".recall_only .verdict", "left out")[0]
    page.press("Why", ".in_version")
    assert page.wait_for(".in_version .verdict .chip") == ["kept"]


def test_an_event_that_feeds_two_notes_is_marked_for_both(visit, client, user, send):
    rule, fact = "Always give me kilometres, never miles.", "My sister Odile runs a bakery in Nantes."
    send(*errands(0, 0), *sitting(9, {"id": "both", "text": f"{rule} Thanks! {fact}"}), *errands(10, 1))
    client.compress(user, 330, wait=True)
    assert [note.text for note in client.context(user).notes if "both" in note.sources] == [rule, fact]
    page = visit(user=user)
    assert page.wait_for(f".standing {event('both')} mark") == page.texts(f".body {event('both')} mark") == [rule, fact]


def test_an_outdated_note_quotes_what_changed_it(visit, client, user, send):
    old, new = "My rent is 870 euros.", "My rent is no longer 870 euros, it went up to 940 euros."
    send(*sitting(0, old), *errands(1, 0), *sitting(99, new), *errands(100, 1))
    client.compress(user, 2000, wait=True)
    page = visit(user=user)
    page.press("Outdated", ".filters")
    page.until(lambda: len(page.texts(".note")) == 1)
    assert page.texts(".note .text") == [old, new]


def test_events_come_newest_first_and_the_place_survives_a_reload_and_a_pin(visit, send, user):
    send(*sitting(0, *({"text": f"Parcel {n} arrived.", "id": f"p{n}"} for n in range(120))))
    page = visit(user=user, tab="events")
    assert page.wait_for(".said")[:2] == ["Parcel 119 arrived.", "Parcel 118 arrived."]
    assert page.texts(f"{event('p119')} time") == ["3 March 2025, 10:59 UTC"]
    page.press("Older events")
    page.press("Pin", event("p30"))
    page.wait_for(f"{event('p30')} button", "Unpin")
    assert page.focused().text == "Unpin"
    scrolled = page.until(lambda: page.run("return history.state?.scroll === scrollY && scrollY"))
    page.browser.refresh()
    assert page.wait_for(".said")[0] == "Parcel 69 arrived."
    assert page.run("return scrollY") == scrolled


def test_events_are_found_by_words_conversation_and_time(visit, send, user):
    send(*sitting(0, "Tea with Zoë.", "Bought stamps.", {"text": "Booked the ferry.", "conversation": "trip"}))
    page = visit(user=user, tab="events")
    page.type("[name=search]", "ZOE\n")
    page.until(lambda: page.texts(".said") == ["Tea with Zoë."])
    page.browser.back()
    page.press("trip")
    page.until(lambda: page.texts(".said") == ["Booked the ferry."])
    minute = {"from": "2025-03-03", "from_time": "09:01", "to": "2025-03-03", "to_time": "09:01"}
    page.go(user=user, tab="events", **minute)
    page.until(lambda: page.texts(".said") == ["Bought stamps."])
    page.go(user=user, tab="events", **minute | {"from": "2026-01-01"})
    assert page.wait_for(".results", "later than")


def test_a_long_event_and_every_source_of_a_note_can_be_opened(visit, client, send, user):
    report = "🦦 " + "The otter count went up again this season. " * 1200 + "Signed, Ines."
    send(*(sitting(day, "I am allergic to penicillin.")[0] for day in range(14)))
    client.compress(user, 60, wait=True)
    page = visit(user=user)
    page.press("Show all 14 sources")
    page.until(lambda: len(page.texts(".pair:has([aria-expanded=true]) .event")) == 14)
    send({"text": report, "id": "report"})
    page.press("Events")
    page.press("Show the whole text", f"#events {event('report')}")
    assert page.wait_for(".said .text", "Signed") == [report]


def test_a_comparison_pairs_reworded_notes_and_sets_losses_apart(visit, client, noor):
    diff = client.diff(noor)
    page = visit(user=noor, tab="versions")
    assert page.wait_for(".lost .text") == [note.text for note in diff.lost]
    assert page.texts(".reworded .text") == [note.text for one in diff.reworded for note in (one.before, one.after)]
    cut = [one.before.text[start:end] for one in diff.reworded for start, end in one.removed]
    assert page.wait_for(".reworded del") == cut


def test_users_are_found_by_any_part_of_their_name(visit, client, noor):
    client.send_many([{"user": name, "text": "Hello."} for name in ("team/Zoë", "小王", "al-noor")])
    page = visit(user=noor, tab="runs")
    for typed, names in (("Noor", {noor, "al-noor"}), ("zoë", {"team/Zoë"}), ("王", {"小王"})):
        page.type("#find", typed)
        page.until(lambda names=names: set(page.texts("#users bdi")) == names, typed)
    page.type("#find", "nobody")
    assert page.wait_for("#users", "No user has that")


def test_arabic_that_starts_with_a_latin_word_runs_from_the_right(visit, noor):
    page = visit(user=noor, part="standing")
    page.wait_for(".note", ARABIC)
    texts = page.browser.find_elements(By.CSS_SELECTOR, ".text")
    directions = {(one.text, one.value_of_css_property("direction")) for one in texts if one.text in (ARABIC, MARKUP)}
    assert directions == {(ARABIC, "rtl"), (MARKUP, "ltr")}


def test_every_tab_and_its_buttons_fit_a_phone(visit, noor):
    outside = """return [...document.querySelectorAll('main :is(button, a, input, td)')]
        .filter((node) => node.getBoundingClientRect().right > 375).map((node) => node.outerHTML)"""
    page = visit(user=noor, tab="runs")
    with page.on_a_phone():
        for tab in TABS:
            page.go(user=noor, tab=tab, conversation=LONG_ID, query="Which half marathon?")
            page.wait_for(f"#{tab} .card")
            assert page.run("return document.documentElement.scrollWidth") <= 375
            assert page.run(outside) == []


def test_the_keyboard_reaches_the_tabs_at_once_and_keeps_its_place(visit, noor):
    page = visit(user=noor)
    page.wait_for("#memory")
    for key, label in ((Keys.TAB, "Skip to the tabs"), (Keys.ENTER, "Memory"), (Keys.TAB, "Events")):
        page.focused().send_keys(key)
        assert page.focused().text == label
    page.focused().send_keys(Keys.ENTER)
    page.wait_for("#events")
    assert page.focused().text == "Events"
    page.press("Why")
    page.wait_for(".reasons")
    assert page.focused().text == "Why"
