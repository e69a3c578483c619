from hypothesis import given
from hypothesis import strategies as st

from memfold_engine.models.tokenizer import load_tokenizer
from memfold_engine.settings import Settings

PIECES = [
    " ",
    " ",
    "\n",
    "\t",
    "\u00a0",
    "\u2028",
    "\x1f",
    "'s",
    "the",
    "1234",
    ".",
    "|",
    "é",
    "花生",
    "😀",
    "<|im_end|>",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_a_count_by_words_is_the_tokenizers_own(text):
    tokenizer = load_tokenizer(Settings.model_fields["tokenizer"].default)
    assert tokenizer.count(text) == len(tokenizer.pieces.encode(text, add_special_tokens=False))


@given(st.lists(st.sampled_from([*PIECES, ": ", ":", "\nAna: I left."]), max_size=12).map("".join))
def test_a_long_prompt_is_counted_exactly_whatever_its_new_line_holds(ending):
    tokenizer = load_tokenizer(Settings.model_fields["tokenizer"].default)
    text = "8 May 2023\nAna: The ferry to the island was late again.\nBen: Was it the fog?\n" * 60 + ending
    assert tokenizer.count(text) == len(tokenizer.pieces.encode(text, add_special_tokens=False))
