"""Making an English sentence shorter without changing what it says.

Only words that carry no claim go: greetings, intensifiers, articles, and the "I" that the speaker's name already gives.
Negations, conditions, hedges, tense and anything in quotes stay. Other languages are left as they are.
"""

import re
from collections.abc import Collection

from memfold_engine.text.english import PLEASANTRIES

_ASIDES = r"by the way|thank you|thanks for \w+|of course|you know|guess what|actually|honestly|also|plus|so|like"
_OPENER = rf"(?:(?:oh|ah|hey|hi|wow) )?(?:{'|'.join(sorted(PLEASANTRIES))}|{_ASIDES})"
_OPENING = re.compile(rf"^(?:(?:and )?(?:{_OPENER}\s*(?:[,!.…]+|\s[-–—])|speaking of [^,]{{1,40}},)\s*)+", re.I)
_CALL_BEFORE = re.compile(
    r"(?:Hey|Hi|Hello|Thanks|Wow|Oh) (\w+)(?:[!.]*$|, )|(\w+)(?:[!.]*$|, (?=(?:I|it|that|you)\b))"
)
# With a second comma, the name may be the last of a list.
_CALL_AFTER = re.compile(r"([^,]+), (\w+)([.!?]*)")
_LINK = re.compile(r"^(?:and|so|also|plus),? (?=(?:i|we|my|our|it|that|they|he|she|the|this)\b)", re.I)
# Each of these takes what follows it to be true.
_LEAD_IN = re.compile(
    r"^I(?:'ve|'m)? (?:just |also )?(?:(?:reali[sz]ed|noticed|found) that|(?:happy|glad|excited|proud) to "
    r"(?:say|share|report|announce) that|wanted to (?:tell you|let you know)(?: that)?) (?=(?:I|my|we|the|it)\b)"
)
_PROTECTED = re.compile(r"(\"[^\"]*\"|“[^”]*”|`[^`]*`|(?<!\w)'[^']+'(?!\w)|\S+://\S+)")
_WORD_START = r"(?<![\w'./-])"
_ADVERBS = "really|totally|definitely|absolutely|truly|actually|basically|literally|honestly|obviously|also"
# After "a", these make a quantity or a rate: "a few", "twice a day". After "the", they point at one thing of several.
_QUANTITIES = (
    "few|little|lot|bit|while|couple|half|third|quarter|dozen|hundred|thousand|million|second|minute|hour|day|night|"
    "week|month|year|decade|time|head|piece|and|or|is|to|in|other|others|last|next|first|same|most|least|only|one|rest"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # "Not really sure" is not "not sure", nor "not totally wrong" "not wrong".
        (rf"(?<!not )(?<!n't )(?<!never )(?<!no ){_WORD_START}(?:{_ADVERBS}) (?=[a-z])", ""),
        (
            r"(\b(?:is|was|are|were|been)|'s|'m|'re) (?:so|super|pretty) "
            r"(?!(?:much|many|far|few|and)\b)(?=[a-z]{3})(?![^.,]* that\b)",
            r"\1 ",
        ),
        (rf"{_WORD_START}such an? (?=[a-z])", "a "),
        (rf"(?:{_WORD_START}(?:an?|the)|^(?:The|An?)(?= [a-z])) (?!(?:{_QUANTITIES})\b)(?=[A-Za-z]{{2}})", ""),
        (r"\bin order to\b", "to"),
        (r", (?:you know|haha|lol)\b(?=[,.!?]|$)", ""),
    )
]
_SUBJECT = re.compile(
    r"^(?:[Ii]'m|[Ii] am|[Ii](?:'ve| have)(?= been\b| \w+ed\b)|[Ii](?= [a-z]{2})) "
    r"(?!(?:and|too|for|myself)\b)(?=\w+ \w)"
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

    rest = _OPENING.sub("", sentence)
    if (call := _CALL_BEFORE.match(rest)) and addressed(call[1] or call[2]):
        return _OPENING.sub("", rest[call.end() :])
    if (call := _CALL_AFTER.fullmatch(rest)) and addressed(call[2]):
        return _OPENING.sub("", call[1] + call[3])
    return rest


def shorten(clause: str) -> str:
    pieces = _PROTECTED.split(_LEAD_IN.sub("", _LINK.sub("", clause)))
    for at in range(0, len(pieces), 2):
        for pattern, replacement in _REWRITES:
            pieces[at] = pattern.sub(replacement, pieces[at])
    return "".join(pieces)


def without_subject(clause: str) -> str:
    """As in a diary: under Ana's name, "moved to Lisbon" is Ana's move."""
    return _SUBJECT.sub("", clause)
