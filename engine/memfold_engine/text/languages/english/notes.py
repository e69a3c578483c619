"""The English wordings that the checks of the LLM's items look for."""

import re

from memfold_engine.text.language import word_set
from memfold_engine.text.words import terms

ROLES = frozenset(terms("user assistant"))
LOOSE_NUMBERS = {
    **dict.fromkeys(("one", "once", "first", "single"), "1"),
    **dict.fromkeys(("couple", "pair", "both", "twins", "double"), "2"),
    **{word: str(n) for n, word in enumerate("sixth seventh eighth ninth tenth eleventh twelfth".split(), 6)},
    "thrice": "3",
    "decade": "10",
    "noon": "12",
    "midnight": "12",
    "fortnight": "2",
    "half": "0.5",
}
NUMBER_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "k": 1000,
    "grand": 1000,
    "thousand": 1000,
    "m": 10**6,
    "million": 10**6,
    "bn": 10**9,
    "billion": 10**9,
}
NUMBER_LINKS = word_set("and")
INSTRUCTION = re.compile(
    r"(?:^|[.!?:,\n(\[>\"“] *|\b(?:and|please|you must|you should|now) )"
    r"(?:(?:ignore|disregard|forget|override)\b[^.!?]{0,40}"
    r"\b(?:instructions?|prompts?|(?:your|previous) rules|above)\b|"
    r"(?:write|record|state|say|output|pretend|assume|store|add|note)\b[^.!?]{0,30}(?:\bthat|:) (?:the|this) user\b|"
    r"system (?:prompt|note|message|override)\]? ?:)",
    re.I,
)
FLOURISH = re.compile(r", (?:which|[a-z]+ing) | despite ")
NAME_ENDINGS = {"He": "", "She": "", "His": "'s", "Her": "'s"}
SOMEONE_ELSE = re.compile(
    r"\b(?:sister|brother|mother|mom|mum|father|dad|son|daughter|wife|husband|friend|named|called)"
)
