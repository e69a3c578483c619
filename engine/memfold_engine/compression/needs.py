"""Finding the statements that need each other.

Being unsure is cheap here: a need that is guessed wrongly costs a few tokens and misleads nobody. So a need is set at a
low chance. Marking a statement as outdated, or withdrawing it, can lose a fact and takes a high chance.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.changes import tie_changes, withdraw_forgotten
from memfold_engine.compression.learned.links import Link, by_later, find_links
from memfold_engine.text.words import words
from memfold_engine.values import Passage

# A statement needs a subject from this chance up. A longer statement says more by itself. Less doubt is enough for one
# that has a pronoun, or that is itself another's subject.
_DEPENDS, _DEPENDS_OF_A_MACHINE, _DEPENDS_OF_A_USER = 0.72, 0.55, 0.33
_IF_LONG, _IF_EASED = 0.25, -0.2
_SHORT_BYTES, _LONG_BYTES = 50, 150
_SECOND_SUBJECT = 0.3
# A machine's reply offers many statements that could be meant, and few that are. Only a brief reaction is about one.
_IN_A_REPLY, _REACTION_BYTES, _PLAINLY_IN_A_REPLY = 0.4, 40, 0.7
# A machine's remark with so few terms, such as "Sounds rough.", gives nothing a subject.
_REMARK_TERMS = 2
_FRAMED, _FRAME_SIGNAL, _PLAINLY_FRAMED = 0.04, 0.12, 0.6
_LIKELY_FRAME = 0.15
_ACCEPTED, _ASSENT_SIGNAL, _SAID_YES = 0.15, 0.1, 0.6
_MOST_PROPOSED, _SECOND_PROPOSAL = 2, 0.12
_LONGEST_ASSENT_BYTES, _SHORT_REPLY_BYTES = 110, 260


def find_needs(statements: Sequence[Candidate]) -> None:
    """Set what each statement needs, what replaced it, and whether it is withdrawn. `statements` are oldest first."""
    if not statements:
        return
    links = find_links(statements)
    of_passage: dict[Passage, list[Candidate]] = defaultdict(list)
    for statement in statements:
        of_passage[statement.passage].append(statement)
    tie_changes(statements, links, of_passage)
    _tie_decisions(links.accepts, of_passage)
    _tie_frames([*links.framed, *((frame, inside, chance) for inside, frame, chance in links.frames)])
    _tie_subjects(links.refers)
    _tie_by_layout(of_passage)
    _tie_questions(statements)
    _ask_once(statements)
    withdraw_forgotten(statements, links.forgets)


def _tie_subjects(links: Sequence[Link]) -> None:
    """Newest first, so that a statement which gives another its subject is then held to being clear itself."""
    is_a_subject: set[Candidate] = set()
    for own in sorted(by_later(links), key=lambda own: own[0][1].order, reverse=True):
        statement = own[0][1]
        # An answer has its question written into it, so it needs only what the question was about.
        others = [link for link in own if statement.form != "answer" or _led_to_the_question(link[0], statement)]
        ranked = sorted(
            ((_as_subject(other, statement, chance), other) for other, _, chance in others), key=lambda pair: -pair[0]
        )
        # A user who reacts to the assistant's advice is still talking about their own matter.
        referring = sum(link[2] for link in others[:3]) if statement.passage.is_user else sum(c for c, _ in ranked[:3])
        if ranked and ranked[0][0] and _depends(statement, referring, statement in is_a_subject):
            for at, (chance, subject) in enumerate(ranked[:2]):
                if not at or chance >= _SECOND_SUBJECT:
                    statement.need(subject, "subject")
                    is_a_subject.add(subject)


def _led_to_the_question(other: Candidate, answer: Candidate) -> bool:
    """A machine asks about the turn that it has just read."""
    question = answer.supports[1]
    return other.said not in answer.said and (not question.is_machine or other.passage.seq >= (question.previous or 0))


def _depends(statement: Candidate, referring: float, is_a_subject: bool) -> bool:
    dependent = statement.signals.dependent
    if statement.form == "answer":
        vague = not statement.language.third_person.isdisjoint(words(statement.said))
        return dependent >= _DEPENDS_OF_A_USER or referring >= _SECOND_SUBJECT or (vague and statement.passage.is_user)
    length = min(1, max(0, len(statement.said.encode()) - _SHORT_BYTES) / (_LONG_BYTES - _SHORT_BYTES))
    language = statement.language
    pronoun = statement.passage.is_user and not language.third_person.isdisjoint(words(statement.said))
    eased = is_a_subject or (pronoun and length < 1) or language.refers_back.match(statement.said) is not None
    least = _DEPENDS_OF_A_MACHINE if statement.passage.is_machine else _DEPENDS
    least = (_DEPENDS_OF_A_USER if statement.passage.is_user else least) + _IF_LONG * length + _IF_EASED * eased
    return bool((referring * dependent) ** 0.5 >= least and (eased or dependent >= least - 0.05))


def _as_subject(subject: Candidate, statement: Candidate, chance: float) -> float:
    """The chance that the subject is the one which makes the statement clear."""
    if not subject.passage.is_machine or subject.passage.seq == statement.passage.seq:
        return chance if subject.form == "question" else chance * min(1, 0.3 + 2 * subject.signals.fact)
    if statement.position > 0 or statement.signals.standing >= 0.5:
        return 0
    if subject.form == "question" or subject.alone or subject.passage.is_tool:
        return chance
    if _is_a_remark(subject):
        return 0
    reacts = len(statement.said.encode()) <= _REACTION_BYTES and statement.signals.dependent >= _PLAINLY_IN_A_REPLY
    reacts |= statement.language.refers_back.match(statement.said) is not None and bool(subject.claim.names)
    return chance * _IN_A_REPLY * (reacts or chance >= _PLAINLY_IN_A_REPLY)


def _is_a_remark(statement: Candidate) -> bool:
    claim = statement.claim
    return len(claim.terms) <= _REMARK_TERMS and not (claim.names or claim.numbers)


def _tie_frames(links: Sequence[Link]) -> None:
    likely = [
        link for link in links if link[2] >= (_FRAMED if link[0].signals.frame >= _FRAME_SIGNAL else _PLAINLY_FRAMED)
    ]
    for own in by_later(likely):
        frame, inside, _ = own[0]
        if not (frame.form == "question" and frame.passage.is_machine):
            inside.need(frame, "frame")


def _tie_decisions(links: Sequence[Link], of_passage: Mapping[Passage, Sequence[Candidate]]) -> None:
    """An assent that does not name what it accepts makes one decision with the assistant's proposal."""
    by_turn: dict[Passage, list[Link]] = defaultdict(list)
    for link in links:
        answered = of_passage[link[1].passage][0].form == "answer"
        asked = answered and (link[0].form == "question" or _is_a_remark(link[0]))
        if link[0].passage.is_machine and not (link[0].passage.is_tool or asked) and link[1].passage.is_user:
            by_turn[link[1].passage].append(link)
    for turn, own in by_turn.items():
        assent = max(own, key=lambda link: link[2])[1]
        accepted = min(1.0, max(sum(chance for _, _, chance in own), assent.signals.assent * _SAID_YES))
        offers: dict[Candidate, float] = defaultdict(float)
        for proposal, _, chance in own:
            offers[proposal] += chance * (2 if proposal.claim.names else 1)
        ranked = sorted(offers.items(), key=lambda pair: -pair[1])[:_MOST_PROPOSED]
        best, most = ranked[0]
        names_it = len(assent.claim.terms & best.claim.terms) >= 2
        brief = len(turn.text.encode()) <= _LONGEST_ASSENT_BYTES or accepted >= 0.7
        agrees = max(one.signals.assent for one in of_passage[turn]) >= _ASSENT_SIGNAL or accepted >= 0.5
        if accepted >= _ACCEPTED and brief and agrees and not names_it:
            likely = [proposal for proposal, share in ranked if share >= most * _SECOND_PROPOSAL]
            # Showing the wrong option beside "that one" would mislead, so a short reply comes whole.
            reply = [one for one in of_passage[best.passage] if one.form == "statement" or one in likely]
            short = sum(len(one.said.encode()) for one in reply) <= _SHORT_REPLY_BYTES
            for proposal in reply if short and (len(likely) > 1 or most < 0.5) else likely:
                proposal.accepted = accepted
                proposal.need(assent, "agreement")
                assent.need(proposal, "agreement")


def _tie_questions(statements: Sequence[Candidate]) -> None:
    """An assistant's question needs the start of its answer, or the next line would be taken for that."""
    for asked, answer in pairwise(statements):
        question, reply = asked.passage, answer.passage
        if asked.form == "question" and question.is_machine and reply.is_user and reply.shares_a_sitting(question):
            asked.need(answer, "subject")


def _ask_once(statements: Sequence[Candidate]) -> None:
    """Whatever needs a machine's question gets it from the answer that has the question written into it."""
    holder = {
        asked: answer
        for asked, answer in pairwise(statements)
        if answer.form == "answer" and asked.passage.is_machine and asked.said in answer.said
    }
    for statement in statements:
        for asked in [other for other in statement.needs if other in holder]:
            statement.need(holder[asked], statement.needs.pop(asked))
            for other, why in asked.needs.items():
                holder[asked].need(other, why)


def _tie_by_layout(of_passage: Mapping[Passage, Sequence[Candidate]]) -> None:
    """The ties within a passage that its layout shows."""
    for own in of_passage.values():
        lead_in = None
        for before, statement in pairwise([None, *own]):
            assert statement is not None
            if before and statement.language.follows_on.match(statement.said):
                statement.need(before, "subject")
            if before and statement.signals.frame >= _LIKELY_FRAME and not statement.passage.is_machine:
                before.need(statement, "frame")
            if before and before is lead_in:
                before.need(statement, "subject")
            if statement.form == "statement" and statement.said.endswith((":", "：")):
                lead_in = statement
            elif lead_in:
                # What stands under "Never take:" or "Ben wrote:" is not true alone.
                statement.need(lead_in, "frame")
