"""Reading a passage's layout: which lines are code or a table, and which lines and sentences belong together."""

import re
from collections.abc import Iterator
from itertools import groupby

from memfold_engine.text.language import Language
from memfold_engine.text.languages import any_language
from memfold_engine.text.sentences import sentences

_BLOCK_LINE = re.compile(
    r"^(?:\t| {4}(?!\s*[-*•\d])|\s*\|.*\|)|[{};]\s*$|^\s*[\w.\[\]]+ [+-]?= |\S\t|^[^,]*(?:,[^\s,][^,]*){2,}$(?<![.!?])|"
    r"^(?:def \w+\(|class \w+[(:]|import [\w.]+$|from [\w.]+ import |@\w+(?:$|[.(])|\$ |>>> |[\w.]+\(.*\)$)"
)
_ASIDE = re.compile(r"(?<=[.!?…] )(?=\[)")
_EMPHASIS = re.compile(r"(?<![\w*])\*\*(?=\S)([^*\n]+)\*\*(?!\w)")
_BULLET = re.compile(r"^\s*(?:[-*•]|#{1,6})\s+(?=\D)")
_QUESTION = re.compile(r"[?？؟][\s!?\"')]*$")
_ADDED_LINE = re.compile(r"^(?:\+ ?\S|@@ )", re.M)
_ITEM_NUMBER = re.compile(r"(?:.*[:：] )?[1-9][.)]")
_ITEM = re.compile(r"\s*(?:[-*•#]|\d+[.)] )")


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


def plain(line: str) -> str:
    """A line without Markdown's emphasis and bullets, and with one kind of apostrophe and space."""
    return " ".join(_EMPHASIS.sub(r"\1", _BULLET.sub("", line)).replace("’", "'").split())


def paragraphs(text: str, language: Language, keep_marks: bool = False) -> Iterator[tuple[str, bool]]:
    """Each with whether it is code or a table, which lose their meaning if they are shortened.

    With `keep_marks`, or in a diff, the sign at the start of a line is part of what it says, and is no bullet.
    """
    signs = ("-", "+", "*", "#", "@@") if keep_marks or _ADDED_LINE.search(text) else ()
    for is_block, marked in groupby(_marked_lines(text, signs), key=lambda pair: pair[0]):
        lines = [line for _, line in marked]
        if is_block:
            yield "\n".join(lines), True
        else:
            yield from ((line, False) for line in _unwrapped(lines, language))


def _marked_lines(text: str, signs: tuple[str, ...]) -> Iterator[tuple[bool, str]]:
    fenced = False
    for line in text.splitlines():
        is_fence = line.lstrip().startswith("```")
        fenced ^= is_fence
        if line.strip():
            yield fenced or is_fence or line.startswith(signs) or bool(_BLOCK_LINE.search(line)), line


def _unwrapped(lines: list[str], language: Language) -> list[str]:
    """Mail and plain files break lines in mid-sentence, which could part a "not" from its verb."""
    found = lines[:1]
    for line in lines[1:]:
        last = found[-1].rstrip()
        word = last.split()[-1].lower()
        unfinished = last.endswith(",") or word in language.unfinished or word in any_language().negations
        runs_on = line.lstrip()[0].islower() and last[-1] not in ".!?:"
        if (unfinished or runs_on or language.retraction.match(line)) and not _ITEM.match(line):
            found[-1] = f"{last} {line}"
        else:
            found.append(line)
    return found


def whole_sentences(line: str, language: Language) -> list[str]:
    """Sentences, each with any that takes it back, and with the rest of a quotation that it opens."""
    found: list[str] = []
    for sentence in (piece.strip() for whole in sentences(line, language.code) for piece in _ASIDE.split(whole)):
        if found and (
            _ITEM_NUMBER.fullmatch(found[-1])
            or language.retraction.match(sentence)
            or _opens_a_quotation(found[-1], line)
        ):
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def _opens_a_quotation(sentence: str, line: str) -> bool:
    # A lone mark is more likely inches.
    return sentence.count("“") > sentence.count("”") or sentence.count('"') % 2 > line.count('"') % 2
