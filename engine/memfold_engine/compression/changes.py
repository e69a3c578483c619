"""Tying a statement to what later corrected or updated it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned.links import Link, Links, by_earlier, by_later
from memfold_engine.compression.updates import later_situations, naming_the_old, same_person, updates
from memfold_engine.text.claims import claim_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import words
from memfold_engine.values import Passage

# The chances from which a statement needs a later one. A statement with a name or a number misleads most when it is
# outdated, so less doubt is enough for it.
_CORRECTED, _CHANGED, _VALUE_CHANGED, _WITHIN_A_TURN = 0.03, 0.08, 0.01, 0.3
_PLAIN_UPDATE, _CLEARLY_CHANGED = 0.5, 0.8
_DOUBTFUL, _SECOND_THOUGHT = 0.2, 0.15
_MOST_CHANGES, _MOST_TARGETS, _MOST_RULES = 2, 2, 200
_BRIEF_TURN_BYTES, _BARE_TERMS = 50, 3
_A_RULE, _NO_RULE, _CLEAR = 0.6, 0.3, 0.3
_SHORT_TURN_BYTES, _STATEMENTS_AROUND = 200, 2
_SIGNAL, _ALIKE = 0.05, 0.25
_UNKNOWN_WORD, _MANY_ALIKE = 2.5, 5
_CLEAR_FRAME, _CLEARLY_FRAMED = 0.5, 0.8


def tie_changes(statements: Sequence[Candidate], links: Links, of_passage: Mapping[Passage, list[Candidate]]) -> None:
    stated = [one for one in statements if one.form in ("statement", "answer") and not one.passage.is_machine]
    real = [one for one in stated if not _is_framed(one)]
    plain = [(real[old], real[new], _PLAIN_UPDATE) for old, new in dict(updates(real)).items()]
    plain += _changed_rules(stated)
    plain += [(real[old], real[new], _DOUBTFUL) for old, new in chain(naming_the_old(real), same_person(real))]
    nearby = _by_turn([*links.corrects, *_second_thoughts(stated)])
    corrections = [link for link in nearby if link[2] >= _CORRECTED and _may_correct(*link[:2])]
    holders = Counter(term for one in stated for term in one.claim.terms)
    far = (link for link in _by_turn([*links.changes, *plain]) if not _is_a_series(*link, holders))
    changes = _few_guesses([link for link in far if _is_enough(*link)])
    likeliest: dict[tuple[Candidate, Candidate], float] = defaultdict(float)
    for old, new, chance in (*links.corrects, *links.changes, *plain):
        likeliest[old, new] = max(likeliest[old, new], chance)
    likeliest |= dict.fromkeys(_confirmed(plain, links.changes), 1.0)
    rivals = [[link for link in own if link[2] >= own[0][2] / 2] for own in by_earlier(changes)]
    for own in (*by_earlier(corrections), *rivals):
        for old, new, _ in own[:_MOST_CHANGES]:
            for other in _news(old, new, of_passage[new.passage]):
                old.need(other, "change")
            old.changed = max(old.changed, likeliest[old, new])
            if (
                likeliest[old, new] >= _CLEARLY_CHANGED
                and old.passage is not new.passage
                and new not in old.replaced_by
            ):
                old.replaced_by.append(new)
    for old, new, chance in later_situations(real):
        old.need(new, "change")
        old.changed = max(old.changed, chance)
    for old, new, chance in (own[0] for own in by_later(corrections)):
        if chance >= _SECOND_THOUGHT and _is_about(new, old):
            new.need(old, "subject")
    _tie_echoes(statements)


def _confirmed(plain: Sequence[Link], learned: Sequence[Link]) -> set[tuple[Candidate, Candidate]]:
    """A change is clear when the words show it, the speaker announces it, and a learned model agrees."""
    announced = {(old, new) for old, new, _ in plain if new.language.change.search(new.said)}
    likely = {(old, new) for old, new, chance in learned if chance >= _PLAIN_UPDATE}
    same_area = {(old, new) for old, new in announced if old.area == new.area}
    return announced & likely | {pair for pair in same_area if min(one.situation for one in pair) >= _PLAIN_UPDATE}


def _second_thoughts(stated: Sequence[Candidate]) -> Iterator[Link]:
    """A brief turn with a word such as "sorry, I meant" corrects what the same speaker has just said."""
    last: dict[str | None, Candidate] = {}
    for new in stated:
        old, passage = last.get(new.speaker), new.passage
        brief = len(passage.text.encode()) <= _BRIEF_TURN_BYTES and new.language.change.search(passage.text)
        if brief and old and 0 < passage.seq - old.passage.seq <= 2 and passage.shares_a_sitting(old.passage):
            yield old, new, _SECOND_THOUGHT * (max(new.signals.change, new.signals.dependent) >= _SIGNAL)
        if not old or old.passage is not passage or new.signals.fact >= old.signals.fact / 2:
            last[new.speaker] = new


def _changed_rules(stated: Sequence[Candidate]) -> Iterator[Link]:
    """A rule that has most of an earlier rule's terms changes it, and clearly so if it says that it is a change."""
    rules = [one for one in stated if one.signals.standing >= 0.4 and one.passage.is_user][-_MOST_RULES:]
    for old, new in combinations(rules, 2):
        shared = old.claim.terms & new.claim.terms
        if old.passage is not new.passage and len(shared) >= max(2, 0.7 * len(old.claim.terms)):
            announced = new.language.change.search(new.said) and new.claim.terms != shared
            yield old, new, _CLEARLY_CHANGED if announced and shared == old.claim.terms else _PLAIN_UPDATE / 2


def _few_guesses(links: Sequence[Link]) -> list[Link]:
    """A turn is doubtfully tied to its likeliest targets only. Otherwise one turn would weigh on a whole subject."""
    of_turn: dict[Passage, list[Link]] = defaultdict(list)
    for link in sorted(links, key=lambda link: -link[2]):
        of_turn[link[1].passage].append(link)
    kept: list[Link] = []
    for own in of_turn.values():
        targets = list(dict.fromkeys(old.passage for old, _, chance in own if chance >= own[0][2] / 3))[:_MOST_TARGETS]
        kept += [link for link in own if link[2] >= _DOUBTFUL or link[0].passage in targets]
    return kept


def _tie_echoes(statements: Sequence[Candidate]) -> None:
    """An assistant that repeats the user's name or number is outdated along with it."""
    said: list[Candidate] = []
    for statement in statements:
        if not statement.passage.is_machine:
            said = said if said and said[-1].passage.seq == statement.passage.seq else []
            said += [statement] if statement.needed_for("change") else []
            continue
        for original in said:
            if values_of(original) & statement.claim.terms:
                for new in original.needed_for("change"):
                    statement.need(new, "change")


def values_of(statement: Candidate) -> set[str]:
    return {term for term in statement.claim.terms if term[0].isdigit()} | statement.claim.names


def _by_turn(links: Sequence[Link]) -> Iterator[Link]:
    """One link for each statement and later turn. The chances add up, as news is often told in several sentences."""
    by_turn: dict[tuple[Candidate, Passage], list[Link]] = defaultdict(list)
    for old, new, chance in links:
        if _may_change(old, new) and (old.passage is not new.passage or (chance >= _WITHIN_A_TURN and not new.joint)):
            by_turn[old, new.passage].append((old, new, chance))
    for (old, _), own in by_turn.items():
        yield old, max(own, key=lambda link: link[2])[1], sum(chance for _, _, chance in own)


def _may_correct(old: Candidate, new: Candidate) -> bool:
    """An assistant corrects only itself."""
    entitled = new.speaker == old.speaker or new.passage.is_tool or not new.passage.is_machine
    return entitled and (new.signals.change >= _SIGNAL or (_has_a_value(new) and _has_a_value(old)))


def _is_enough(old: Candidate, new: Candidate, chance: float) -> bool:
    """A very low chance counts only for a value, and only with some sign that the two have one subject."""
    if chance <= _PLAIN_UPDATE and (_is_framed(old) or _is_framed(new)):
        return False
    elsewhere = new.situation >= _PLAIN_UPDATE and (old.area != new.area or old.situation < _SIGNAL)
    if elsewhere and chance < 2 * _DOUBTFUL and old.claim.terms.isdisjoint(new.claim.terms):
        return False  # News of a move or a job changes no appointment.
    if chance >= _CHANGED:
        return True
    likeness = float(old.vector @ new.vector) if old.vector.size and new.vector.size else 0.0
    related = likeness >= _ALIKE or not old.claim.subject.isdisjoint(claim_of(new.passage.text).terms)
    return chance >= _VALUE_CHANGED and related and _has_a_value(old) and old.signals.fact >= 0.5


def _is_a_series(old: Candidate, new: Candidate, chance: float, holders: Mapping[str, int]) -> bool:
    """Two entries of a log are worded alike, and like many others. Neither changes the other unless it says so."""
    common = sum(holders[term] >= _MANY_ALIKE for term in old.claim.terms & new.claim.terms)
    alike = common >= max(2, len(old.claim.terms) / 3) and not old.claim.numbers
    return alike and chance < _PLAIN_UPDATE and not new.language.change.search(new.said)


def _is_framed(statement: Candidate) -> bool:
    """A line of a story, or of someone else's message, seldom changes the speaker's own life."""
    frames = statement, *statement.needed_for("frame")
    return statement.framed >= _CLEARLY_FRAMED or any(one.signals.frame >= _CLEAR_FRAME for one in frames)


def _has_a_value(statement: Candidate) -> bool:
    # A script without capitals does not show its names.
    return bool(statement.claim.names or statement.claim.numbers) or statement.said.lower() == statement.said.upper()


def _may_change(old: Candidate, new: Candidate) -> bool:
    """A repeat changes nothing, and neither does a statement about order 104 change one about order 103."""
    numbered = any_language().identifying_number
    labels = old.claim.numbers and numbered.findall(old.said)
    return old.said != new.said and not (labels and numbered.findall(new.said) not in ([], labels))


def _news(old: Candidate, new: Candidate, turn: Sequence[Candidate]) -> list[Candidate]:
    """The statements of a turn that tell of a change. The new value often follows the sentence that announces it."""
    if old.passage is new.passage:
        return [new]
    short = len(new.passage.text.encode()) <= _SHORT_TURN_BYTES
    near = (one for one in turn if abs(one.position - new.position) <= _STATEMENTS_AROUND and one.form != "question")
    return [
        one
        for one in near
        if one is new or one.signals.change >= 0.3 or ((short or one.position > new.position) and _may_be_news(one))
    ]


def _may_be_news(statement: Candidate) -> bool:
    """A capital at the start of a sentence does not show a name, but a word that the language lacks does."""
    opening = words(statement.said)[:1]
    unknown = any(zipf(word, statement.language) <= _UNKNOWN_WORD for word in opening)
    return statement.signals.fact >= 0.5 or _has_a_value(statement) or unknown


def _is_about(new: Candidate, old: Candidate) -> bool:
    """A brief correction, such as "Sorry, I meant Tuesday", has the subject of what it corrects."""
    clear = new.signals.dependent < _CLEAR
    # A new rule can sound like a correction, but one that is clear alone is not about the fact before it.
    a_new_rule = clear and new.signals.standing >= _A_RULE and old.signals.standing < _NO_RULE
    own_subject = clear and len(new.claim.terms) > _BARE_TERMS and not new.language.change.search(new.passage.text)
    return len(new.passage.text.encode()) <= _BRIEF_TURN_BYTES and not (a_new_rule or own_subject)
