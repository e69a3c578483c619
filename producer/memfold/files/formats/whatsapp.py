"""Reads the text that WhatsApp's "Export chat" writes on Android and on an iPhone."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile
from typing import IO

from memfold.files.formats import people, whatsapp_stamps
from memfold.files.formats.whatsapp_stamps import Numbers, Stamp
from memfold.files.turns import Item, NewChat, Place, Skip, Turn

NAME = "WhatsApp"
FILE_NAME = re.compile(r"(?:^|[/\\ ])(?:_chat[^/\\]{0,9}|[^/\\]{0,40}whatsapp[^/\\]{0,200})\.txt$", re.IGNORECASE)

_TITLE_LINES = 3
# An iPhone puts this left-to-right mark before the words that WhatsApp wrote itself.
_MARK = "\u200e"
_SENDER = re.compile(r"(.{1,100}?)\s?:(?:\s|$)")
_QUOTATION_MARK = re.compile('["“”„«»]')
_LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL|FATAL)\b")
_COPIED = re.compile(r"\[\d\d?[-/.:]\d\d?[^\]]{4,30}\] [^:]{1,100}: ")
_EDITED = re.compile(
    rf"{_MARK}<[^<>]{{1,60}}>$|<[^<>]{{0,40}}(?:edit|bearbeitet|modifi|bewerkt|diedit|изменено)[^<>]{{0,20}}\.?>$"
)
_ATTACHED = re.compile(
    r"<(?:[^\W\d_]+(?: [^\W\d_]+){1,4}|[^\x00-\x7f]{2,30})>|<\w{1,20} ?: \d{8}-.+>"
    r"|(?:[A-Z]{3}-\d{8}-WA\d+\.?\w* \([^()]{1,30}\)|.+ \(file attached\))"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted|null"
)
_MARKED_FILE = re.compile(rf"{_MARK}.+\.\w{{2,5}} \([^()]{{1,30}}\)")
_DELETED = {
    *("this message was deleted", "you deleted this message"),
    *("se eliminó este mensaje", "eliminaste este mensaje", "mensagem apagada", "esta mensagem foi apagada"),
    *("diese nachricht wurde gelöscht", "du hast diese nachricht gelöscht"),
    *("ce message a été supprimé", "vous avez supprimé ce message"),
}
_CALLS = "Missed voice call", "Missed video call"


@dataclass(slots=True)
class _Entry:
    """A message, a notice without a sender, or a line above the chat without a stamp."""

    line: int
    stamp: Stamp | None
    sender: str | None
    lines: list[str]
    marked: bool = False


def matches(head: str, name: str) -> bool:
    """A diary and a log have stamped lines too, so without a sign of WhatsApp nearly all lines must have a sender."""
    stamped: list[_Entry] = []
    for number, entry in enumerate(_entries(io.StringIO(head, newline=""))):
        if entry.stamp:
            stamped.append(entry)
        # After a quotation mark, the chat may be only a cell of a table.
        elif number >= _TITLE_LINES or '"' in entry.lines[0]:
            return False
    if not stamped:
        return False
    chat = list(dropwhile(lambda entry: not entry.sender, stamped))
    senders = [entry.sender for entry in chat if entry.sender]
    signed = any(_MARK in entry.lines[0] or entry.lines[0] == "<Media omitted>" for entry in stamped)
    if "end-to-end encrypt" in stamped[0].lines[0] or (senders and (signed or FILE_NAME.search(name))):
        return True
    has_iso_dates = all(entry.stamp and entry.stamp.numbers[0] > 31 for entry in chat)
    is_log = any(map(_LOG_LEVEL.search, senders)) or (has_iso_dates and all(map(people.is_role, senders)))
    return not is_log and 2 * len(senders) >= len(stamped) and 4 * len(senders) >= 3 * len(chat)


def read(text: IO[str], place: Place, day_first: bool | None) -> Iterator[Item]:
    first_lines: dict[Numbers, int] = {}
    for entry in _entries(text):
        if entry.stamp:
            first_lines.setdefault(entry.stamp.numbers, entry.line)
    order = whatsapp_stamps.order_of(first_lines, day_first, place)
    text.seek(0)
    yield NewChat("whatsapp")
    for entry in _entries(text):
        place.line = entry.line
        if not entry.stamp:
            yield Turn({"text": entry.lines[0]})
        elif isinstance(words := _words(entry, entry.stamp.bracketed), Skip):
            yield words
        else:
            yield from people.said(entry.sender, words, time=entry.stamp.time(order))


def _entries(lines: Iterable[str]) -> Iterator[_Entry]:
    held: _Entry | None = None
    for number, raw in enumerate(lines, 1):
        line = raw.rstrip("\r\n")
        entry = _opened_by(line, number)
        if entry and (not held or _is_of_the_same_export(entry, held)):
            if held:
                yield held
            held = entry
        elif held:
            held.lines.append(line)
        elif line.strip():
            yield _Entry(number, None, None, [line.strip()])
    if held:
        yield held


def _opened_by(line: str, number: int) -> _Entry | None:
    if not (found := whatsapp_stamps.split(line.lstrip())):
        return None
    stamp, rest = found
    sender = _SENDER.match(rest)
    # A colon inside quotation marks belongs to a notice, such as the one about a group's new name.
    if not sender or len(_QUOTATION_MARK.findall(sender[1])) % 2:
        return _Entry(number, stamp, None, [rest])
    return _Entry(number, stamp, sender[1], [rest[sender.end() :]], line.startswith(_MARK))


def _is_of_the_same_export(entry: _Entry, above: _Entry) -> bool:
    """A date that someone typed or pasted at the start of a line is seldom written as the export writes it."""
    if not (entry.stamp and above.stamp and entry.stamp.style == above.stamp.style):
        return False
    return bool(entry.sender) or entry.stamp.separator == above.stamp.separator


def _words(entry: _Entry, from_iphone: bool) -> str | Skip:
    """Return what the sender wrote. An attachment leaves its caption."""
    lines = "\n".join(entry.lines).rstrip().split("\n")
    lines[-1] = _EDITED.sub("", lines[-1])
    first = people.visible(lines[0]).strip()
    if first.lower().rstrip(".") in _DELETED:
        return Skip(people.DELETED)
    if not entry.sender or first in _CALLS:
        return Skip(people.NOTICE)
    if _ATTACHED.fullmatch(first) or _MARKED_FILE.fullmatch(lines[0]):
        lines[0] = ""
    elif from_iphone and lines[0].startswith(_MARK):
        return Skip(people.MEDIA if entry.marked else people.NOTICE)
    elif from_iphone and entry.marked:
        lines[-1] = lines[-1].partition(_MARK)[0].rstrip(" •")
    shown = (people.visible(line).rstrip() for line in lines)
    return "\n".join(people.as_quotation(line) if _COPIED.match(line) else line for line in shown)
