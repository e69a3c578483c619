"""Counting tokens as the app's model would."""

import re
from functools import cache, lru_cache
from pathlib import Path

import tokenizers

from memfold_engine.models.files import model_file
from memfold_schemas.errors import Misconfigured

_CACHED_WORDS = 100_000
_PROBES = ("By the way, one of the 12 dogs in the U.S. isn't here.\n", '8 May 2023\nAna: "it is - of course - (so)"')
# Runs of white space are tokens of their own, and text with few spaces would fill the cache with whole sentences.
_IRREGULAR = re.compile(r" (?:\s|[^ ]{60})|[^\S ] |\0|\A[^ ]{60}")


class Tokenizer:
    def __init__(self, path: str, setting: str) -> None:
        try:
            self.pieces = tokenizers.Tokenizer.from_file(path)
        except Exception as error:  # The library raises nothing narrower.
            raise Misconfigured(f"{setting}: {path} is not a tokenizer.json file") from error
        # Some files pad and cut every text to one length.
        self.pieces.no_padding()
        self.pieces.no_truncation()
        self._count_word = lru_cache(_CACHED_WORDS)(self._encode)
        self._adds_up = isinstance(self.pieces.decoder, tokenizers.decoders.ByteLevel) and all(
            self._encode(probe) == self._by_words(probe) for probe in _PROBES
        )

    def count(self, text: str) -> int:
        """A byte-level tokenizer never joins two words, so theirs can be counted once each and added up."""
        return self._by_words(text) if self._adds_up and not _IRREGULAR.search(text) else self._encode(text)

    def forget_words(self) -> None:
        self._count_word.cache_clear()

    def _by_words(self, text: str) -> int:
        return sum(map(self._count_word, text.replace(" ", "\0 ").split("\0")))

    def _encode(self, text: str) -> int:
        return len(self.pieces.encode_batch_fast([text], add_special_tokens=False)[0])


@cache
def load_tokenizer(name: str) -> Tokenizer:
    setting = "MEMFOLD_TOKENIZER"
    file = Path(name).expanduser()
    return Tokenizer(str(file) if file.is_file() else model_file(name, "tokenizer.json", setting), setting)
