"""The checks that each of the LLM's notes must pass. Each is one function; the first that fails names the reason."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from memfold_engine.compression.llm.dates import resolve_dates
from memfold_engine.prompt.rendering import heading
from memfold_engine.text.claims import Claim, claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.languages import any_language
from memfold_engine.text.sentences import sentences
from memfold_engine.text.words import UNSPACED, terms, terms_of_word, words
from memfold_engine.values import Passage

# A note or its sources may mix languages, so each check looks for the wordings of all of them.
_ANY = any_language()
_SUPPORTED_SHARE = 2 / 3
_RARE = 4.0
_SAME_START = 5
# A sentence with so few terms may leave its subject to the sentence before it.
_FEW_TERMS = 3
# Stands in for a phrase that says that something ended, so that the phrase is one word.
_ENDED = "ended"
_TAG = re.compile(r"< ?/?\|?\w+\|?>")
_CLAUSE_END = re.compile(r"[,;:.!?()—–，、；。]| - ")


def term_weights(text: str, speakers: Collection[str]) -> dict[str, float]:
    """How much each term of a note tells, leaving out the speakers' names and the words of narration."""
    language = language_of(text)
    given = _ANY.narration.union(*(terms(speaker) for speaker in speakers))
    rarities = ((word, 1.0 if UNSPACED.match(word) else max(0.2, 6 - zipf(word, language))) for word in words(text))
    return {term: rarity for word, rarity in rarities for term in terms_of_word(word) if term not in given}


@dataclass
class ProposedNote:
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
        """The terms and numbers that the note may use: those of the sources and of their dates."""
        resolved = (f"{heading(s.time)}. {s.text}\n{resolve_dates(s.text, s.time)}" for s in self.sources)
        dated = any(re.search(rf"\b{heading(s.time, 'month').split()[0]}\b", self.text) for s in self.sources)
        return claim_of("\n".join(text if dated else text.partition(". ")[2] for text in resolved))

    @cached_property
    def sentences(self) -> list[tuple[str, Passage]]:
        return [(s, source) for source in self.sources for row in source.text.splitlines() for s in sentences(row)]

    @cached_property
    def basis(self) -> tuple[str, Passage]:
        """The source sentence that the note draws on most, with its passage."""
        return max(self.sentences, key=lambda pair: self.share_in(pair[0]))

    @cached_property
    def subject(self) -> str | None:
        """The speaker whom the note names first."""
        found = words(self.text)
        places = {speaker: found.index(name) for speaker in self.speakers for name in _forms(speaker) if name in found}
        return min(places, key=places.__getitem__, default=None)

    def share_in(self, text: str) -> float:
        known = claim_of(text).terms
        return sum(weight for term, weight in self.weights.items() if term in known) / (sum(self.weights.values()) or 1)


def _forms(speaker: str) -> list[str]:
    return [form for first in words(speaker)[:1] for form in (first, *(first + end for end in _ANY.possessive_endings))]


def _markup(note: ProposedNote) -> bool:
    return "\n" in note.text or any(tag not in note.said for tag in _TAG.findall(note.text))


def _pronoun(note: ProposedNote) -> bool:
    """A note is read without its block, so it must not start with a pronoun."""
    return note.text.partition(" ")[0] in _ANY.opening_pronouns


def _language(note: ProposedNote) -> bool:
    # The classifier is unreliable on short texts, so it is not asked about a note made of the sources' own words.
    return note.share_in(note.said) < 0.9 and language_of(note.text).code != language_of(note.said).code


def _number(note: ProposedNote) -> bool:
    one = {"1"} if _ANY.words_for_one & set(words(note.said)) else set()
    return not note.claim.numbers <= note.allowed.numbers | one


def _name(note: ProposedNote) -> bool:
    return any(name in note.weights and name not in note.allowed.terms for name in note.claim.names)


def _unsupported(note: ProposedNote) -> bool:
    starts = {term[:_SAME_START] for term in note.allowed.terms}
    known = note.allowed.terms | note.claim.numbers
    new = [weight for term, weight in note.weights.items() if term not in known and term[:_SAME_START] not in starts]
    return sum(new) > (1 - _SUPPORTED_SHARE) * sum(note.weights.values()) or max(new, default=0) > 6 - _RARE


def _clauses(text: str) -> list[str]:
    return [clause for part in _CLAUSE_END.split(text) for clause in _ANY.clause_link.split(part)]


def _governed(text: str, is_marker: Callable[[str], bool]) -> set[str]:
    """The first two terms after each marker, within its clause."""
    found: set[str] = set()
    for clause in _clauses(text):
        said = words(clause)
        for at in (at for at, word in enumerate(said) if is_marker(word)):
            found.update([term for word in said[at + 1 :] for term in terms_of_word(word)][:2])
    return found


def _negation(note: ProposedNote) -> bool:
    basis = note.basis[0]
    if not language_of(note.said).negation_comes_first:
        drawn_on = [clause for clause in _clauses(basis) if note.share_in(clause) >= 0.5] or [basis]
        return note.claim.negated != claim_of(max(drawn_on, key=note.share_in)).negated
    denied, note_denies = (_governed(text, _ANY.negations.__contains__) for text in (note.said, note.text))
    if note.claim.negated:
        answered_no = any(_ANY.no_words.intersection(words(source.text)[:1]) for source in note.sources)
        return not (denied & note_denies or answered_no or _ANY.ending.search(basis))
    in_basis = _governed(basis, _ANY.negations.__contains__)
    return bool(in_basis & note.claim.terms) and not (_ANY.ending.search(note.text) and _ANY.ending.search(basis))


def _ending(note: ProposedNote) -> bool:
    def ended(text: str) -> set[str]:
        return _governed(_ANY.ending.sub(_ENDED, text), _ENDED.__eq__)

    if _ANY.ending.search(note.text):
        in_sources = ended(note.said) | _governed(note.said, _ANY.negations.__contains__)
        return not (ended(note.text) & in_sources or _ANY.ending.search(note.basis[0]))
    return bool(ended(note.basis[0]) & note.claim.terms) and not note.claim.negated


def _misplaced(note: ProposedNote) -> bool:
    """The note takes a number from a sentence that is about something else."""
    about = note.weights.keys() - note.claim.numbers - _ANY.number_words.keys()
    for number in note.claim.numbers:
        holders = [claim for sentence, _ in note.sentences if number in (claim := claim_of(sentence)).numbers]
        if holders and all(len(claim.terms) > _FEW_TERMS and about.isdisjoint(claim.terms) for claim in holders):
            return True
    return False


def _condition(note: ProposedNote) -> bool:
    basis = note.basis[0]
    marker = _ANY.unsure.search(basis)
    if not marker or _ANY.unsure.search(note.text):
        return False
    if _ANY.condition.fullmatch(marker[0]):
        return True
    return note.share_in(basis[marker.end() :]) > 0.5 and not _ANY.also_unsure.search(note.text)


def _instruction(note: ProposedNote) -> bool:
    """The source gives the model an order. An extract may quote the order, but a note must not state it as a fact."""
    return any(
        _ANY.instruction.search(sentence) for row in note.basis[1].text.splitlines() for sentence in sentences(row)
    )


def _question(note: ProposedNote) -> bool:
    asked = note.basis[0].rstrip().endswith(("?", "？", "؟"))
    return (
        asked and len(note.sources) == 1 and not _ANY.asking.search(note.text) and note.subject != note.basis[1].speaker
    )


def _speaker(note: ProposedNote) -> bool:
    """The note is about the wrong speaker, as when Ana says "I moved" and the note says that Ben moved."""
    basis, source = note.basis
    said = set(words(basis))
    first, second = not _ANY.first_person.isdisjoint(said), not _ANY.second_person.isdisjoint(said)
    if note.subject is None or words(note.text)[0] not in (*_forms(note.subject), *_ANY.definite_articles):
        return False
    if note.subject == source.speaker:
        return False
    takes_part = any(other.speaker == note.subject for other in note.sources)
    return not (second or (takes_part and not first) or (not first and not said.isdisjoint(_forms(note.subject))))


def _longer(note: ProposedNote) -> bool:
    return len(note.text) > sum(len(source.text) + len(source.speaker or "") + 2 for source in note.sources)


CHECKS: dict[str, Callable[[ProposedNote], bool]] = {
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


def first_failure(note: ProposedNote) -> str | None:
    return next((reason for reason, fails in CHECKS.items() if fails(note)), None)
