"""Making an English sentence shorter without changing what it says.

Only words that carry no claim go: greetings, intensifiers, articles, and the "I" that the speaker's name already gives.
Negations, conditions, hedges, tense and anything in quotes stay. Other languages are left as they are.
"""

import re
from collections.abc import Collection

from memfold_engine.text.english import PLEASANTRIES

_OPENERS = "|".join(
    sorted(PLEASANTRIES | {"by the way", "thank you", "of course", "you know", "guess what", "actually", "honestly"})
)
_OPENING = re.compile(rf"^(?:(?:(?:oh|ah|hey|hi|wow) )?(?:{_OPENERS}|also|plus|so)\s*(?:[,!.…]+|\s[-–—])\s*)+", re.I)
_LINK = re.compile(r"^(?:and|so|also|plus),? (?=(?:i|we|my|our|it|that|they|he|she|the|this)\b)", re.I)
_PROTECTED = re.compile(r"(\"[^\"]*\"|“[^”]*”|`[^`]*`|(?<!\w)'[^']+'(?!\w)|\S+://\S+)")
_NOT_AFTER_NEGATION = r"(?<!not )(?<!n't )(?<!never )(?<!no )"
_ADVERBS = "really|totally|definitely|absolutely|truly|actually|basically|literally|honestly|obviously"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"{_NOT_AFTER_NEGATION}(?<![\w-])(?:{_ADVERBS}) (?!not\b|(?:\w+n't))(?=[a-z])", ""),
        (
            r"(?:(?<=\bis )|(?<=\bwas )|(?<='s )|(?<='m )|(?<=\bare )|(?<='re )|(?<=\bbeen ))(?:so|super|pretty) (?!that\b|much\b|many\b|far\b)(?=[a-z]{3})",
            "",
        ),
        (r"(?<![\w-])such an? (?=[a-z])", "a "),
        # Not where the article is a quantity or a rate: "a few", "a little", "twice a day".
        (
            r"(?<![\w'./-])an? (?!(?:few|little|lot|bit|while|couple|half|third|quarter|dozen|hundred|thousand|million|second|minute|hour|day|night|week|month|year|decade|time|head|piece|and|or|is|to|in)\b)(?=[A-Za-z]{2})",
            "",
        ),
        (
            r"(?<![\w'./-])the (?!(?:other|last|next|first|same|most|least|only|day|week|month|year|one|few|rest)\b)(?=\w)",
            "",
        ),
        (r"^(?:The|An?) (?!(?:few|little|lot|bit|while|couple|other|day|week|month|year|and|or|is)\b)(?=[a-z]{2})", ""),
        (r"\bin order to\b", "to"),
        (r"\b(I|[Ww]e)(?:'ve| have|'m| am|'re| are)? also\b", lambda match: match[0].removesuffix(" also")),
        (r"\s*(?:, you know|, haha|, lol)\b(?=[,.!?]|$)", ""),
    )
]
_SUBJECT = re.compile(
    r"^(?:[Ii]'m|[Ii] am|[Ii]'ve(?= been\b| \w+ed\b)|[Ii] have(?= been\b)|[Ii](?= [a-z]{2})) (?!(?:and|was|too|for|myself)\b)(?=\w+ \w)"
)
_EMPHASIS = re.compile(r"\*\*(?=\S)([^*\n]+)\*\*")
_BULLET = re.compile(r"^\s*(?:[-*•]|#{1,6})\s+(?=\D)")


def plain(line: str) -> str:
    """A line without Markdown's emphasis and bullets, and with one kind of apostrophe and space."""
    return " ".join(_EMPHASIS.sub(r"\1", _BULLET.sub("", line)).replace("’", "'").split())


def without_greeting(sentence: str, listeners: Collection[str]) -> str:
    """`listeners` are the names of the others who take part, in lower case."""

    def addressed(name: str) -> bool:
        return len(name) > 2 and any(listener.startswith(name.lower()) for listener in listeners)

    opening = _OPENING.match(sentence)
    rest = sentence[opening.end() :] if opening else sentence
    if (
        call := re.fullmatch(r"(?:(?:Hey|Hi|Hello|Thanks|Wow|Oh) )?(\w+)(?:[!.]*|, ((?:I|it|that|you|this)\b.*))", rest)
    ) and addressed(call[1]):
        return call[2] or ""
    # With a second comma it may be the end of a list of names.
    if (call := re.fullmatch(r"([^,]+), (\w+)([.!?]*)", rest)) and addressed(call[2]):
        return call[1] + call[3]
    return rest


def shorten(clause: str) -> str:
    pieces = _PROTECTED.split(_LINK.sub("", clause))
    for at in range(0, len(pieces), 2):
        for pattern, replacement in _REWRITES:
            pieces[at] = pattern.sub(replacement, pieces[at])
    return "".join(pieces)


def without_subject(clause: str) -> str:
    """As in a diary: under Ana's name, "moved to Lisbon" is Ana's move."""
    return _SUBJECT.sub("", clause)
