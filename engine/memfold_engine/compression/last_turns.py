"""The recent part: which of the last turns are worth keeping word for word, and how much room they get."""

from collections.abc import Mapping, Sequence
from typing import Literal

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.material import Material
from memfold_engine.text.words import terms_of_word, words
from memfold_engine.values import Passage

Kind = Literal["telling", "small talk", "pleasantry"]

# The share of the budget that the last turns may take. Once their sitting is over, no turn will say "shorten that",
# so they get a smaller share, or room for a few lines.
_WHILE_LIVE, _AFTERWARDS, _FEW_LINES_TOKENS = 0.2, 0.04, 100
_FOR_SMALL_TALK, _A_FACT = 0.02, 0.6
# A turn with fewer bytes, and with no statement that is likelier than this to be a fact, is a pleasantry.
_PLEASANTRY_BYTES, _PLEASANTRY_FACT = 40, 0.25


def last_turns(
    material: Material, events: Mapping[int, Passage], of_event: Mapping[int, Sequence[Candidate]]
) -> dict[int, Kind]:
    """By seq, newest first, those among `events`. A turn that only repeats another has its words there."""
    retold = {passage.seq for one in material.extracts for passage in one.repeats} - of_event.keys()
    seqs = (seq for seq in material.recent if seq in events and seq not in retold)
    return {seq: _kind(events[seq], of_event.get(seq, ())) for seq in seqs}


def room_for_last_turns(kind: Kind, live: bool, left: int) -> float:
    """The tokens that a turn and the newer ones may take together, before the rest of the memory is chosen."""
    if kind == "pleasantry":
        return 0
    if live:
        return _WHILE_LIVE * left
    if kind == "small talk":
        return _FOR_SMALL_TALK * left
    return max(_AFTERWARDS * left, min(_WHILE_LIVE * left, _FEW_LINES_TOKENS))


def _kind(event: Passage, own: Sequence[Candidate]) -> Kind:
    if _is_pleasantry(event, own):
        return "pleasantry"
    # What a user types to an assistant is the task in hand, even if it states nothing.
    between_people = bool(event.speaker) and not (event.is_user or event.is_machine)
    idle = all(one.signals.fact < _A_FACT and one.form == "statement" for one in own)
    return "small talk" if between_people and idle else "telling"


def _is_pleasantry(event: Passage, own: Sequence[Candidate]) -> bool:
    states = not event.is_machine and any(one.signals.fact >= _PLEASANTRY_FACT for one in own)
    said = (word for one in own for word in words(one.said) if word not in one.language.small_talk)
    content = {term for word in said for term in terms_of_word(word)}
    # Without a speaker, an event is no part of an exchange of courtesies, and one telling word is enough.
    tells = len(content) > bool(event.speaker) + event.is_machine or any(
        one.form != "statement" or one.claim.numbers for one in own
    )
    return len(event.text.encode()) < _PLEASANTRY_BYTES and not (states or tells)
