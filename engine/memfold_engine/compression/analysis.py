"""A passage's analysis: its sentences with their terms and signals, as text that is stored beside the passage.

An analysis only saves time, since a passage that has none is cut when it is needed. The text has three lines: the
edition, each sentence's terms, and the rest as JSON. A recall ranks a hundred passages by the second line alone.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any
from zlib import crc32

from pydantic_core import from_json, to_json

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import extracts_of
from memfold_engine.compression.learned import weights
from memfold_engine.compression.learned.signals import Signals
from memfold_engine.compression.learned.situations import read_situations
from memfold_engine.text.claims import Claim, claim_of
from memfold_engine.text.detection import language_named, language_of, name_of
from memfold_engine.values import Passage

# Raise this when the format changes, or when a text would be cut or worded differently. New weights need no change.
_FORMAT = 1
_DIGITS = 4
# The place of a sentence's area among its fields. The chance of a situation is next.
_AREA = 6


@cache
def edition() -> str:
    """An analysis of another edition is ignored, and the user's next runs replace it."""
    return f"{crc32(weights.FILE.read_bytes(), _FORMAT):08x}"


def analyse(listeners: Mapping[Passage, Collection[str]], known_model: bool) -> dict[int, str]:
    """By key, each passage's analysis. `listeners` are the names that a passage's greeting may use."""
    found = extracts_of(listeners, known_model, split=False)
    read_situations([sentence for own in found.values() for sentence in own], known_model)
    return {passage.key: _written(passage, own) for passage, own in found.items()}


def terms_of(passage: Passage) -> frozenset[str]:
    lines = _lines(passage)
    return frozenset(lines[0].split()) if lines else claim_of(passage.text).terms


def is_analysed(passage: Passage) -> bool:
    return passage.analysis.startswith(edition())


def areas_in(analysis: str, least: float) -> set[str]:
    """The areas of life, such as the home or the job, whose situation a sentence tells with at least this chance."""
    _, *rows = from_json(analysis.rpartition("\n")[2])
    return {row[_AREA] for row in rows if row[_AREA + 1] >= least}


def sentences_of(listeners: Mapping[Passage, Collection[str]], known_model: bool) -> dict[Passage, list[Candidate]]:
    """Each passage's sentences, from its analysis if it has one."""
    bare = {passage: names for passage, names in listeners.items() if not is_analysed(passage)}
    cut = extracts_of(bare, known_model, split=False) if bare else {}
    return {passage: cut[passage] if passage in cut else _read(passage) for passage in listeners}


def _lines(passage: Passage) -> list[str]:
    return passage.analysis.split("\n")[1:] if is_analysed(passage) else []


def _written(passage: Passage, own: Sequence[Candidate]) -> str:
    groups = [sentence.claim.terms for sentence in own]
    # The last group has the terms that are in no sentence, such as those of a greeting.
    groups.append(claim_of(passage.text).terms.difference(*groups))
    terms = "\t".join(" ".join(sorted(group)) for group in groups)
    rest = to_json([name_of(language_of(passage.text)), *map(_fields, own)]).decode()
    return f"{edition()}\n{terms}\n{rest}"


def _fields(sentence: Candidate) -> list[Any]:
    said, claim = sentence.said, sentence.claim
    start = sentence.passage.text.find(said)
    return [
        said if start < 0 else [start, start + len(said)],
        "" if sentence.text == said else sentence.text,
        sentence.form,
        " ".join(sorted(claim.names)),
        " ".join(sorted(claim.numbers)),
        int(claim.negated),
        sentence.area,
        *(round(chance, _DIGITS) for chance in (sentence.situation, *sentence.signals)),
    ]


def _read(passage: Passage) -> list[Candidate]:
    groups, rest = _lines(passage)
    name, *rows = from_json(rest)
    language, found = language_named(name), []
    for position, (terms, row) in enumerate(zip(groups.split("\t"), rows, strict=False)):
        place, text, form, names, numbers, negated, area, situation = row[:8]
        said = place if isinstance(place, str) else passage.text[place[0] : place[1]]
        claim = Claim(said, frozenset(terms.split()), bool(negated))
        claim.names, claim.numbers = frozenset(names.split()), frozenset(numbers.split())
        sentence = Candidate(text or said, said, claim, (passage,), passage.speaker, language, position, form)
        sentence.signals, sentence.area, sentence.situation = Signals._make(row[8:]), area, situation
        sentence.alone = len(rows) == passage.parts == 1
        found.append(sentence)
    return found
