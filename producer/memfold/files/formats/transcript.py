"""Reads a chat or a meeting written as text, in which each turn opens with its speaker and perhaps a time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, NamedTuple

from memfold.files.formats.messages import message
from memfold.files.formats.stamps import CLOCK, DATE
from memfold.files.totals import Totals
from memfold.files.turns import Item, Place, Turn
from memfold_schemas import limits
from memfold_schemas.content import usual_role
from memfold_schemas.errors import TooLarge

NAME = "text transcript"

_ROLES = {
    **dict.fromkeys(("user", "human", "you", "me"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatgpt", "gpt", "claude", "gemini", "copilot"), "assistant"),
    "system": "system",
    "tool": "tool",
}
# Notes, forms and program logs open their lines with these words, which name no speaker.
_NOT_A_NAME = re.compile(
    r"(?:.* )?(?:note|nb|ps|todo|done|tip|idea|fact|goal|plan|task|rule|reminder|decision|action|item|step|update"
    r"|summary|example|q|question|answer|pro|con|why|reason|problem|fix|result|status|title|topic|subject|agenda"
    r"|attendee"
    r"|participant|date|time|day|from|to|cc|name|age|address|phone|e-?mail|city|location|home|job|work|role|family|pet"
    r"|diet|food|health|mood|allerg(?:y|ie)|medication|like|dislike|preference|hobb(?:y|ie)|language|birthday|type"
    r"|description|breakfast|lunch|dinner|morning|evening|(?:mon|tues|wednes|thurs|fri|satur|sun)day|important"
    r"|info|debug|trace|warn|warning|error|fatal|critical)s?(?: \d+)?",
    re.IGNORECASE,
)
_SPEECH = re.compile(r"[?!？！。]|\b(?:i|my|me|we|you|your|yes|ok|okay|hi|hello|thanks|sure)\b", re.IGNORECASE)
_WHO = r"(?P<who>[^\W\d_][\w.'’-]{0,29}(?:,? [\w.'’-]{1,30}){0,3}?)(?: \([^\d()]{1,30}\))?"
_WHEN = rf"[\[(]?(?:(?P<date>{DATE})|(?P<clock>{CLOCK}))[\])]?"
_COLON = r"(?:\*\*)?(?::(?:\*\*)?(?:\s+|$)|：)"
_STAMPED = (
    re.compile(rf"{_WHEN}[\s|:–—-]+(?:From )?(?:\*\*)?{_WHO}(?: to Everyone)? ?{_COLON}"),
    re.compile(rf"{_WHEN}\s+<[ @+]?(?P<who>[^\s<>]{{1,40}})>\s*"),
    re.compile(rf"(?:\*\*)?{_WHO}(?:\*\*)? (?=[\[(]){_WHEN}{_COLON}"),
    re.compile(rf"(?:\*\*)?{_WHO}(?:\*\*)?(?:\s\s+|\t| [–—-] | (?=[\[(])){_WHEN}$"),
    re.compile(rf"\[{_WHO}\] {_WHEN}(?:\s+|$)"),
    re.compile(rf"{_WHO}\t{_WHEN}\t"),
    re.compile(rf"{_WHEN}\t{_WHO}\t"),
)
_UNSTAMPED = (
    re.compile(rf"(?:#{{1,6}} )?(?:\*\*)?{_WHO}(?: said)?{_COLON}"),
    re.compile(rf"(?:#{{1,6}} |\*\*|\[)(?P<who>{'|'.join(_ROLES)})(?:\*\*|\])?$", re.IGNORECASE),
    re.compile(r"<(?P<who>[^\s<>/]{1,40})> "),
)
_DAY_LINE = re.compile(rf"[#*=\s-]{{0,12}}(?:Date: )?({DATE})[*=\s-]{{0,12}}")
_UNNAMED_SPEAKER = re.compile(r"speaker[ _]?\w{1,2}", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_HARD_SPACES = str.maketrans("\xa0\u202f", "  ")
_TITLE_LINES = 10
_OPENING_CHARACTERS = 300


class _Opening(NamedTuple):
    who: str
    words: str
    date: str | None
    clock: str | None


@dataclass(frozen=True)
class Layout:
    patterns: tuple[re.Pattern[str], ...]
    only_roles: bool = False
    """True in a chat with a model, whose answers are full of lines such as "Cost: 5" that open no turn."""
    guests: frozenset[str] = frozenset()
    """The people who speak in such a chat besides the roles."""

    def openings(self, lines: Iterable[str]) -> Iterator[tuple[str, _Opening | None]]:
        """Pair each line with the turn that it opens, if any. No turn opens inside a code block."""
        in_code = False
        for line in lines:
            opening = None if in_code else self._opening(line.strip())
            yield line, opening
            in_code ^= (opening.words if opening else line.strip()).startswith("```") and line.count("```") == 1

    def _opening(self, line: str) -> _Opening | None:
        line = _COLOUR.sub("", line)
        start = line[:_OPENING_CHARACTERS].translate(_HARD_SPACES)
        for pattern in self.patterns:
            if (found := pattern.match(start)) and self._is_speaker(who := found["who"]):
                return _Opening(who, line[found.end() :], *map(found.groupdict().get, ("date", "clock")))
        return None

    def _is_speaker(self, who: str) -> bool:
        if self.only_roles:
            return who.lower() in _ROLES or who in self.guests
        # The words of a name all start alike, unlike those of "Things to buy".
        last = who.split()[-1]
        return not _NOT_A_NAME.fullmatch(who) and not (last[0].islower() and who != last)


def find_layout(head: str) -> Layout | None:
    """Return how the text opens its turns, or None if it is not a transcript."""
    lines = [line for line in head.splitlines() if line.strip()]
    for layout in Layout(_STAMPED), Layout(_UNSTAMPED, only_roles=True, guests=_guests(lines)), Layout(_UNSTAMPED):
        found = [opening for _, opening in layout.openings(lines)]
        if any(found[:_TITLE_LINES]) and _is_dialogue(layout, [turn for turn in found if turn], lines):
            return layout
    return None


def _guests(lines: list[str]) -> frozenset[str]:
    turns = [turn for _, turn in Layout(_UNSTAMPED).openings(lines) if turn]
    spoken = Counter(turn.who for turn in turns if _SPEECH.search(turn.words))
    return frozenset(who for who, count in spoken.items() if count > 1 or len(turns) == len(lines))


def _is_dialogue(layout: Layout, turns: list[_Opening], lines: list[str]) -> bool:
    names = Counter(turn.who for turn in turns)
    if layout.only_roles:
        return {"user", "assistant"} <= {_ROLES.get(name.lower()) for name in names}
    if len(turns) > 1 and all(map(_UNNAMED_SPEAKER.fullmatch, names)):
        return True
    words = [turn.words for turn in turns if turn.words] or lines
    spoken = sum(bool(_SPEECH.search(said)) for said in words) / len(words)
    sentences = sum(said.endswith((".", "?", "!")) or said.count(" ") > 2 for said in words) / len(words)
    is_dense, recurs = len(turns) >= max(2, len(lines) / 2), len(names) <= len(turns) * 2 / 3
    changes = sum(one.who != other.who for one, other in pairwise(turns))
    # A diary has dates and labels too, as in "2025-03-02 Gym: legs", but seldom the time of day.
    if layout.patterns is _STAMPED and any(turn.clock or ":" in (turn.date or "") for turn in turns):
        return (is_dense and (recurs or spoken > 0 or sentences >= 0.5)) or (recurs and changes >= 2)
    has_sides = len(names) > 1 or turns[0].who.lower() in _ROLES
    if is_dense and has_sides and spoken >= 0.5 and (len(names) <= 3 or len(names) < len(turns)):
        return True
    # In a meeting, several people say whole sentences, and someone speaks again.
    if is_dense and 1 < len(names) < len(turns) and all(map(_is_sentence, words)):
        return True
    return recurs and changes >= (2 if is_dense else 4) and (spoken >= 0.3 or (is_dense and sentences >= 0.5))


def _is_sentence(words: str) -> bool:
    return not words[0].islower() and words.endswith((".", "?", "!"))


def read(text: IO[str], layout: Layout, place: Place, totals: Totals) -> Iterator[Item]:
    day = None
    for line, opening, words in _turns(text, layout, place):
        place.line = line
        if opening is None:
            day = date[1] if (date := _DAY_LINE.fullmatch(words)) else day
            yield Turn({"text": words.lstrip("# ")})
            continue
        role = _ROLES.get(opening.who.lower(), "person")
        speaker = None if usual_role(opening.who) == role else opening.who
        # A time without a date may be a time of day or a position in a recording, so it is not joined to the day.
        metadata = {"clock": opening.clock} if opening.clock else None
        totals.extra_columns.update(metadata or ())
        yield message(role, words, speaker=speaker, time=opening.date or day, metadata=metadata)


def _turns(text: IO[str], layout: Layout, place: Place) -> Iterator[tuple[int, _Opening | None, str]]:
    """Yield each turn with its first line. A line above the first turn, or one that is only a date, comes alone."""
    held: list[str] = []
    start, size, current = 0, 0, None
    lines = iter(lambda: text.readline(limits.TEXT_BYTES + 2), "")
    for number, (line, opening) in enumerate(layout.openings(lines), 1):
        if opening or current is None or (not layout.only_roles and _DAY_LINE.fullmatch(line.strip())):
            if current or any(held):
                yield start, current, "\n".join(held).strip()
            held, start, size, current = [opening.words if opening else line.strip()], number, 0, opening
        else:
            held.append(line.rstrip())
        if (size := size + len(line)) > limits.TEXT_BYTES:
            place.line = start
            raise TooLarge(f"text: is over the limit of {limits.TEXT_BYTES:,} bytes")
    if current or any(held):
        yield start, current, "\n".join(held).strip()
