import json
from pathlib import Path

import pytest

from memfold_engine.evaluation.questions import Vocabulary
from tests.evaluation.samples import read_cases

EXAMPLE = Path(__file__).parents[2] / "examples" / "questions.jsonl"
ANA = {
    "user": "ana",
    "events": [{"text": "I moved to Lisbon.", "time": "2 March 2025"}],
    "questions": [{"question": "Where do I live?", "answer": "Lisbon", "category": 4}],
}
BEN = ANA | {"user": "ben"}


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{json.dumps(ANA)}\r\n\r\n{json.dumps(BEN)}",
        json.dumps(ANA, indent=2) + "\n" + json.dumps(BEN, indent=2),
        json.dumps([ANA, BEN], indent=2),
    ],
)
def test_lines_objects_and_an_array_are_read_alike(text):
    Path("q.json").write_bytes(text.encode())
    found = [(c.user, c.events[0].user, c.events[0].time.day, c.questions[0].answer) for c in read_cases("q.json")]
    assert found == [("ana", "ana", 2, "Lisbon"), ("ben", "ben", 2, "Lisbon")]


def test_the_example_finds_its_chat_from_any_folder_and_its_evidence_holds_every_answer():
    (case,) = read_cases(EXAMPLE)
    texts = {event.id: event.text for event in case.events}
    for question in case.questions:
        assert Vocabulary(" ".join(texts[id] for id in question.evidence)).lacks(question.key_terms()) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"user": None}, "user: is missing"),
        ({"questions": []}, "questions: must be a list"),
        ({"questions": [{"question": "Where?"}]}, "questions[0]: answer: Field required"),
        ({"questions": [{"question": " ", "answer": "x"}]}, "questions[0]: question: must not be blank"),
        ({"questions": [{"question": "x" * 9000, "answer": "x"}]}, "questions[0]: question: "),
        ({"questions": [{"question": "x", "answer": "x", "keywords": "x"}]}, "questions[0]: keywords: "),
        ({"events": []}, "events: there are none"),
        ({"events": 3}, "events: must be a list, or the name of a file"),
        ({"events": "gone.jsonl"}, "events: gone.jsonl: No such file"),
        ({"events": [{"text": "x"}, {"text": "y", "time": "soon"}]}, "events[1]: time: "),
        ({"events": [{"text": "x", "user": "ben"}]}, "events[0]: user: differs"),
        ({"events": [{"text": "x", "id": 1}, {"text": "y", "id": 1}]}, "events[1]: id: "),
    ],
)
def test_a_broken_record_is_refused_with_its_file_line_and_field(memfold, change, message):
    Path("q.jsonl").write_text(f"{json.dumps(BEN)}\n{json.dumps(ANA | change)}\n")
    result = memfold("eval", "q.jsonl")
    assert (result.code, result.out) == (1, "")
    assert result.err.startswith(f"memfold: q.jsonl, line 2: {message}")


def test_an_empty_or_cut_off_file_is_refused(memfold):
    assert memfold("eval", "-").err == "memfold: standard input holds no questions\n"
    assert "line 1: is not valid JSON" in memfold("eval", "-", stdin=json.dumps(ANA)[:-9]).err


@pytest.mark.parametrize(
    "wrong", ["--cut 0.5 80", "--cut nan", "--budget 0", "--clusters 2 0", "--plot a.png", "--plot gone/a.svg"]
)
def test_a_wrong_option_is_refused_before_any_work(memfold, wrong):
    assert memfold("eval", "gone.jsonl", *wrong.split()).code == 2
