"""Finding what in a hit's metadata matches the query, so that it counts in the ranking and is shown with the hit."""

import re
from collections.abc import Iterable

from memfold_engine.compression.analysis import terms_of
from memfold_engine.text.metadata import excerpts, shown, text_values
from memfold_engine.text.words import normalise, terms
from memfold_engine.values import Matched, Passage

_MOST_SHOWN = 3
# Metadata of more characters than this is cut into terms only where a quick look finds a stem of the query.
_LARGE = 2000
_JSON_ESCAPE = re.compile(r"\\(?:u....|.)")


def stems_of(asked: Iterable[str]) -> list[str]:
    """Strings to look for in normalised text. A term's last letter may not be the word's, as in "happi"."""
    return [term[:-1] if len(term) > 4 else term for term in set(asked)]


def match_metadata(asked: Iterable[str], passages: Iterable[Passage]) -> None:
    """Set `matched` on each event's first passage, which stands for the event's metadata."""
    wanted = frozenset(asked)
    for passage in passages:
        if passage.metadata and not passage.part and (lacking := wanted - terms_of(passage)):
            passage.matched = _matched(passage.metadata, lacking)


def _matched(metadata: str, lacking: frozenset[str]) -> Matched:
    # Most metadata has nothing to do with the query, which shows without parsing it.
    if len(metadata) <= _LARGE and lacking.isdisjoint(terms(_JSON_ESCAPE.sub(" ", metadata))):
        return Matched()
    stems = stems_of(lacking)

    def may_match(text: str) -> bool:
        return len(metadata) <= _LARGE or any(map(normalise(text).__contains__, stems))

    found = {
        shown(key, excerpt): shared
        for key, value in (text_values(metadata) if may_match(metadata) else ())
        for excerpt in excerpts(value)
        if may_match(excerpt) and (shared := lacking.intersection(terms(excerpt)))
    }
    texts: list[str] = []
    covered: frozenset[str] = frozenset()
    for text, shared in sorted(found.items(), key=lambda pair: -len(pair[1])):
        if len(texts) < _MOST_SHOWN and not shared <= covered:
            texts.append(text)
            covered |= shared
    return Matched(" ".join(texts), covered)
