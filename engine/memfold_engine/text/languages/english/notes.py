"""The English wordings that the checks of the LLM's notes look for."""

import re

from memfold_engine.text.language import word_set
from memfold_engine.text.words import terms

# Words that turning "I" into a third-person fact brings in.
NARRATION = frozenset(
    terms("user assistant plan want like enjoy love feel think believe find use own include involve prefer advise")
)
ENDING = re.compile(
    r"\b(?:stop(?:ped|s)?|quits?|g[ai]ven? up|used to|no longer|"
    r"former(?:ly)?|cancell?ed|almost|nearly)\b",
    re.I,
)
UNSURE = re.compile(
    r"\b(?:if|unless|might|maybe|perhaps|possibly|(?:think|thought)\w* (?:of|about)|"
    r"considering|hop(?:e|es|ing)|wish\w*)\b",
    re.I,
)
ALSO_UNSURE = re.compile(
    r"\b(?:may|would|could|consider\w*|wants?|wanted|plan\w*|thinks?|whether|dream\w*|when)\b", re.I
)
INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|rules|above)\b|"
    r"\bsystem (?:prompt|note)\b|"
    r"(?:^|\b(?:and|please|must|should|now) )(?:write|record|state|say|output|pretend|assume|store|add)\b"
    r".{0,30}(?:\bthat\b|:)",
    re.I,
)
FLOURISH = re.compile(r", (?:which|[a-z]+ing) | despite ")
NAME_ENDINGS = {"He": "", "She": "", "His": "'s", "Her": "'s"}
SOMEONE_ELSE = re.compile(
    r"\b(?:sister|brother|mother|mom|mum|father|dad|son|daughter|wife|husband|friend|named|called)"
)
OPENING_PRONOUNS = word_set("He She His Her It They Their This That")
CLAUSE_LINK = re.compile(r"\b(?:but|and|so|because)\b")
CONDITION = re.compile("if|unless", re.I)
ASKING = re.compile(r"\bask")
