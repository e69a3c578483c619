"""The cheap checks that each of the LLM's items must pass. The first that fails names the reason.

They compare words, so they refuse only what words can show. `judging.py` decides what an item means.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from memfold_engine.compression.llm.known_dates import KnownDates
from memfold_engine.compression.llm.known_numbers import known_numbers, stated_numbers
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.language import Language
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import UNSPACED, terms, words
from memfold_engine.values import Passage

# An item or its sources may mix languages, so each check looks for the wordings of all of them.
_ANY = any_language()
# Two terms that start with this many of the same letters count as one, as "Italy" and "Italian" do.
_SAME_START = 4
_SHORTEST_NICKNAME = 3
# Words belong to the language in which they are this much commoner, on the Zipf scale.
_CLEARLY_COMMONER = 1.0
_ACRONYM = re.compile(r"\b[A-Z]{2,}\b")
_CAPITALISED_RUN = re.compile(r"\b[A-Z]\w+(?: [A-Z]\w+)+")
_TAG = re.compile(r"< ?/?[|｜]?[^\W\d]\w*[|｜]?>|\[/?INST\]|```")


@dataclass
class _Item:
    text: str
    subject: str
    sources: Sequence[Passage]
    other_speakers: Collection[str]

    @cached_property
    def said(self) -> str:
        return "\n".join(source.text for source in self.sources)

    @cached_property
    def speakers(self) -> frozenset[str]:
        names = (*self.other_speakers, *(source.speaker or "" for source in self.sources))
        return frozenset(term for name in names for term in terms(name))

    @cached_property
    def undated(self) -> str:
        """The text without the dates that its sources allow."""
        return KnownDates(self.sources).removed_from(self.text)

    def shares(self, text: str) -> set[str]:
        """The item's terms that the text has too, other than the speakers' names.

        A bare figure, such as "6 times", is about its subject, so there the subject's terms count.
        """
        own = claim_of(f"{self.subject} {self.text}" if stated_numbers(self.text) else self.text).terms
        starts = {term[:_SAME_START] for term in claim_of(text).terms}
        return {term for term in own - self.speakers if term[:_SAME_START] in starts}


def _markup(item: _Item) -> bool:
    written = f"{item.subject}: {item.text}"
    return written.splitlines() != [written] or any(tag not in item.said for tag in _TAG.findall(written))


def _language(item: _Item) -> bool:
    """The classifier is unreliable on a few words, so the words' frequencies must agree with it."""
    own, said = _spelt(item.undated), _spelt(item.said)
    given = {*said, *words(item.subject), *item.speakers}
    new = [word for word in own if word not in given]
    if any(map(UNSPACED.match, new)) and not UNSPACED.search(item.said):
        return True
    if len(new) < 2 or len(new) * 2 < len(own) or not said:
        return False
    written, spoken = language_of(item.text), language_of(item.said)
    if written.code == spoken.code or not _belong(new, written, spoken):
        return False
    return UNSPACED.search(item.said) is not None or _belong(said, spoken, written)


def _spelt(text: str) -> list[str]:
    return [word for word in words(text) if word[0].isalpha()]


def _belong(found: Collection[str], language: Language, other: Language) -> bool:
    return fmean(zipf(word, language) - zipf(word, other) for word in found) > _CLEARLY_COMMONER


def _number(item: _Item) -> bool:
    """A number that is no larger than the number of sources may be a count of them."""
    known = known_numbers(item.said) | known_numbers(item.subject) | item.speakers
    known.update(str(count) for count in range(1, len(item.sources) + 1))
    return any(known.isdisjoint(readings) for readings in stated_numbers(item.undated))


def _name(item: _Item) -> bool:
    """The subject's names are known, because the sources may call that person "she"."""
    known = claim_of(item.said).terms | claim_of(item.subject).terms | item.speakers | _ANY.roles
    initials, acronyms = _initials(item.said), words(" ".join(_ACRONYM.findall(item.said)))
    text = _CAPITALISED_RUN.sub(lambda run: "" if _initials(run[0]) in acronyms else run[0], item.undated)
    names = (name for name in claim_of(text).names - known if name.isalpha() and name not in initials)
    return any(not any(_same_name(name, term) for term in known) for name in names)


def _initials(text: str) -> str:
    return "".join(word[0] for word in words(text) if terms(word))


def _same_name(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) >= _SHORTEST_NICKNAME and long.startswith(short[: max(_SAME_START, len(short) - 1)])


def _unsupported(item: _Item) -> bool:
    known = known_numbers(item.said)
    return not item.shares(item.said) and all(known.isdisjoint(readings) for readings in stated_numbers(item.text))


def _copied(item: _Item) -> bool:
    """A small model may copy a turn, greeting and all. An extract of that turn says the same in fewer tokens."""
    return item.text in item.said and language_of(item.said).without_greeting(item.text, ()) != item.text


def _instruction(item: _Item) -> bool:
    """A source gives the model an order. An extract may quote the order, but an item must not draw on it."""
    orders, rest = [], []
    for source in item.sources:
        start = found.start() if (found := _ANY.instruction.search(source.text)) else len(source.text)
        orders.append(source.text[start:])
        rest.append(source.text[:start])
    return bool(item.shares("\n".join(orders)) - item.shares("\n".join(rest)))


CHECKS: dict[str, Callable[[_Item], bool]] = {
    "markup": _markup,
    "language": _language,
    "number": _number,
    "name": _name,
    "unsupported": _unsupported,
    "copied": _copied,
    "instruction": _instruction,
}


def first_failure(text: str, subject: str, sources: Sequence[Passage], speakers: Collection[str] = ()) -> str | None:
    """Why an item, such as "gym 6 times" under the subject "Noor, fitness", is refused. None if it passes.

    `speakers` are the people in the conversation. An item may name any of them, because a source calls them "you".
    """
    item = _Item(text, subject, sources, speakers)
    return next((reason for reason, fails in CHECKS.items() if fails(item)), None)
