from datetime import UTC, datetime

import pytest

from tests.meaning.histories import chatter, compressed, stamped

ORDER = "Ordered 2 kg of Sumatra beans."


def orders():
    return [{"id": f"order-{n}", "text": ORDER, "time": datetime(2023, n, 3, tzinfo=UTC)} for n in range(2, 7)]


def test_a_repeated_event_says_how_often_and_over_what_time(memory):
    context = compressed(memory, [*orders(), *stamped(chatter(40))], 300)
    [note] = [note for note in context.notes if "Sumatra" in note.text]
    assert note.text == f"{ORDER} (5 times, February to June)"
    assert set(note.sources) == {order["id"] for order in orders()}


@pytest.mark.parametrize("erased", ["order-3", "order-6"])
def test_erasing_one_repeat_leaves_no_count_that_includes_it(memory, erased):
    compressed(memory, [*orders(), *stamped(chatter(40))], 300)
    memory.erase(event=erased)
    at_once = memory.context(300)
    assert "5 times" not in at_once.text
    assert all(erased not in note.sources for note in at_once.notes)
    assert f"{ORDER} (4" in compressed(memory, [], 300).text


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("Why the Lighthouse Keepers Really Left", None),
        ("well, that was a day. so tired. basically a puddle now", None),
        ("- left-pad 1.3.0\n+ string-pad 2.0.1", "tool"),
        ("exit 1: the build is really broken, -3 tests", "tool"),
        ("@@ -1 +1 @@\n- retries: 3\n+ retries: 9", "user"),
    ],
    ids=["title", "post", "a tool's diff", "a tool's line", "a pasted diff"],
)
def test_titles_posts_diffs_and_tool_output_are_kept_as_they_are(memory, text, role):
    event = {"text": text, "role": role, "speaker": None, "importance": 1.0}
    context = compressed(memory, stamped([event, *["Okay, thanks a lot!"] * 40]), 120)
    assert [note.text for note in context.notes if "0" in note.sources] == [text]


def test_an_apps_like_lines_are_counted_together_whatever_stands_between_them(memory):
    lines = ["Opened the pricing page", "Downloaded the spring brochure", "Opened the pricing page", "Closed the chat"]
    context = compressed(memory, stamped(lines * 6, "bare, at one moment"), 70)
    assert [note.text for note in context.notes if "pricing" in note.text] == ["Opened the pricing page (12 times)"]
