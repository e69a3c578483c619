import json
import tracemalloc
from pathlib import Path

import pytest

from memfold_server.cli.question_files.reading import open_cases
from tests.evaluation.samples import locomo, longmemeval, read_cases, saved


def test_a_locomo_conversation_keeps_its_order_dates_speakers_and_captions():
    (case,) = read_cases(saved(locomo()))
    assert [(e.id, e.conversation, f"{e.time:%F %R}", e.speaker, e.text) for e in case.events] == [
        ("D2:1", "session_2", "2022-02-09 16:30", "Ana", "I adopted a greyhound called Pip."),
        ("D2:2", "session_2", "2022-02-09 16:30", "Ben", "I started learning the cello."),
        ("D10:1", "session_10", "2023-11-03 00:05", "Ben", "I made this for Jo. [Image: a photo of a lemon cake]"),
        ("D10:2", "session_10", "2023-11-03 00:05", "Ana", "[Image: a photo of a kayak]"),
    ]


def test_locomo_questions_keep_their_evidence_and_a_trap_is_not_taken_for_the_answer():
    (case,) = read_cases(saved(locomo()))
    assert [(q.category, q.answer, q.answerable, q.evidence) for q in case.questions] == [
        ("single-hop", "A greyhound", True, ["D2:1"]),
        ("temporal", "2022", True, ["D2:2", "D10:1"]),
        ("open-domain", "Yes", True, []),
        ("adversarial", "unknown", False, ["D2:1"]),
    ]


def test_longmemeval_sessions_are_put_in_order_and_a_repeated_one_is_kept_twice():
    (case,) = read_cases(saved(longmemeval()))
    assert [(e.id, f"{e.time:%F %R}", e.role, e.metadata) for e in case.events] == [
        ("answer_1_2", "2023-05-02 21:40", "user", {}),
        ("filler_1", "2023-05-09 21:40", "user", {}),
        ("filler_2", "2023-05-09 21:40", "assistant", {}),
        ("filler#2_1", "2023-05-11 21:40", "user", {}),
        ("filler#2_2", "2023-05-11 21:40", "assistant", {}),
    ]
    (question,) = case.questions
    assert (question.evidence, f"{question.asked_at:%F %R}") == (["answer_1_2"], "2023-06-01 08:15")


def test_unanswerable_questions_are_counted_but_not_scored(memfold):
    file = saved(locomo(), longmemeval(), longmemeval("q2_abs"))
    found = json.loads(memfold("eval", file, "--json").out)
    assert [found[name] for name in ("users", "questions", "unscored", "unanswerable")] == [2, 3, 1, 2]
    assert {c["name"]: (c["questions"], c["context"]) for c in found["results"][0]["categories"]} == {
        "abstention": (1, None),
        "adversarial": (1, None),
        "open-domain": (1, None),
        "single-hop": (1, 1),
        "single-session-user": (1, 1),
        "temporal": (1, 1),
    }
    assert "every question is unanswerable" in memfold("eval", saved(longmemeval("q2_abs"))).err


def test_nothing_after_the_first_users_is_read(memfold):
    Path("set.json").write_text(f"[{json.dumps(longmemeval())}, {{broken")
    assert json.loads(memfold("eval", "set.json", "--users", 1, "--json").out)["users"] == 1
    assert "is not valid JSON" in memfold("eval", "set.json", "--users", 2).err


def test_a_large_file_is_never_in_memory_whole():
    record = longmemeval()
    record["haystack_sessions"][2] = [{"role": "user", "content": "word " * 40_000}]
    file = saved(*[record] * 200)
    tracemalloc.start()
    try:
        with open_cases(file) as cases:
            assert sum(len(case.events) for case in cases) == 1200
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < Path(file).stat().st_size / 4


@pytest.mark.parametrize(
    ("record", "path", "value", "message"),
    [
        (locomo, ["conversation"], None, "conversation: is missing"),
        (locomo, ["conversation"], {}, "conversation: has no turns"),
        (locomo, ["conversation", "session_2_date_time"], None, "conversation: session_2_date_time: is missing"),
        (locomo, ["conversation", "session_2", 1, "text"], [], "conversation: session_2[1]: text: must be text"),
        (locomo, ["conversation", "session_2", 1, "dia_id"], "D2:1", "conversation: session_2[1]: id: "),
        (locomo, ["qa", 1, "category"], 6, "qa[1]: category: "),
        (locomo, ["qa", 0, "answer"], None, "qa[0]: answer: "),
        (longmemeval, ["haystack_dates"], [], "haystack_session_ids, haystack_dates, haystack_sessions: must be"),
        (longmemeval, ["haystack_dates", 1], "soon", "haystack_dates[1]: time: 'soon' is not a date"),
        (longmemeval, ["haystack_sessions", 1, 0], "hi", "haystack_sessions[1][0]: must be an object"),
        (longmemeval, ["haystack_sessions", 1, 0], {"role": "user"}, "haystack_sessions[1][0]: content: is missing"),
        (longmemeval, ["question_date"], "", "question_date: is missing"),
    ],
)
def test_a_broken_record_is_refused_with_the_field_as_the_file_names_it(memfold, record, path, value, message):
    part = broken = record()
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    result = memfold("eval", saved(broken))
    assert (result.code, result.out) == (1, "")
    assert result.err.startswith(f"memfold: set.json, line 2: {message}")
