"""The few words that memfold adds to a statement: how often it was said, that it is outdated, or that it is cut off."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate

from memfold_engine.compression.candidates import Candidate
from memfold_engine.prompt.rendering import GUTTER, MONTHS, OUTDATED, heading
from memfold_engine.values import Count

MOST_SOURCES = 256
"""A fact that was told more often than this cites its newest tellings."""

# People repeat themselves by accident. An app that reports the same event twice means that it happened twice.
_FEWEST_SAID, _FEWEST_REPORTED = 3, 2
# Room for a note's heading, its speaker and its remark.
_FRAME_TOKENS = 25
_TABLE_ROW = re.compile(r"\s*\|.*\||[^\t]*\t\S|[^,(]*(?:,[^,(]*){2,}$")


def add_remarks(candidates: Sequence[Candidate], complete: bool) -> None:
    """`complete` says that the candidates come from the whole history, so that a count of repeats is exact."""
    for candidate in candidates:
        if candidate.replaced_by:
            candidate.remark = OUTDATED
        elif candidate.absorbed:
            candidate.remark = _how_often(candidate, complete)


def _how_often(candidate: Candidate, complete: bool) -> str:
    """Only the same words count: three wordings are one fact, but three equal events may be three purchases."""
    same = (one for one in (candidate, *candidate.absorbed) if one.claim.terms == candidate.claim.terms and one.alone)
    times = sorted({one.passage.seq: one.passage.time for one in same}.values())
    if len(times) < (_FEWEST_SAID if candidate.speaker else _FEWEST_REPORTED):
        return ""
    number = f"{len(times)}{'' if complete else '+'} times"
    return f"({'said ' if candidate.speaker else ''}{number}{_span(times[0], times[-1], candidate)})"


def _span(first: datetime, last: datetime, candidate: Candidate) -> str:
    if heading(first, candidate.period) == heading(last, candidate.period):
        return ""
    if first.year != last.year:
        return f", {heading(first, 'month')} to {heading(last, 'month')}"
    if first.month != last.month:
        return f", {MONTHS[first.month - 1]} to {MONTHS[last.month - 1]}"
    return f", {first.day} to {last.day} {MONTHS[last.month - 1]}"


def shorten_blocks(candidates: Sequence[Candidate], budget: int, count: Count) -> None:
    """A table or code that cannot fit is known by its first lines, and its later pieces need those."""
    first: Candidate | None = None
    for block in (candidate for candidate in candidates if candidate.form == "block"):
        if first and first.passage.seq == block.passage.seq and block.passage.part and not block.position:
            block.need(first, "subject")
            continue
        first, rows = block, block.text.splitlines()
        if count(GUTTER.join(rows)) > (room := budget - _FRAME_TOKENS) or _goes_on(block):
            totals = accumulate(count(GUTTER + row) for row in rows)
            fewest = 2 if rows[0].startswith(("```", "~~~")) else 1
            kept = rows[: max(fewest, sum(total <= room // 2 for total in totals))]
            # On a line of its own, where it cannot be read as a cell or as code.
            remark = f"(the start of a long {'table' if _TABLE_ROW.match(rows[-1]) else 'listing'})"
            block.text = "\n".join([*kept, remark])


def _goes_on(block: Candidate) -> bool:
    passage = block.passage
    return passage.part < passage.parts - 1 and passage.text.rstrip().endswith(block.said.rstrip()[-20:])
