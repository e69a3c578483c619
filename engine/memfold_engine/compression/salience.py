"""How much each candidate is worth: what its words tell, times how likely it is to matter later."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import last_question
from memfold_engine.text.claims import NUMBER_WORDS, claim_of
from memfold_engine.text.english import FIRST_PERSON, PLEASANTRIES, PRAISE, SECOND_PERSON
from memfold_engine.text.language import zipf
from memfold_engine.text.words import UNSPACED, terms, terms_of_word, words
from memfold_engine.values import Passage, Vector

P = dict(
    ztop=6.5,
    zpow=1.0,
    idf=1.0,
    name=1.3,
    number=3.0,
    praise=0.2,
    echo=0.5,
    question=0.3,
    second=0.4,
    first=1.3,
    reply=1.2,
    machine=0.25,
    lasting=1.3,
    when=1.2,
    recency=0.1,
    block=0.5,
    vital=3.0,
    advice=1.0,
    opener=1.0,
    anaphor=1.0,
    ly=1.0,
    long=0.0,
)

_MACHINE_ROLES = frozenset(("assistant", "ai", "bot", "model", "system", "developer", "tool", "function"))
_LASTING = re.compile(
    r"\b(?:favou?rite|prefer\w*|love|hate|always|never|usually|every|decided|chose|plan\w*|named?|called|"
    r"live|work|born|married|moved|started|bought|joined|quit|stopped|gave up|no longer)\b",
    re.I,
)
_VITAL = re.compile(
    r"allerg|alerg|alérg|аллерг|过敏|過敏|アレルギ|알레르기|แพ้|حساسية|"
    r"\b(?:intoleran|diagnos|diabet|epilep|asthma|pregnan|medication|prescri|co?eliac|vegan|vegetarian|remember that|don't forget)",
    re.I,
)
WHEN = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:last|next|this) "
    r"(?:week|weekend|month|year|night|morning|evening|summer|winter|spring|autumn|fall|\w+day))\b",
    re.I,
)


def weigh(
    candidates: Sequence[Candidate],
    preceding: Mapping[int, Passage],
    queries: Sequence[Vector],
    speakers: Collection[str],
) -> None:
    """Set each candidate's `weights` and `salience`."""
    if not candidates:
        return
    spread = Counter(term for passage in {c.passage for c in candidates} for term in claim_of(passage.text).terms)
    total = len({candidate.passage for candidate in candidates})
    names = {term for speaker in speakers for term in terms(speaker)}
    times = [candidate.passage.time.timestamp() for candidate in candidates]
    first, span = min(times), max(times) - min(times) or 1.0
    asked = np.stack(queries) if queries else None
    for candidate, time in zip(candidates, times, strict=True):
        before = preceding.get(candidate.passage.previous or 0)
        other = before if before and before.speaker != candidate.speaker else None
        heard = claim_of(other.text).terms if other and candidate.form != "answer" else frozenset()
        candidate.weights = {
            term: rarity
            * (math.log(1 + total / max(1, spread[term])) / math.log(1 + total)) ** P["idf"]
            * (P["echo"] if term in heard else 1)
            * (0.1 if term in names else 1)
            for term, rarity in _rarities(candidate).items()
        }
        candidate.salience = _by_wording(candidate, other) * _by_source(candidate)
        candidate.salience *= 1 + P["recency"] * (time - first) / span
        if asked is not None:
            candidate.salience *= 1 + 2 * max(0.0, float((asked @ candidate.vector).max()) - 0.3)


def _rarities(candidate: Candidate) -> dict[str, float]:
    """How rare each term is in the language."""
    found: dict[str, float] = {}
    for word in words(candidate.said):
        if word[0].isdigit() or word in NUMBER_WORDS:
            rarity = P["number"]
        elif not word.isascii() and UNSPACED.match(word):
            rarity = 1.0
        elif not word[0].isalpha():
            rarity = 0.1
        else:
            rarity = max(0.1, P["ztop"] - zipf(word, candidate.language)) ** P["zpow"]
            rarity *= P["praise"] if word in PRAISE or word in PLEASANTRIES else P["ly"] if word.endswith("ly") else 1
        for term in terms_of_word(word):
            found[term] = rarity * (P["name"] if term in candidate.claim.names else 1)
    return found


def _by_wording(candidate: Candidate, other: Passage | None) -> float:
    said = set(words(candidate.said))
    first, second = not FIRST_PERSON.isdisjoint(said), not SECOND_PERSON.isdisjoint(said)
    weight = {"question": P["question"], "block": P["block"]}.get(candidate.form, 1.0)
    if candidate.form == "answer":
        first, second = True, False
    weight *= (P["first"] if first else 1) * (P["second"] ** (0.5 if first else 1) if second else 1)
    weight *= P["reply"] if other and candidate.position < 3 and last_question(other) else 1
    weight *= P["lasting"] if first and _LASTING.search(candidate.said) else 1
    weight *= P["when"] if WHEN.search(candidate.said) else 1
    if candidate.form != "question" and not second and not _is_machine(candidate) and _VITAL.search(candidate.said):
        weight *= P["vital"]
    return weight


def _by_source(candidate: Candidate) -> float:
    passage = candidate.passage
    weight = P["machine"] if _is_machine(candidate) else 1.0
    if passage.importance is not None:
        weight *= 16 ** (passage.importance - 0.5)
    return weight * (10 if passage.pinned else 1)


def _is_machine(candidate: Candidate) -> bool:
    passage = candidate.passage
    return (passage.role or passage.speaker or "").lower() in _MACHINE_ROLES
