"""Reads plain text and Markdown as notes. Each note keeps the headings and the items that it depends on."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from memfold.files.formats.stamps import DATE, OPENING_DATE
from memfold.files.formats.text_blocks import BULLET, FENCES, HEADING, Block, blocks, ends_sentence
from memfold.files.turns import Item, Place, Skip, Turn

_RULE = re.compile(r"[-*_=]{3,}|\|[\s|:]*-[\s|:-]*")
_SETTING = re.compile(r"[a-z][\w-]*:(?:\s|$)")
_DATE = re.compile(rf"(?<![\d.]){DATE}")
_FIRST_BLOCKS = 50
# A heading like these changes what the sentences under it mean: it denies, doubts or retires them.
_QUALIFIES = re.compile(
    r"\b(?:no|not|never|don['’]?t|avoid|old|former(?:ly)?|previous(?:ly)?|past|used to|outdated"
    r"|obsolete|archived?|deprecated|superseded|expired|invalid|cancell?ed|rejected|stopped|wrong|false|maybe|drafts?"
    r"|if|nicht|alte?|veraltet|ancien(?:ne)?|obsolète|antigu[oa]|antig[oa]|anterior)\b|旧|过期|不再",
    re.IGNORECASE,
)
# So does a subheading with a year, an aside or a question. In a file's title these are only part of its name.
_NARROWS = re.compile(r"[(?（？]|\b(?:19|20)\d\d\b")
_PERSON = re.compile(r"\b(?:I|my|we|our|he|she|they|user)\b", re.IGNORECASE)
_FRAGMENT_WORDS = 4


class _Heading(NamedTuple):
    level: int
    text: str
    is_title: bool


def read(text: IO[str], place: Place) -> Iterator[Item]:
    rest = blocks(text, place)
    first = list(islice(rest, _FIRST_BLOCKS))
    settings = _front_matter(first)
    if settings:
        yield Skip("front matter")
    day = next((_date_in(block.text) for block in settings if block.text.startswith(("date:", "created:"))), None)
    first = first[len(settings) :]
    entries = [block for block in first if not HEADING.match(block.text)]
    is_log = sum(bool(OPENING_DATE.match(block.text)) for block in entries) >= len(entries) / 3
    entry_time = None
    for block, note, headings in _notes(chain(first, rest)):
        place.line = block.line
        if is_log and (stamp := OPENING_DATE.match(block.text)):
            entry_time = stamp[1]
        elif HEADING.match(block.text):
            entry_time = None
        dates = (stamp[1] for heading in reversed(headings) if (stamp := OPENING_DATE.match(heading.text)))
        yield Turn({"text": note, "time": entry_time or next(dates, day)}, dated_by_text=True)


def _notes(blocks: Iterator[Block]) -> Iterator[tuple[Block, str, list[_Heading]]]:
    headings: list[_Heading] = []
    parents: list[Block] = []
    for block in blocks:
        note = block.text
        if _RULE.fullmatch(note):
            continue
        parents = [parent for parent in parents if parent.indent + 1 < block.indent]
        if mark := HEADING.match(note):
            level, note = len(mark[1]), note[mark.end() :]
            heading = _Heading(level, note, is_title=level == 1 and not headings)
            headings = [*(above for above in headings if above.level < level), heading]
        elif mark := BULLET.match(note):
            # An item keeps its heading, because "Peanuts" means little without the "Allergies" above it.
            item = note[mark.end() :]
            note = _under([*_labels(headings, nearest=True), *(parent.text for parent in parents)], item)
            parents.append(block._replace(text=item))
        else:
            note = _under(_labels(headings, nearest=_is_fragment(note) and not _is_title(headings)), note)
        yield block, note, headings


def _labels(headings: list[_Heading], nearest: bool) -> list[str]:
    return [it.text for it in headings if (nearest and it is headings[-1]) or _qualifies(it)]


def _qualifies(heading: _Heading) -> bool:
    narrows = OPENING_DATE.match(heading.text) if heading.is_title else _NARROWS.search(heading.text)
    return bool(narrows or _QUALIFIES.search(heading.text))


def _under(labels: list[str], note: str) -> str:
    prefix = "".join(f"{label.rstrip(':')}: " for label in labels)
    return f"{prefix.rstrip()}\n{note}" if prefix and note.startswith(FENCES) else prefix + note


def _is_title(headings: list[_Heading]) -> bool:
    return bool(headings) and headings[-1].is_title


def _is_fragment(note: str) -> bool:
    if note.startswith((*FENCES, "|")) or _PERSON.search(note) or OPENING_DATE.match(note):
        return False
    return not ends_sentence(note) or (note.isascii() and len(note.split()) <= _FRAGMENT_WORDS)


def _front_matter(first: list[Block]) -> list[Block]:
    """Return the settings between two `---` lines at the top of a Markdown file, with those lines."""
    marks = [index for index, block in enumerate(first) if block.text == "---"]
    if len(marks) < 2 or marks[0] != 0:
        return []
    inner = first[1 : marks[1]]
    is_yaml = all(_SETTING.match(block.text) or block.indent or BULLET.match(block.text) for block in inner)
    return first[: marks[1] + 1] if inner and _SETTING.match(inner[0].text) and is_yaml else []


def _date_in(text: str) -> str | None:
    return found[0] if (found := _DATE.search(text)) else None
