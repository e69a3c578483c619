"""Making an English sentence shorter without changing what it says.

Only words that carry no claim go: greetings, intensifiers, articles, and the "I" that the speaker's name already gives.
Negations, conditions, hedges, tense and anything in quotes stay.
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
# After "a", these make a quantity or a rate: "a few", "twice a day". After "the", they point at one thing of several.
_QUANTITIES = (
    "few|little|lot|bit|while|couple|half|third|quarter|dozen|hundred|thousand|million|second|minute|hour|day|night|"
    "week|month|year|decade|time|head|piece|and|or|is|to|in|other|others|last|next|first|same|most|least|only|one|rest|"
    "number|positive|negative|plus|minus|minor|major|levels?|grade|side|person|pop"
)
# After these, "a" is a letter.
_NOT_A_LETTER = "".join(
    rf"(?<!\b(?i:{word}) )"
    for word in "vitamin type plan grade group option hepatitis class gate block row section size series letter".split()
)
_ARTICLE = rf"(?:{_WORD_START}(?:an|the|(?=a ){_NOT_A_LETTER}a)|^(?:The|An?)(?= [a-z]))"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # "Not really sure" is not "not sure", nor "not totally wrong" "not wrong".
        (rf"(?<!not )(?<!n't )(?<!never )(?<!no )(?<!nt ){_WORD_START}(?:{_ADVERBS}) (?=[a-z])", ""),
        (
            r"(\b(?:is|was|are|were|been)|'s|'m|'re) (?:so|super) "
            r"(?!(?:much|many|far|few|and|that|you|they|she|the|glue|long|little)\b)(?=[a-z]{3})(?![^.,]* that\b)",
            r"\1 ",
        ),
        (rf"{_WORD_START}such an? (?=[a-z])", "a "),
        (
            rf"{_ARTICLE} (?!(?:{_QUANTITIES})\b)(?=[A-Za-z]{{2}})",
            "",
        ),
        (r"\bin order to\b", "to"),
        (r", (?:you know|haha|lol)\b(?=[,.!?]|$)", ""),
    )
]
# "I" is dropped only where the rest cannot be read as an order: "I take warfarin" is not "take warfarin".
_ADVERB = r"(?:(?:just|recently|finally|even|already|currently|still) )?"
_STATE = r"(?:[a-z]{2,}(?:ing|ous|ic|ful)|interested|excited|eager|glad|not|in|on|at|from)"
_SUBJECT = re.compile(
    rf"^[Ii](?:(?:'m| am)(?= {_ADVERB}{_STATE} )|(?:'ve| have)(?= {_ADVERB}(?:been|[a-z]{{2,}}(?<!e)ed) )|"
    rf"(?= {_ADVERB}(?:[a-z]{{2,}}(?<!e)ed|was|went|got|had|took|made|saw|met|bought|won|ran|found|wrote|began|gave|"
    r"lost|spent|paid|came|brought|built|sold|sent|kept|became|broke|grew|drove|flew|taught|chose|felt) ))"
    r" (?!embed|shred)(?=\w+ \w)"
)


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


def without_subject(clause: str) -> str:
    """Drop a leading "I". Under Ana's name, "moved to Lisbon" still says that Ana moved."""
    return _SUBJECT.sub("", clause)
