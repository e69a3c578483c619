"""Patterns for the date and the time of day that open a line of a log or a transcript."""

import re

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ZONE = r"(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT)(?:[+-]\d\d?(?::\d\d)?)?| (?:[ECMP][SD]T|CES?T|[BIJ]ST)\b)?"

CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
DATE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d?/\d\d?/\d\d"
    rf"|\d\d\.\d\d\.\d\d(?=,? {CLOCK})|{_DAY}[ -]{_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}})"
    rf"(?:(?:T|,? (?:at )?){CLOCK}{_ZONE})?(?!\d)"
)
OPENING_DATE = re.compile(rf"(?:[-*+•] )?[\[(*]{{0,2}}({DATE})")
