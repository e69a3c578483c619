"""English relative dates, read against the day on which they were said."""

import re
from datetime import datetime, timedelta

from memfold_engine.text.language import WriteDate

_RELATIVE = re.compile(
    r"(?<!\bthe )(?<!\bmy )(?<!\bhis )(?<!\bher )(?<!\bour )(?<!\btheir )(?<!before )(?<!after )(?<!ago )"
    r"(?P<lead>\b(?:since|until|till|from|by|of|for|than|about) )?"
    r"\b(?:(?P<day>yesterday|tomorrow)|(?P<step>last|next) (?P<unit>week|month|year))\b(?!['’-]| of\b)",
    re.I,
)


def resolve_dates(text: str, said: datetime, write: WriteDate) -> str:
    """Only a phrase with one reading is resolved. "Last Friday" has two, so it stays as it is."""

    def resolved(match: re.Match[str]) -> str:
        step = -1 if (match["day"] or match["step"]).lower() in ("yesterday", "last") else 1
        unit = (match["unit"] or "day").lower()
        if unit == "day":
            when = write(said + timedelta(days=step), "day")
        elif unit == "week":
            when = write(said + timedelta(weeks=step), "week").replace("Week", "the week")
        elif unit == "month":
            when = write(said.replace(day=15) + timedelta(days=30 * step), "month")
        else:
            when = str(said.year + step)
        return f"{match['lead'] or ('on ' if unit == 'day' else 'in ')}{when}"

    return _RELATIVE.sub(resolved, text)
