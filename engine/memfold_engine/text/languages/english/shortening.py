"""Making an English sentence shorter without changing what it says, or how well it reads.

Only words that carry no claim go: greetings, lead-ins and intensifiers. Articles, subjects, negations, conditions,
hedges and anything in quotes stay.
"""

import re
from collections.abc import Collection

from memfold_engine.text.languages.english.word_classes import PLEASANTRIES

_ASIDES = r"by the way|thank you|thanks for \w+|of course|you know|guess what|actually|honestly|also|plus|so|like"
_OPENER = rf"(?:(?:oh|ah|hey|hi|wow) )?(?:{'|'.join(sorted(PLEASANTRIES - {'right'}))}|{_ASIDES})"
# "Speaking of Ben" stays if the rest needs it to say who "he" is.
_NEW_SUBJECT = (
    r"speaking of (?:(?:which|that),|[^,]{1,40},(?!(?: \S+){0,4} (?:he|him|his|she|her|it|its|they|them|their)\b))"
)
_OPENING = re.compile(rf"^(?:(?:and )?(?:{_OPENER}\s*(?:[,!…]+|\.+(?!\w)|\s[-–—](?!\d))|{_NEW_SUBJECT})\s*)+", re.I)
_CALL_BEFORE = re.compile(
    r"(?:Hey|Hi|Hello|Thanks|Wow|Oh) (\w+)(?:[!.]*$|, )|(\w+)(?:[!.]*$|, (?=(?:I|it|that|you)\b))"
)
# With a second comma, the name may be the last of a list.
_CALL_AFTER = re.compile(r"([^,]+), (\w+)([.!?]*)")
_LINK = re.compile(r"^(?:and|so|also|plus),? (?=(?:i|we|my|our|it|that|they|he|she|the|this)\b)", re.I)
# These openings assert what follows them, so they can be dropped.
_LEAD_IN = re.compile(
    r"^I(?:'ve|'m)? (?:just |also )?(?:(?:reali[sz]ed|noticed|found) that|(?:happy|glad|excited|proud) to "
    r"(?:say|share|report|announce) that|wanted to (?:tell you|let you know)(?: that)?) (?=(?:I|my|we|the|it)\b)"
)
_PROTECTED = re.compile(r"(\"[^\"]*\"|“[^”]*”|`[^`]*`|(?<!\w)'[^']+'(?!\w)|(?<!\S)\S+://\S+)")
_WORD_START = r"(?<![\w'./-])"
_ADVERBS = "really|totally|definitely|absolutely|truly|actually|basically|literally|honestly|obviously|also"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # "Not really sure" is not "not sure", nor "not totally wrong" "not wrong". The lookahead is only for speed.
        (rf"\b(?={_ADVERBS})(?<!not )(?<!n't )(?<!never )(?<!no )(?<!nt ){_WORD_START}(?:{_ADVERBS}) (?=[a-z])", ""),
        (
            r"(\b(?:is|was|are|were|been)|'s|'m|'re) (?:so|super) "
            r"(?!(?:much|many|far|few|and|that|you|they|she|the|glue|long|little)\b)(?=[a-z]{3})(?![^.,]* that\b)",
            r"\1 ",
        ),
        (rf"{_WORD_START}such an? (?=[a-z])", "a "),
        (r"\bin order to\b", "to"),
        (r", (?:you know|haha|lol)\b(?=[,.!?]|$)", ""),
    )
]


def without_greeting(sentence: str, listeners: Collection[str]) -> str:
    """Drop greetings and forms of address. `listeners` are the other speakers' names, in lower case."""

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
