import pytest
import sqlalchemy as sa

from memfold_engine.storage import tables
from tests.support.chats import errands, reply, sitting
from tests.support.inspector import event

TALK = [
    {"id": "said", "text": "My locker code is 4471.", "conversation": "gym"},
    reply("Noted: 4471.") | {"id": "echo", "conversation": "gym"},
    {"id": "next", "text": "I swim on Tuesdays.", "conversation": "gym"},
    {"id": "other", "text": "I keep bees.", "conversation": "garden"},
]


@pytest.fixture
def talk(send):
    send(*sitting(0, *TALK))


def stored(client, user):
    return [one.id for one in client.events(user).events]


def test_a_correction_replaces_the_event_and_each_names_the_other(visit, client, user, talk):
    page = visit(user=user, tab="events")
    page.press("Correct", event("said"))
    page.press("Save", "#question")
    page.wait_for("#question [role=alert]", "unchanged")
    page.type("#question textarea", "My locker code is 9902.")
    page.answer("Save")
    assert "9902" in page.wait_for(f"{event('said')}.replaced blockquote", "Replaced by")[0]
    assert "4471" in page.wait_for(".event blockquote", "Replaces")[0]
    (old,), (new,) = ([one for one in client.events(user).events if f"is {n}" in one.text] for n in (4471, 9902))
    assert (new.replaces, new.role, new.time, new.conversation) == (["said"], "user", old.time, "gym")
    assert new.text in client.context(user).text
    assert old.text not in client.context(user).text


def test_erasing_an_event_shows_its_text_and_offers_its_replies(visit, client, user, talk):
    page = visit(user=user, tab="events")
    page.press("Erase", event("said"))
    assert page.wait_for("#question .text") == ["My locker code is 4471.", "Noted: 4471."]
    page.answer("Cancel")
    assert page.focused().text == "Erase"
    assert len(stored(client, user)) == 4
    page.press("Erase", event("said"))
    page.field("#question[open] [name=replies]").click()
    page.answer("Erase")
    page.wait_for_no("main", "4471")
    assert stored(client, user) == ["next", "other"]
    assert page.run("return document.activeElement.matches('#events *')")


def test_replies_stay_unless_they_are_chosen(visit, client, user, talk):
    page = visit(user=user, tab="events")
    page.press("Erase", event("said"))
    page.answer("Erase")
    assert stored(client, user) == ["echo", "next", "other"]


def test_a_conversation_is_erased_from_its_own_list(visit, client, user, talk):
    page = visit(user=user, tab="events")
    page.press("gym")
    page.press("Erase conversation")
    assert "My locker code" in page.wait_for("#question", "has 3 events")[0]
    page.answer("Erase")
    page.wait_for("#events", "No events were found")
    assert stored(client, user) == ["other"]


def test_an_erased_user_does_not_come_back(visit, client, user, talk):
    page = visit(user=user)
    page.press("Runs")
    page.wait_for("#runs")
    old_button = page.run("return window.compress = document.querySelector('header button')")
    assert old_button.text == "Compress now"
    page.press("Erase user")
    page.wait_for("#question", "I keep bees.")
    page.answer("Erase")
    page.wait_for("h1", "No such user")
    page.wait_for_no("#users", user)
    page.browser.back()
    page.run("window.compress.click()")  # As in a second window that has not noticed yet.
    page.wait_for("#notice", "No such user")
    assert (page.texts("h1"), page.texts("main button")) == (["No such user"], [])
    assert client.users(user).users == []


def test_a_run_is_followed_and_one_that_changes_nothing_says_so(visit, user, talk):
    page = visit(user=user)
    page.press("Compress now")
    page.wait_for("#notice", "made version 1")
    page.wait_for("#version", "1")
    page.press("Compress now")
    assert page.wait_for("#notice", "changed nothing")


def test_a_pin_after_a_rollback_asks_first(visit, client, user, send):
    send(*errands(0, 0))
    for budget in (120, 60):
        client.compress(user, budget, wait=True)
    page = visit(user=user, tab="versions")
    page.press("Roll back")
    page.wait_for("#question", "does not last")
    page.answer("Roll back")
    page.wait_for(".banner", "rollback to version 1")
    page.press("Events")
    page.press("Pin", "#events .recall_only")
    page.wait_for("#question", "undoes the rollback to version 1")
    page.answer("Cancel")
    assert not any(one.pinned for one in client.events(user).events)
    page.press("Pin", "#events .recall_only")
    page.answer("Pin")
    page.wait_for("#version", "4")
    assert page.texts("main .banner.rollback") == []


def test_a_pin_that_does_not_fit_is_shown(visit, client, user, send):
    send({"id": "long", "text": " ".join(one["text"] for one in errands(0, 0)), "role": "user", "pinned": True})
    client.compress(user, 40, wait=True)
    page = visit(user=user, tab="events")
    assert page.wait_for(f"{event('long')} .chip", "pinned") == ["pinned, but does not fit"]
    assert "fig tree" in page.texts(".banner.pins")[0]


def test_a_recall_from_the_page_leaves_no_query_behind(visit, server, client, make_engine, user, talk):
    engine = make_engine(home=server.folder / "home")

    def logged(name):
        joined = tables.queries.join(tables.users, tables.users.c.id == tables.queries.c.user_id)
        with engine.database.read() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(joined).where(tables.users.c.name == name))

    page = visit(user=user, tab="recall")
    page.type("[name=query]", "What is my locker code?\n")
    page.wait_for("#recall .note", "4471")
    # Queries are written in order, so an app's later query shows that the page's would have been written too.
    client.send(f"{user}-app", "I keep goats.")
    client.recall(f"{user}-app", "Which animals do I keep?")
    page.until(lambda: logged(f"{user}-app"))
    assert logged(user) == 0
