"""Cutting text into sentences, and long events into passages."""

import re
from collections.abc import Iterator

import sentencex

from memfold_engine.text.words import UNSPACED

# The embedder reads 256 word pieces; a character of Chinese or Japanese is about one.
_PASSAGE_CHARACTERS = 800
_UNSPACED_PASSAGE_CHARACTERS = 250
# The places to cut a passage, best first. A line break before a small letter is more likely a wrapped line than the end
# of a sentence.
_BREAKS = [
    re.compile(f"(?s).*(?:{mark})")
    for mark in (r"\n\r?\n", r"\n(?=[^a-z])", r"[.!?؟।]\s|[。！？]", r"\n", "; ", ", |，|، ", " ")
]
# Thai, Lao and Khmer end a sentence with a space.
_SPACE_AS_STOP = re.compile(
    "(?<=[\u0e01-\u0e4e\u0e80-\u0ecf\u1780-\u17d5]) +(?=[\u0e01-\u0e4e\u0e80-\u0ecf\u1780-\u17d5])"
)


def sentences(line: str, language: str = "en") -> list[str]:
    found = (piece for sentence in sentencex.segment(language, line) for piece in _SPACE_AS_STOP.split(sentence))
    return [sentence for piece in found if (sentence := piece.strip())]


def passages(text: str) -> list[str]:
    """Cut the text into pieces short enough to embed. Joined, they give exactly `text`."""
    return list(_cut(text))


def _cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        window = text[start : start + _PASSAGE_CHARACTERS]
        if not window.isascii() and len(UNSPACED.findall(window)) > _UNSPACED_PASSAGE_CHARACTERS:
            window = window[:_UNSPACED_PASSAGE_CHARACTERS]
        if start + len(window) < len(text):
            cuts = (found.end() for mark in _BREAKS if (found := mark.match(window, len(window) // 4)))
            window = window[: next(cuts, len(window))]
        yield window
        start += len(window)
