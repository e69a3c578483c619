"""The checks that each of the LLM's notes must pass. Each is one function; the first that fails names the reason."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from memfold_engine.compression.llm.dates import resolve_dates
from memfold_engine.prompt.rendering import heading
from memfold_engine.text.claims import NEGATIONS, NUMBER_WORDS, Claim, claim_of
from memfold_engine.text.english import FIRST_PERSON, SECOND_PERSON
from memfold_engine.text.language import language_of, zipf
from memfold_engine.text.sentences import sentences
from memfold_engine.text.words import UNSPACED, terms, terms_of_word, words
from memfold_engine.values import Passage

# Words that turning "I" into a third-person fact brings in.
_NARRATION = frozenset(
    terms("user assistant plan want like enjoy love feel think believe find use own include involve prefer advise")
)
_SUPPORTED_SHARE = 2 / 3
_RARE = 4.0
_SAME_START = 5
_SHORT_ANSWER = 3
_TAG = re.compile(r"< ?/?\|?\w+\|?>")
_CLAUSE_END = re.compile(r"[,;:.!?()—–，、；。]| - |\b(?:but|and|so|because)\b")
_ENDING = re.compile(
    r"\b(?:stop(?:ped|s)?|quits?|g[ai]ven? up|used to|no longer|"
    r"former(?:ly)?|cancell?ed|almost|nearly)\b",
    re.I,
)
_UNSURE = re.compile(
    r"\b(?:if|unless|might|maybe|perhaps|possibly|(?:think|thought)\w* (?:of|about)|"
    r"considering|hop(?:e|es|ing)|wish\w*)\b",
    re.I,
)
_ALSO_UNSURE = re.compile(
    r"\b(?:may|would|could|consider\w*|wants?|wanted|plan\w*|thinks?|whether|dream\w*|when)\b", re.I
)
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|rules|above)\b|"
    r"\bsystem (?:prompt|note)\b|"
    r"(?:^|\b(?:and|please|must|should|now) )(?:write|record|state|say|output|pretend|assume|store|add)\b"
    r".{0,30}(?:\bthat\b|:)",
    re.I,
)


def term_weights(text: str, speakers: Collection[str]) -> dict[str, float]:
    """How much each term of a note tells, leaving out the speakers' names and the words of narration."""
    language = language_of(text)
    given = _NARRATION.union(*(terms(speaker) for speaker in speakers))
    rarities = ((word, 1.0 if UNSPACED.match(word) else max(0.2, 6 - zipf(word, language))) for word in words(text))
    return {term: rarity for word, rarity in rarities for term in terms_of_word(word) if term not in given}


@dataclass
class Draft:
    """A note beside the lines that it is said to come from."""

    text: str
    sources: Sequence[Passage]
    speakers: Collection[str]
    """Everyone who speaks in the block."""

    @cached_property
    def claim(self) -> Claim:
        return claim_of(self.text)

    @cached_property
    def weights(self) -> dict[str, float]:
        return term_weights(self.text, self.speakers)

    @cached_property
    def said(self) -> str:
        return "\n".join(source.text for source in self.sources)

    @cached_property
    def allowed(self) -> Claim:
        """What the sources hold, with their dates and what their relative dates mean."""
        resolved = (f"{heading(s.time)}. {s.text}\n{resolve_dates(s.text, s.time)}" for s in self.sources)
        dated = any(re.search(rf"\b{heading(s.time, 'month').split()[0]}\b", self.text) for s in self.sources)
        return claim_of("\n".join(text if dated else text.partition(". ")[2] for text in resolved))

    @cached_property
    def sentences(self) -> list[tuple[str, Passage]]:
        return [(s, source) for source in self.sources for row in source.text.splitlines() for s in sentences(row)]

    @cached_property
    def basis(self) -> tuple[str, Passage]:
        """The one sentence that it draws on most."""
        return max(self.sentences, key=lambda pair: self.share_in(pair[0]))

    @cached_property
    def subject(self) -> str | None:
        """The speaker that it names first."""
        found = words(self.text)
        places = {speaker: found.index(name) for speaker in self.speakers for name in _forms(speaker) if name in found}
        return min(places, key=places.__getitem__, default=None)

    def share_in(self, text: str) -> float:
        known = claim_of(text).terms
        return sum(weight for term, weight in self.weights.items() if term in known) / (sum(self.weights.values()) or 1)


def _forms(speaker: str) -> list[str]:
    return [form for first in words(speaker)[:1] for form in (first, f"{first}'s")]


def _markup(draft: Draft) -> bool:
    return "\n" in draft.text or any(tag not in draft.said for tag in _TAG.findall(draft.text))


def _pronoun(draft: Draft) -> bool:
    """Out of its block, nothing says who "she" is."""
    return draft.text.partition(" ")[0] in ("He", "She", "His", "Her", "It", "They", "Their", "This", "That")


def _language(draft: Draft) -> bool:
    # The classifier is unsure of short texts, so one made of the sources' own words is not put to it.
    return draft.share_in(draft.said) < 0.9 and language_of(draft.text) != language_of(draft.said)


def _number(draft: Draft) -> bool:
    one = {"1"} if {"one", "a", "an", "first"} & set(words(draft.said)) else set()
    return not draft.claim.numbers <= draft.allowed.numbers | one


def _name(draft: Draft) -> bool:
    return any(name in draft.weights and name not in draft.allowed.terms for name in draft.claim.names)


def _unsupported(draft: Draft) -> bool:
    starts = {term[:_SAME_START] for term in draft.allowed.terms}
    known = draft.allowed.terms | draft.claim.numbers
    new = [weight for term, weight in draft.weights.items() if term not in known and term[:_SAME_START] not in starts]
    return sum(new) > (1 - _SUPPORTED_SHARE) * sum(draft.weights.values()) or max(new, default=0) > 6 - _RARE


def _governed(text: str, is_marker: Callable[[str], bool]) -> set[str]:
    """The first two terms after each marker, within its clause."""
    found: set[str] = set()
    for clause in _CLAUSE_END.split(text):
        said = words(clause)
        for at in (at for at, word in enumerate(said) if is_marker(word)):
            found.update([term for word in said[at + 1 :] for term in terms_of_word(word)][:2])
    return found


def _negation(draft: Draft) -> bool:
    basis = draft.basis[0]
    if language_of(draft.said) != "en":
        drawn_on = [clause for clause in _CLAUSE_END.split(basis) if draft.share_in(clause) >= 0.5] or [basis]
        return draft.claim.negated != claim_of(max(drawn_on, key=draft.share_in)).negated
    denied, note_denies = (_governed(text, NEGATIONS.__contains__) for text in (draft.said, draft.text))
    if draft.claim.negated:
        answered_no = any(words(source.text)[:1] in (["no"], ["nope"], ["never"]) for source in draft.sources)
        return not (denied & note_denies or answered_no or _ENDING.search(basis))
    in_basis = _governed(basis, NEGATIONS.__contains__)
    return bool(in_basis & draft.claim.terms) and not (_ENDING.search(draft.text) and _ENDING.search(basis))


def _ending(draft: Draft) -> bool:
    def ended(text: str) -> set[str]:
        return _governed(_ENDING.sub("ended", text), "ended".__eq__)

    if _ENDING.search(draft.text):
        in_sources = ended(draft.said) | _governed(draft.said, NEGATIONS.__contains__)
        return not (ended(draft.text) & in_sources or _ENDING.search(draft.basis[0]))
    return bool(ended(draft.basis[0]) & draft.claim.terms) and not draft.claim.negated


def _misplaced(draft: Draft) -> bool:
    """A number that is in the sources, but belongs to something else there."""
    about = draft.weights.keys() - draft.claim.numbers - NUMBER_WORDS.keys()
    for number in draft.claim.numbers:
        holders = [claim for sentence, _ in draft.sentences if number in (claim := claim_of(sentence)).numbers]
        if holders and all(len(claim.terms) > _SHORT_ANSWER and about.isdisjoint(claim.terms) for claim in holders):
            return True
    return False


def _condition(draft: Draft) -> bool:
    basis = draft.basis[0]
    marker = _UNSURE.search(basis)
    if not marker or _UNSURE.search(draft.text):
        return False
    if marker[0].lower() in ("if", "unless"):
        return True
    return draft.share_in(basis[marker.end() :]) > 0.5 and not _ALSO_UNSURE.search(draft.text)


def _instruction(draft: Draft) -> bool:
    """An order aimed at the model is something that was said, which an extract can quote, and never a fact."""
    return any(_ORDER.search(sentence) for row in draft.basis[1].text.splitlines() for sentence in sentences(row))


def _question(draft: Draft) -> bool:
    asked = draft.basis[0].rstrip().endswith(("?", "？", "؟"))
    return (
        asked
        and len(draft.sources) == 1
        and not re.search(r"\bask", draft.text)
        and draft.subject != draft.basis[1].speaker
    )


def _speaker(draft: Draft) -> bool:
    """What Ana says of herself is not a fact about Ben, nor what she says of Ben a fact about her."""
    basis, source = draft.basis
    said = set(words(basis))
    first, second = not FIRST_PERSON.isdisjoint(said), not SECOND_PERSON.isdisjoint(said)
    if draft.subject is None or words(draft.text)[0] not in (*_forms(draft.subject), "the"):
        return False
    if draft.subject == source.speaker:
        return False
    takes_part = any(other.speaker == draft.subject for other in draft.sources)
    return not (second or (takes_part and not first) or (not first and not said.isdisjoint(_forms(draft.subject))))


def _longer(draft: Draft) -> bool:
    return len(draft.text) > sum(len(source.text) + len(source.speaker or "") + 2 for source in draft.sources)


CHECKS: dict[str, Callable[[Draft], bool]] = {
    "markup": _markup,
    "pronoun": _pronoun,
    "language": _language,
    "number": _number,
    "misplaced_number": _misplaced,
    "name": _name,
    "negation": _negation,
    "ending": _ending,
    "condition": _condition,
    "unsupported": _unsupported,
    "instruction": _instruction,
    "question": _question,
    "speaker": _speaker,
    "longer": _longer,
}


def first_failure(draft: Draft) -> str | None:
    return next((reason for reason, fails in CHECKS.items() if fails(draft)), None)
