import json
import sys

import pytest

from memfold import Client
from tests.support.processes import free_port

NOTES = "I am allergic to peanuts.\n=I moved to Lisbon.\nI am allergic to peanuts.\n"


def exported(memfold, user):
    return [json.loads(line) for line in memfold("export", "--user", user).out.splitlines()]


def test_importing_twice_adds_nothing_and_keeps_the_order(memfold, user):
    assert "Stored 3;" in memfold("import", "-", "--user", user, stdin=NOTES).err
    assert "Stored 0; 3 already there" in memfold("import", "-", "--user", user, stdin=NOTES).err
    assert [event["text"] for event in exported(memfold, user)] == NOTES.splitlines()


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_can_be_imported_as_another_user(memfold, user, format):
    memfold("import", "-", "--user", user, stdin=NOTES)
    memfold("import", "-", "--user", f"{user}2", stdin=memfold("export", "--user", user, "--format", format).out)
    assert [event | {"user": user} for event in exported(memfold, f"{user}2")] == exported(memfold, user) != []


def test_a_broken_file_or_one_without_a_user_stores_nothing(memfold, user):
    broken = memfold("import", "-", "--user", user, stdin='{"text": "fine"}\n' * 3000 + "{oops")
    assert (broken.code, broken.err.count("\n")) == (1, 1)
    assert "standard input, line 3001" in broken.err
    assert exported(memfold, user) == []
    assert "--user" in memfold("import", "-", stdin=NOTES).err


def test_recall_filters_by_typed_values_and_needs_no_query(memfold, client, user):
    for text, value in [("A number.", 7), ("A string.", "7"), ("A formula.", "a=b")]:
        client.send(user, text, metadata={"k": value})
    for condition, text in [("k=7", "A number."), ('k="7"', "A string."), ("k=a=b", "A formula.")]:
        assert memfold("recall", "--user", user, "--where", condition).out.splitlines()[1:] == [f"- {text}"]
    assert "KEY=VALUE" in memfold("recall", "--user", user, "--where", "k").err


def test_a_conflict_is_named_and_fails_the_import(memfold, user):
    memfold("import", "-", "--user", user, stdin='{"id": "m-7", "text": "one"}')
    result = memfold("import", "-", "--user", user, stdin='{"id": "m-7", "text": "two"}')
    assert result.code == 1
    assert "m-7" in result.err


def test_erasing_needs_a_yes_and_only_restore_undoes_it(memfold, user):
    memfold("import", "-", "--user", user, stdin=NOTES)
    id = exported(memfold, user)[1]["id"]
    assert memfold("erase", "--user", user).code == 1
    assert memfold("erase", "--user", user, "--event", "", "--yes").code == 1
    assert memfold("erase", "--user", user, "--event", id, stdin="y\n").code == 0
    assert "Left out 1 erased" in memfold("import", "-", "--user", user, stdin=NOTES).err
    assert "Stored 1;" in memfold("import", "-", "--user", user, "--restore", stdin=NOTES).err
    assert memfold("erase", "--user", user, "--yes").code == 0
    assert exported(memfold, user) == []


def test_memory_can_be_read_compared_and_rolled_back(memfold, user):
    memfold("import", "-", "--user", user, stdin=NOTES)
    with Client() as client:
        client.compress(user, wait=True)
    assert "Lisbon" in memfold("context", "--user", user).out
    assert "peanuts" in json.loads(memfold("recall", "allergy", "--user", user, "--json").out)["text"]
    assert memfold("diff", "--user", user).out.startswith("+ ")
    assert memfold("rollback", 1, "--user", user).out == "Version 2 is a copy of version 1.\n"
    assert [line.split()[0] for line in memfold("versions", "--user", user).out.splitlines()] == ["VERSION", "2", "1"]


def test_escape_codes_and_markup_stay_text_on_a_terminal(memfold, user, monkeypatch):
    text = "[red]hi[/red] \x1b]0;title\x07 \x9b2J"
    memfold("import", "-", "--user", user, stdin=json.dumps({"text": text}))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = memfold("context", "--user", user).out + memfold("export", "--user", user, "--format", "csv").out
    assert "[red]hi[/red]" in shown
    assert not {"\x1b", "\x07", "\x9b"} & set(shown)
    assert exported(memfold, user)[0]["text"] == text


def test_an_operator_sees_components_and_dead_letters(memfold, user):
    status = memfold("status")
    assert (status.code, status.out.split()[0]) == (0, "COMPONENT")
    assert memfold("dead-letters", "list").out == "No dead letters.\n"
    assert memfold("dead-letters", "replay", "1").code == 1
    assert "user: Field required" in memfold("dead-letters", "replay", "1", "--event", '{"text": "a"}').err


def test_an_unreachable_server_is_one_line(memfold, monkeypatch):
    monkeypatch.setenv("MEMFOLD_URL", url := f"http://127.0.0.1:{free_port()}")
    result = memfold("status")
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert url in result.err
