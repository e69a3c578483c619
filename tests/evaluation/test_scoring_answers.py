import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfold_engine.evaluation.questions import Question, Vocabulary
from memfold_engine.evaluation.report import ratio_of


@pytest.mark.parametrize(
    ("fields", "prompt", "missing"),
    [
        ({"answer": "The walnuts"}, "allergic to Walnut", []),
        ({"answer": "Pinhão"}, "pinhao", []),
        ({"answer": "£9,000"}, "saved 9000", []),
        ({"answer": "£9,000"}, "9 days, £41,000", ["9000"]),
        ({"answer": "5 mg"}, "50 mg", ["5"]),
        ({"answer": "six years"}, "6 years", []),
        ({"answer": 2029}, "until 2029", []),
        ({"answer": "花生"}, "我对花生过敏", []),
        ({"answer": "花生"}, "我喜欢猫", ["花", "生", "花生"]),
        ({"answer": "The dog is a beagle"}, "a dog", ["beagle"]),
        ({"answer": "The dog"}, "a cat", ["dog"]),
        ({"answer": "x", "keywords": ["advis", "Sage green", "oak"]}, "advised green sage", ["oak"]),
    ],
)
def test_a_prompt_lacks_the_key_terms_that_it_has_in_no_spelling(fields, prompt, missing):
    keys = Question(question="What about the dog?", **fields).key_terms()
    assert keys
    assert Vocabulary(prompt).lacks(keys) == missing


@settings(max_examples=60)
@given(st.text(min_size=1).filter(str.strip))
def test_an_answer_holds_all_of_its_own_key_terms(answer):
    question = Question(question="What?", answer=answer)
    assert Vocabulary(question.answer).lacks(question.key_terms()) == []


def test_the_interval_pairs_each_questions_two_scores():
    scores = [0, 1, 0.5, 1, 0, 0.25]
    assert ratio_of([score / 2 for score in scores], scores).model_dump() == {"value": 0.5, "low": 0.5, "high": 0.5}


def test_the_interval_is_that_of_a_proportion_when_every_question_was_answered_before():
    ratio = ratio_of([0, 1] * 200, [1] * 400)
    assert (ratio.low, ratio.value, ratio.high) == pytest.approx((0.451, 0.5, 0.549), abs=0.006)


def test_there_is_no_ratio_when_nothing_was_answered_before():
    assert ratio_of([1, 0], [0, 0]) is None
