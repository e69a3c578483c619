import pytest

from memfold import Client
from memfold_engine.storage import keys
from tests.support.inspector import KEY, Page


@pytest.fixture
def bees(send):
    send({"id": "bees", "text": "I keep bees."}, {"id": "cello", "text": "My cello was made in Cremona."})


@pytest.fixture
def database(server, make_engine):
    return make_engine(home=server.folder / "home").database


def test_it_asks_for_the_key_and_says_when_one_is_wrong(visit, user, bees):
    page = visit(key=None, user=user)
    for reason, typed in (("kept in this tab", "wrong"), ("unknown or revoked", KEY)):
        page.wait_for("dialog[open]", reason)
        assert page.texts("main h1") == []
        page.type("#key", f"{typed}\n")
    assert page.wait_for("main h1") == [user]


def test_a_key_for_one_user_opens_that_user_and_can_be_changed(visit, client, database, user, bees):
    client.send("someone else", "I keep goats.")
    with database.write() as connection:
        _, own = keys.create(connection, "default", user, None)
    page = visit(key=own)
    assert page.wait_for("main h1") == page.texts("#users bdi") == [user]
    page.press("Change key", "#side")
    page.type("#key", f"{KEY}\n")
    assert page.wait_for("#users", "someone else")


@pytest.mark.parametrize("button", ["Erase user", "Pin", "Compress now"])
def test_nothing_pressed_under_a_revoked_key_is_sent_under_the_next(server, browser, relay, database, user, button):
    with database.write() as connection:
        (revoked, first), (_, second) = (keys.create(connection, tenant, None, None) for tenant in ("acme", "globex"))
    with Client(server.url, first) as acme, Client(server.url, second) as globex:
        acme.send(user, "I keep bees.", id="1")
        sent = globex.send(user, "I keep goats.", id="1") and globex.events(user)
        page = Page(browser, relay.url, key=first, user=user, tab="events")
        page.wait_for(".said", "bees")
        # The page's own polling is held, so that the button is the first to meet the revoked key.
        with relay.holding("/summary") as polls:
            page.until(lambda: polls)
            if button == "Erase user":
                page.press(button)
                page.wait_for("#question[open]")
            with database.write() as connection:
                keys.revoke(connection, revoked.id)
            page.press(*(("Erase", "#question") if button == "Erase user" else (button,)))
            page.wait_for("#unlock[open]", "unknown or revoked")
        page.type("#key", f"{second}\n")
        assert page.wait_for(".said", "goats") == ["I keep goats."]
        assert (globex.events(user), globex.runs(user).runs) == (sent, [])


def test_behind_a_failing_proxy_it_says_so_and_recovers_by_itself(browser, relay, client, user, bees):
    client.send(f"{user}-2", "I keep goats.")
    page = Page(browser, relay.url, user=user, tab="events")
    page.wait_for(".said", "bees")
    relay.broken = True
    page.wait_for("#problem", "HTTP 502")
    page.press("Pin")
    page.wait_for("#notice", "may not have been carried out")
    page.go(user=f"{user}-2", tab="events")
    page.wait_for("main", "cannot be loaded yet")
    assert "bees" not in page.texts("main")[0]
    relay.broken = False
    assert page.wait_for(".said") == ["I keep goats."]
    assert page.texts("#problem") == [""]


def test_an_erasure_that_meets_a_stopped_server_fails_aloud_and_can_be_repeated(server, visit, client, user, bees):
    page = visit(user=user, tab="events")
    page.press("Erase", ".event[data-key=bees]")
    page.wait_for("#question[open]")
    server.stop()
    try:
        page.press("Erase", "#question")
        page.wait_for("#question [role=alert]", "cannot be reached")
        page.wait_for("#problem", "cannot be reached")
    finally:
        server.start()
    page.wait_for_no("#problem", "cannot be reached")
    page.answer("Erase")
    page.wait_for_no(".said", "bees")
    assert [one.id for one in client.events(user).events] == ["cello"]


def test_the_latest_recall_wins_over_a_slow_one(browser, relay, user, bees):
    page = Page(browser, relay.url, user=user, tab="recall")
    with relay.holding("bees") as slow:
        page.type("[name=query]", "Do I keep bees?\n")
        page.until(lambda: slow)
        page.type("[name=query]", "Where was the cello made?\n")
        latest = page.wait_for("#recall .note > .text")
        assert "Cremona" in latest[0]
        page.run("""window.changes = 0;
            new MutationObserver(() => window.changes++)
                .observe(document.querySelector('.results'), {subtree: true, childList: true, characterData: true})""")
    page.until(lambda: slow[0] in relay.seen)
    page.until(lambda: any("/summary" in line for line in relay.seen[relay.seen.index(slow[0]) :]))
    assert (page.texts("#recall .note > .text"), page.run("return window.changes")) == (latest, 0)


def test_half_typed_text_survives_an_update(visit, send, user, bees):
    page = visit(user=user, tab="events")
    page.type("[name=search]", "cel")
    send({"text": "I bought a new bow."})
    page.wait_for(".said", "new bow")
    assert page.focused().get_property("value") == "cel"
