"""Common relations between a person and a thing, such as home or job, with the English words for each."""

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


def relations(said: frozenset[str]) -> frozenset[str]:
    return frozenset(_RELATION_OF[term] for term in said if term in _RELATION_OF)
