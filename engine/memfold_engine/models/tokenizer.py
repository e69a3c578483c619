"""Counting tokens as the app's model would."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import tokenizers

from memfold_engine.models.files import model_file
from memfold_schemas.errors import Misconfigured

_CACHED_WORDS = 100_000
_PROBES = ("By the way, one of the 12 dogs in the U.S. isn't here.\n", '8 May 2023\nAna: "it is - of course - (so)"')
# Text with few spaces would fill the cache with whole sentences.
_LONGEST_CACHED_WORD = 60
# A prompt is counted again after each new event, with nearly all of its lines unchanged.
_PROMPT_CHARACTERS, _CACHED_LINES, _LONGEST_CACHED_LINE = 4000, 20_000, 400


class _RunOfSpaceError(Exception):
    """The text has consecutive white space. That makes a token of its own, so word counts cannot be added up."""


class _WordCounts(dict[str, int]):
    def __init__(self, encode: Callable[[str], int], lead: str) -> None:
        self._encode, self._lead = encode, lead

    def __missing__(self, word: str) -> int:
        if self._lead and not word[:1].strip():
            raise _RunOfSpaceError
        count = self._encode(self._lead + word)
        if len(word) <= _LONGEST_CACHED_WORD:
            if len(self) >= _CACHED_WORDS:
                self.clear()
            self[word] = count
        return count


class _LineCounts(dict[str, int]):
    """The tokens from the space after one speaker's name to the colon after the next one's."""

    def __init__(self, words: _WordCounts) -> None:
        self._words = words

    def __missing__(self, line: str) -> int:
        count = sum(map(self._words.__getitem__, f"{line}:".split(" ")))
        if len(line) <= _LONGEST_CACHED_LINE:
            if len(self) >= _CACHED_LINES:
                self.clear()
            self[line] = count
        return count


class Tokenizer:
    def __init__(self, path: str, setting: str) -> None:
        try:
            self.pieces = tokenizers.Tokenizer.from_file(path)
        except Exception as error:  # The library raises nothing narrower.
            raise Misconfigured(f"{setting}: {path} is not a tokenizer.json file") from error
        # Some files pad and cut every text to one length.
        self.pieces.no_padding()
        self.pieces.no_truncation()
        self._first, self._after_space = _WordCounts(self._encode, ""), _WordCounts(self._encode, " ")
        self._lines = _LineCounts(self._after_space)
        self._adds_up = isinstance(self.pieces.decoder, tokenizers.decoders.ByteLevel) and all(
            self._encode(probe) == self._by_words(probe) for probe in _PROBES
        )

    def count(self, text: str) -> int:
        """Count a text's tokens.

        A byte-level tokenizer never joins two words in one token, so each word's count is cached and they are added up.
        """
        try:
            return self._by_words(text) if self._adds_up else self._encode(text)
        except _RunOfSpaceError:
            return self._encode(text)

    def forget_words(self) -> None:
        self._first.clear()
        self._after_space.clear()
        self._lines.clear()

    def _by_words(self, text: str) -> int:
        if len(text) >= _PROMPT_CHARACTERS and len(pieces := text.split(": ")) > 2:
            return sum(map(self._lines.__getitem__, pieces[1:-1]), self._by_words(f"{pieces[0]}: {pieces[-1]}"))
        first, *others = text.split(" ")
        return sum(map(self._after_space.__getitem__, others), self._first[first])

    def _encode(self, text: str) -> int:
        return len(self.pieces.encode_batch_fast([text], add_special_tokens=False)[0])


@cache
def load_tokenizer(name: str) -> Tokenizer:
    setting = "MEMFOLD_TOKENIZER"
    file = Path(name).expanduser()
    return Tokenizer(str(file) if file.is_file() else model_file(name, "tokenizer.json", setting), setting)
