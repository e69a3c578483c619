"""Relative dates, read against the day on which they were said."""

import re
from datetime import datetime, timedelta

from memfold_engine.prompt.rendering import heading

_RELATIVE = re.compile(
    r"(?<!\bthe )(?<!\bmy )(?<!\bhis )(?<!\bher )(?<!\bour )(?<!\btheir )(?<!before )(?<!after )(?<!ago )"
    r"(?P<lead>\b(?:since|until|till|from|by|of|for|than|about) )?"
    r"\b(?:(?P<day>yesterday|tomorrow)|(?P<step>last|next) (?P<unit>week|month|year))\b(?!['’-]| of\b)",
    re.I,
)


def resolve_dates(text: str, said: datetime) -> str:
    """Only phrases with one reading. "Last Friday" has two, and stays as it is under its day's heading."""

    def resolved(match: re.Match[str]) -> str:
        step = -1 if (match["day"] or match["step"]).lower() in ("yesterday", "last") else 1
        unit = (match["unit"] or "day").lower()
        if unit == "day":
            when = heading(said + timedelta(days=step))
        elif unit == "week":
            when = heading(said + timedelta(weeks=step), "week").replace("Week", "the week")
        elif unit == "month":
            when = heading(said.replace(day=15) + timedelta(days=30 * step), "month")
        else:
            when = str(said.year + step)
        return f"{match['lead'] or ('on ' if unit == 'day' else 'in ')}{when}"

    return _RELATIVE.sub(resolved, text)
