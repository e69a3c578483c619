"""The wordings that show that one English statement may replace another."""

import re

from memfold_engine.text.languages.english.cues import HYPOTHETICAL

_I = r"(?:I|we)(?:'m|'re|'ve| am| are| have)?(?: (?:now|just|recently|finally|currently|still|actually))? "
# What a person has one of at a time, so that naming it again replaces it. A group's name starts with its slot's.
FILLS_A_SLOT = re.compile(
    rf"\b(?:{_I}(?:"
    r"(?P<home>(?:live|living|based|reside|settled) in|"
    r"(?:moved|relocated)(?: back| house| from \w+)? to(?= (?-i:[A-Z\d])))|"
    r"(?P<job>(?:started )?work(?:ing)? (?:at|for|as)|employed|joined (?-i:[A-Z])\w+|"
    r"(?:started|got|took|have|accepted|quit|left|lost) (?:a|my) (?:new )?job)|"
    r"(?P<car>drive an?)|"
    r"(?P<partner>(?:got )?(?:single|married|engaged|divorced|separated|broke up))"
    r")|my (?:new )?(?:(?P<home_named>home|address)|(?P<car_named>car)) is)\b",
    re.I,
)
_ATTRIBUTE = re.compile(r"(?:my|our|the) (?:new |current )?((?:\w+ ){1,3}?)(?:is|are) (.*)", re.I)
# A number that says which thing is meant, as in "order 103 was", and not how much of it there is.
IDENTIFYING_NUMBER = re.compile(r"(?<=[A-Za-z] )#?\d+(?= (?:is|are|was|were|has|have|had|will|[a-z]+ed)\b)")


def slots(text: str) -> set[str]:
    found = {str(match.lastgroup).partition("_")[0] for match in FILLS_A_SLOT.finditer(text)}
    if attribute := _ATTRIBUTE.match(text):
        name = attribute[1].lower().replace("favorite", "favourite")
        # "My dog is brown" and "my dog is old" are both true. A name, a number or a favourite replaces another.
        if "favourite" in name or re.match(r"(?:(?:now|on|at|in) )*[A-Z\d]", attribute[2]):
            found.add(name)
    return set() if found and HYPOTHETICAL.search(text) else found
