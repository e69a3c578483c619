"""Turning the LLM's reply into the summaries that may be stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from memfold_engine.compression.llm.blocks import Block
from memfold_engine.compression.llm.checks import ProposedNote, first_failure, term_weights
from memfold_engine.compression.llm.citations import supporting_lines
from memfold_engine.compression.llm.dates import resolve_dates
from memfold_engine.compression.llm.replies import Fact, Refused, Reply
from memfold_engine.text.claims import claim_of
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import terms
from memfold_engine.values import Passage, Summary
from memfold_schemas.events import storable

_LONGEST_LABEL = 40


@dataclass
class Accepted:
    summaries: list[Summary] = field(default_factory=list)
    refused: Counter[str] = field(default_factory=Counter)
    label: str | None = None


def accept(reply: Reply, block: Block) -> Accepted:
    lines = block.lines
    accepted = Accepted(label=_label(reply.topic, lines))
    for fact in _named(reply.facts(), {passage.speaker for passage in lines if passage.speaker}):
        try:
            accepted.summaries.append(_summary_or_its_start(fact, lines, block.earlier))
        except Refused as refusal:
            accepted.refused[refusal.reason] += 1
    return accepted


def _named(facts: list[Fact], speakers: set[str]) -> Iterator[Fact]:
    """Replace a leading "He" or "She" with the name from the note before, so that each note can be read alone."""
    language = any_language()
    for before, fact in zip([None, *facts], facts, strict=False):
        name = before.text.partition(" ")[0] if before and before.sources == fact.sources else ""
        pronoun, _, rest = fact.text.partition(" ")
        # The pronoun is replaced only if the note before mentions nobody else.
        if (
            before
            and name in speakers
            and pronoun in language.name_endings
            and not language.someone_else.search(before.text)
        ):
            fact = fact._replace(text=f"{name}{language.name_endings[pronoun]} {rest}")
        yield fact


def _summary_or_its_start(fact: Fact, lines: list[Passage], earlier: list[Summary]) -> Summary:
    """Check the fact. If it is unsupported, check it again without its last phrase.

    Small models often end a true sentence with an invention, such as ", which inspired him".
    """
    try:
        return _summary(fact, lines, earlier)
    except Refused as refusal:
        flourish = any_language().flourish.search(fact.text)
        if refusal.reason != "unsupported" or not flourish:
            raise
        return _summary(fact._replace(text=fact.text[: flourish.start()] + "."), lines, earlier)


def _summary(fact: Fact, lines: list[Passage], earlier: list[Summary]) -> Summary:
    if not all(1 <= number <= len(lines) for number in fact.sources):
        raise Refused("unknown_source")
    text = storable(fact.text.strip())
    speakers = {passage.speaker for passage in lines if passage.speaker}
    cited = [number - 1 for number in fact.sources]
    sources = supporting_lines(term_weights(text, speakers), cited, lines) or [lines[at] for at in cited]
    if not sources or not terms(text):
        raise Refused("unsupported")
    note = ProposedNote(text, sources, speakers)
    if reason := first_failure(note):
        raise Refused(reason)
    if len({(source.time.year, source.time.month) for source in sources}) > 1:
        raise Refused("spans_months")  # No heading could date it.
    lead = note.basis[1]
    return Summary(
        text=resolve_dates(text, lead.time),
        speaker=None if note.subject else lead.speaker,
        passages=tuple(dict.fromkeys(source.key for source in (lead, *sources))),
        importance=fact.importance,
        supersedes=_superseded(fact, lead, lines, earlier),
    )


def _superseded(fact: Fact, lead: Passage, lines: list[Passage], earlier: list[Summary]) -> tuple[int, ...]:
    """The keys of the passages that the fact replaces.

    The model is believed only if it points at an earlier line by the same speaker, or at an earlier note.
    """
    keys = []
    for number in fact.replaces:
        if 1 <= number <= len(lines):
            old = lines[number - 1]
            keys += (
                [old.key]
                if old.order < lead.order and old.speaker == lead.speaker and number not in fact.sources
                else []
            )
        elif 0 < number - len(lines) <= len(earlier):
            keys.append(earlier[number - len(lines) - 1].passages[0])
    return tuple(keys)


def _label(topic: str, lines: list[Passage]) -> str | None:
    """Accept the LLM's label only if all its words are in the block, so that erasure can find and remove them."""
    label = " ".join(storable(topic).split()).lower()
    said = frozenset().union(*(claim_of(passage.text).terms for passage in lines))
    plain = label.replace(" ", "").replace("-", "").isalnum()
    return label if plain and len(label) <= _LONGEST_LABEL and terms(label) and said.issuperset(terms(label)) else None
