"""Common relations between a person and a thing, such as home or job, with the English words for each."""

import re

from memfold_engine.text.words import terms

_WORDINGS = {
    "home": "live home based reside resident move relocate settled address",
    "job": "work job occupation profession employed employer career earn joined hired",
    "name": "name called call",
    "liking": "like love enjoy adore fond fan favourite favorite prefer preference best",
    "owning": "drive car pet",
    "playing": "play instrument practise practice",
    "language": "speak fluent fluently language",
    "learning": "learn study lesson class",
    "age": "old age",
    "birth": "born birthday",
    "eating": "eat diet food",
    "using": "use",
}
_RELATION_OF = {term: relation for relation, wording in _WORDINGS.items() for term in terms(wording)}
# These words add nothing to a fact. A verb that can be the point of one, such as "forget", does not belong here.
_FILLERS = frozenset(terms("city town place go goes currently actually still days way thing kind sort year big huge"))
LINKING = _FILLERS.union(_RELATION_OF)
"""Terms that link the things that a fact is about, and name none."""

# Listed, because the ending is no evidence: a banker does more than bank, and a cooker is no cook.
_AGENTS = (
    "teacher:teach tutor:tutor coach:coach player:play runner:run swimmer:swim singer:sing dancer:dance writer:write "
    "painter:paint collector:collect translator:translate designer:design developer:develop programmer:program "
    "researcher:research speaker:speak learner:learn reader:read drinker:drink smoker:smoke lover:love owner:own "
    "user:use driver:drive rider:ride grower:grow breeder:breed keeper:keep maker:make"
)
VERB_OF_AGENT = dict(pair.split(":") for pair in _AGENTS.split())
# One word at most may stand before the noun. A second, as in "aspiring chemistry teacher", can undo the claim.
_AS_AN_AGENT = re.compile(
    rf"^I(?:'m| am| work as) an? (?!student )(?P<thing>\w+ )?(?P<agent>{'|'.join(VERB_OF_AGENT)})"
    r"(?: of(?= )|(?= (?:in|at|for) |[.!]?$))"
)
_THING = r"(?P<thing>\w+(?: \w+){0,2})"
_MUST_AVOID = [
    re.compile(rf"^{wording}[.!]?$")
    for wording in (
        rf"I(?: can't| cannot| mustn't| must not|(?:'m| am) not (?:allowed|supposed) to) (?=eat |drink ){_THING}",
        rf"I(?: must| have to| need to|'ve got to) (?:avoid|stay away from|steer clear of|keep off|stay off) {_THING}",
        rf"{_THING} (?:is|are) (?:off[ -]limits|a no-go|forbidden) (?:for|to) me",
    )
]


def plainly(text: str) -> str:
    """One wording for several: "I'm a cello teacher" is "I teach cello", and "I can't eat soy" is "I must avoid…"."""
    straight = text.replace("’", "'")
    if agent := _AS_AN_AGENT.match(straight):
        return f"I {VERB_OF_AGENT[agent['agent']]} {agent['thing'] or ''}".rstrip() + straight[agent.end() :]
    avoided = next(filter(None, (wording.match(straight) for wording in _MUST_AVOID)), None)
    return f"I must avoid {avoided['thing']}." if avoided else text


def relations(said: frozenset[str]) -> frozenset[str]:
    return frozenset(_RELATION_OF[term] for term in said if term in _RELATION_OF)
