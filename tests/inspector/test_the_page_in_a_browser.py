import uuid
from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.by import By

from memfold import Client
from memfold_engine.storage import keys
from tests.support.browser import chromium
from tests.support.engines import example_chat
from tests.support.processes import Memfold, wait_until

KEY = "inspector-test-key"
MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script> is my Zanzibar code."


@pytest.fixture(scope="module")
def server():
    with Memfold.serve({"MEMFOLD_API_KEY": KEY}) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def client(server):
    with Client(server.url, KEY) as opened:
        yield opened


@pytest.fixture
def user(client):
    name = f"<b>{uuid.uuid4().hex[:6]}/%"
    events = [*example_chat(60), {"text": MARKUP, "id": "a/<i>", "speaker": "<u>Ana", "time": "2024-01-01"}]
    client.send_many([event | {"user": name} for event in events])
    client.compress(name, 1200, wait=True)
    return name


class Page:
    def __init__(self, browser, url, key=KEY, **place):
        self.browser = browser
        browser.get(f"{url}/health")
        browser.execute_script(
            "sessionStorage.clear(); arguments[0] && sessionStorage.setItem('key', arguments[0])", key
        )
        browser.get(f"{url}/#{urlencode(place)}")

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector
        )

    def wait_for(self, selector, text=""):
        return wait_until(lambda: [found for found in self.texts(selector) if text in found], 30, f"{selector} {text}")

    def click(self, label, confirm=None):
        self.wait_for("button, a", label)
        self.browser.find_element(By.XPATH, f"//main//*[self::button or self::a][.='{label}']").click()
        if confirm is not None:
            alert = self.browser.switch_to.alert
            alert.accept() if confirm else alert.dismiss()


def test_it_asks_for_the_key_and_says_when_one_is_wrong(server, browser, user):
    page = Page(browser, server.url, key=None, user=user)
    for reason, typed in (("kept in this tab", "wrong"), ("unknown or revoked", KEY)):
        page.wait_for("dialog[open]", reason)
        assert page.texts("main h1") == []
        browser.find_element(By.ID, "key").send_keys(f"{typed}\n")
    assert page.wait_for("main h1") == [user]


def test_notes_stand_beside_their_events_and_markup_stays_text(server, browser, user):
    page = Page(browser, server.url, user=user)
    assert page.wait_for(".pair .said", "Zanzibar") == [MARKUP]
    assert page.texts(".said mark")
    assert page.texts("main img, main script, main u, main i, nav b") == []
    assert browser.title == "memfold"
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(address.startswith(server.url) for address in loaded)


def test_a_topic_on_the_map_narrows_the_notes(server, browser, client, user):
    largest = client.version(user, 1).topics[0]
    page = Page(browser, server.url, user=user)
    page.wait_for(".bubble")
    browser.find_element(By.CSS_SELECTOR, ".bubble").click()
    page.wait_for("#notes a", "Show all")
    assert set(page.texts(".note .chip")) == {largest.label}


def test_an_event_can_be_explained_pinned_and_erased(server, browser, client, user):
    page = Page(browser, server.url, user=user, tab="events")
    page.click("Why")
    assert page.wait_for(".reasons", "about the speaker")
    page.click("Pin")
    page.wait_for("button", "Unpin")
    assert MARKUP in client.context(user).text
    page.click("Erase", confirm=False)
    assert client.user(user).events == 61
    page.click("Erase", confirm=True)
    wait_until(lambda: not any("Zanzibar" in text for text in page.texts(".said")))
    assert "Zanzibar" not in client.recall(user, "Zanzibar").text


def test_versions_are_compared_and_rolled_back(server, browser, client, user):
    client.compress(user, 300, wait=True)
    page = Page(browser, server.url, user=user, tab="versions")
    assert len(page.wait_for(".removed article")) == len(client.diff(user).removed)
    page.click("Roll back", confirm=True)
    page.wait_for("td", "rollback to 1")
    page.click("runs")
    assert page.wait_for("#runs td", "done")


def test_the_recall_box_answers_and_every_tab_fits_a_phone(server, browser, user):
    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        for tab in ("notes", "events", "versions", "runs", "recall"):
            page = Page(browser, server.url, user=user, tab=tab)
            page.wait_for(f"#{tab}")
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
        browser.find_element(By.NAME, "query").send_keys("Which half marathon?\n")
        assert page.wait_for("#recall .note", "Leeds")
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize("button", ["Erase user", "Erase", "Pin", "Compress now", "Why"])
def test_nothing_pressed_under_a_revoked_key_is_sent_under_the_next(server, browser, make_engine, button):
    engine, name = make_engine(home=server.folder / "home"), uuid.uuid4().hex
    with engine.database.write() as connection:
        (revoked, first), (_, second) = (keys.create(connection, tenant, None, None) for tenant in ("acme", "globex"))
    with Client(server.url, first) as acme, Client(server.url, second) as globex:
        acme.send(name, "I keep bees.", id="1")
        sent = globex.send(name, "I keep goats.", id="1") and globex.events(name)
        page = Page(browser, server.url, key=first, user=name, tab="events")
        page.wait_for(".said", "bees")
        with engine.database.write() as connection:
            keys.revoke(connection, revoked.id)
        page.click(button, confirm=True if "Erase" in button else None)
        page.wait_for("dialog[open]", "unknown or revoked")
        browser.find_element(By.ID, "key").send_keys(f"{second}\n")
        wait_until(lambda: page.texts(".said") != ["I keep bees."], 10, "the first tenant's page to go")
        assert (globex.events(name), globex.runs(name).runs) == (sent, [])
        assert page.wait_for(".said") == ["I keep goats."]
