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
