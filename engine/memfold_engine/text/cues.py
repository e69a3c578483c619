"""Turns of phrase that say what kind of statement a sentence is, whatever its subject."""

import re
from datetime import date, datetime


class Cue:
    """A pattern in lower case. Lowering the text instead of ignoring case makes a search three times as fast."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def search(self, text: str) -> bool:
        return self._pattern.search(text.lower()) is not None


def _any_of(*alternatives: str, anywhere: str = "") -> Cue:
    """Whole words or phrases; and `anywhere`, for scripts without spaces."""
    return Cue(rf"\b(?:{'|'.join(alternatives)})\b" + (f"|{anywhere}" if anywhere else ""))


RELATIVE_TIME = _any_of(
    "yesterday|today|tonight|tomorrow|ago|recently",
    r"(?:last|next|this) (?:week|weekend|month|year|night|morning|evening|summer|winter|spring|autumn|fall|\w+day)",
)
HAPPENED = _any_of(
    r"(?:i|we)(?:'ve| have)?(?: \w+ly| just| even| also| already)? "
    r"(?:\w\w+(?<!e)ed|went|got|had|took|made|saw|met|bought|won|ran|found|did|wrote|read|began|gave|lost|spent|put|"
    "paid|left|came|brought|built|sold|sent|kept|became|broke|grew|drove|flew|taught|chose|set|done|taken|gone|seen)"
)
HYPOTHETICAL = _any_of(r"will|would|could|should|can|let's|\w+'ll|\w+'d")
LASTING = _any_of(
    r"favou?rite|prefer\w*|love|hate|always|never|usually|every|decided|chose|plan\w*|named?|called",
    "live|work|born|married|moved?|started|joined|quit|stopped|gave up|no longer",
)
CHANGE = _any_of(
    "no longer|any ?more|gave up|given up|stopped|quit|switched|changed|moved|instead|now|nowadays|these days",
    "cancell?ed|sold|broke up|replaced|rescheduled|postponed|correction|updated?|relocated",
    "mudé|mudei|déménagé|umgezogen",
    "ya no|dejé|ahora|já não|deixei|agora|arrêté|maintenant|nicht mehr|aufgehört|jetzt|теперь|больше не",
    anywhere="不再|现在|戒了|改成|やめ|もう|搬到|引っ越|เลิก",
)
# Forgetting one of these can do harm.
VITAL = Cue(
    "allerg|alerg|alérg|аллерг|过敏|過敏|アレルギ|알레르기|แพ้|حساسية|"
    r"\b(?:intoleran|diagnos|diabet|epilep|asthma|pregnan|medication|prescri|co?eliac|vegan|vegetarian)"
)
REFERS_BACK = re.compile(r"(?:it|its|they|their|he|his|she|her|this|that|these|those)\b", re.I)
FOLLOWS_ON = re.compile(r"(?:which|then|otherwise|in that case|if (?:so|not))\b", re.I)


def own_day(text: str, said: datetime) -> date | None:
    """The day, if the text depends on it: "I ran yesterday" is a new fact on each day that it is said."""
    return said.date() if RELATIVE_TIME.search(text) else None
