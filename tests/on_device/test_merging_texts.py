import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfold_engine.models.tokenizer import load_tokenizer
from memfold_engine.on_device import merge_texts
from memfold_engine.settings import load_settings
from memfold_schemas.errors import InvalidInput

DOG = ["My dog Biscuit is a beagle.", "The vet says that my dog must lose weight.", "My dog eats light kibble."]
KITCHEN = ["The new kitchen has sage doors.", "The kitchen worktops are laminate.", "The kitchen cost £9,240."]
MIXED = [text for pair in zip(DOG, KITCHEN, strict=True) for text in pair]


def by_length(texts):
    return [[1, len(text)] for text in texts]


def test_texts_on_one_subject_come_together_in_their_order():
    assert merge_texts(MIXED, 2) == ["\n".join(DOG), "\n".join(KITCHEN)]


@pytest.mark.parametrize("texts", [[], ["One."], ["Same.", "Same.", " "]])
def test_no_more_texts_than_k_come_back_unchanged(texts):
    assert merge_texts(texts, 3) == texts


def test_of_repeats_the_last_telling_stays():
    texts = ["I drink coffee.", "I gave up coffee.", "i drink  coffee!"]
    assert merge_texts(texts, 1) == ["I gave up coffee.\ni drink  coffee!"]
    assert merge_texts(["Same."] * 200, 4) == ["Same."]


def test_look_alike_facts_all_stay():
    texts = ["The dose is 5 mg.", "The dose is 50 mg.", "It is 5 mW.", "It is 5 MW.", "It is 5 MW?", "half \ud83d"]
    assert merge_texts(texts, 1) == ["\n".join(texts)]


@settings(max_examples=30)
@given(st.lists(st.text("abc", min_size=1, max_size=4), unique=True, max_size=12), st.integers(1, 6))
def test_every_text_is_in_exactly_one_of_k_results(texts, k):
    merged = merge_texts(texts, k, embed=by_length)
    assert len(merged) == min(k, len(texts))
    assert sorted(line for text in merged for line in text.split("\n")) == sorted(texts)


@pytest.mark.parametrize("k", [2, 9])
@pytest.mark.parametrize("budget", [0, 10, 30, 45])
def test_a_budget_is_never_exceeded(k, budget):
    merged = merge_texts([*MIXED, "", "I ran again. " * 100], k, budget=budget)
    assert sum(map(load_tokenizer(load_settings().tokenizer).count, merged)) <= budget
    assert len(merged) <= k
    assert merged or budget < 30


def test_a_budget_cuts_only_when_it_must_and_leaves_each_subject_something():
    assert merge_texts(MIXED, 2, budget=500) == merge_texts(MIXED, 2)
    dog, kitchen = merge_texts(MIXED, 2, budget=36)
    assert "dog" in dog.lower()
    assert "kitchen" in kitchen.lower()


@pytest.mark.parametrize(
    ("texts", "options", "field"),
    [
        (MIXED, {"k": 0}, "k"),
        (MIXED, {"k": 1.5}, "k"),
        (MIXED, {"k": True}, "k"),
        (MIXED, {"k": 2, "budget": -1}, "budget"),
        ("one text", {"k": 2}, "texts"),
        (["a", float("nan")], {"k": 2}, r"texts\[1\]"),
        (MIXED, {"k": 2, "embed": lambda texts: np.full((len(texts), 3), np.nan)}, "embed"),
    ],
)
def test_a_bad_argument_is_named(texts, options, field):
    with pytest.raises(InvalidInput, match=f"^{field}: "):
        merge_texts(texts, **options)
