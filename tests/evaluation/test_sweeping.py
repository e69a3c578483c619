import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from memfold_engine.evaluation.chart import Axis, Series, line_chart
from tests.support.engines import example_chat

QUESTIONS = [
    {"question": "What breed is my dog?", "answer": "A beagle", "evidence": ["m-5"]},
    {"question": "Who is my friend from choir?", "answer": "Bronwen"},
    {"question": "How much have we saved for the kitchen?", "answer": "£9,000"},
    {"question": "Where is my parkrun?", "answer": "Roundhay"},
]
SVG = "{http://www.w3.org/2000/svg}"


def record(questions=QUESTIONS, user="noor"):
    return json.dumps({"user": user, "events": example_chat(20), "questions": questions}) + "\n"


@pytest.fixture
def report(memfold):
    def run(*options, stdin=None):
        result = memfold("eval", "-", "--json", *options, stdin=stdin or record())
        assert result.code == 0, result.err
        return json.loads(result.out)

    return run


def untimed(result):
    return {name: value for name, value in result.items() if not name.endswith("_ms")}


def test_a_history_that_fits_loses_nothing_and_one_cut_to_nothing_loses_everything(report):
    whole, cut, nothing = report("--budget", 5000, "--cut", 0.7, 0.999)["results"]
    assert (whole["cut"], whole["context"], whole["after"], whole["lost"]) == (0, 1, 1, [])
    assert 0.7 <= cut["cut"] < 0.8
    assert 0 < cut["p50_ms"] <= cut["p95_ms"]
    assert (nothing["before"], nothing["after"], nothing["context"], nothing["default"]) == (1, 0, 0, 1)
    assert nothing["ratio"] == {"value": 0, "low": 0, "high": 0}
    assert [lost["dropped"] for lost in nothing["lost"]] == [["beagle"], ["bronwen"], ["9000"], ["roundhay"]]


def test_a_budget_gives_the_same_result_wherever_it_stands_in_a_sweep(report):
    rising, falling = (report("--budget", *order)["results"] for order in [(90, 250), (250, 90)])
    assert list(map(untimed, rising)) == list(map(untimed, reversed(falling)))


def test_asking_about_a_subject_does_not_change_what_compression_keeps(report):
    pressing = [{"question": "Should the kitchen hob be gas or induction?", "answer": "Yes", "keywords": ["zzz"]}] * 12
    alone = report("--budget", 120)["results"][0]
    pressed = report("--budget", 120, stdin=record(pressing + QUESTIONS))["results"][0]
    assert (pressed["tokens_after"], pressed["lost"]) == (alone["tokens_after"], alone["lost"])


def test_users_are_kept_apart_and_answers_with_no_key_term_are_counted_out(report, monkeypatch):
    monkeypatch.setenv("MEMFOLD_DATABASE_URL", "sqlite:///real.db")
    questions = [QUESTIONS[0], {"question": "Do I run?", "answer": "Yes"}]
    stranger = json.dumps({"user": "noor", "events": [{"text": "I like jazz."}], "questions": questions})
    found = report(stdin=record(questions) + stranger)
    assert (found["users"], found["questions"], found["unscored"], found["results"][0]["default"]) == (2, 2, 2, 0.5)
    assert list(Path().iterdir()) == []


def test_a_sweep_over_clusters_lists_what_was_lost_and_is_plotted_against_k(memfold):
    options = "--budget 5 --top 6 --clusters 1 3 --lost --plot k.svg".split()
    result = memfold("eval", "-", *options, stdin=record())
    assert [line.split()[2] for line in result.out.splitlines()[1:3]] == ["1", "3"]
    assert "dropped: beagle; evidence: m-5" in result.out
    assert "Clusters (K)" in ElementTree.parse("k.svg").getroot().itertext()


def test_a_chart_puts_higher_values_higher_and_keeps_labels_as_text():
    series = [Series("<b> & \0", [(0.8, 0.2), (0.4, 0.9)]), Series("one", [(0.6, 0.5)])]
    chart = ElementTree.fromstring(line_chart("a < b", series, Axis("x", ".0%"), Axis("y")))
    left, right = (tuple(map(float, at.split(","))) for at in chart.find(f"{SVG}polyline").get("points").split())
    assert left[0] < right[0]
    assert left[1] < right[1]
    assert {"<b> &  ", "a < b", "40%", "80%"} <= set(chart.itertext())
