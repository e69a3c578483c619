"""Finding the statements that need each other.

Being unsure is cheap here: a need that is guessed wrongly costs a few tokens and misleads nobody. So a need is set at a
low chance. Marking a statement as outdated, or withdrawing it, can lose a fact and takes a high chance.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.changes import tie_changes
from memfold_engine.compression.forgetting import withdraw_forgotten
from memfold_engine.compression.leads import tie_leads
from memfold_engine.compression.learned.links import Link, by_later, find_links
from memfold_engine.compression.subjects import is_a_remark, tie_subjects
from memfold_engine.text.claims import claim_of
from memfold_engine.values import Passage

_FRAMED, _FRAME_SIGNAL, _PLAINLY_FRAMED = 0.04, 0.12, 0.6
_LIKELY_FRAME = 0.15
_ACCEPTED, _ASSENT_SIGNAL, _SAID_YES = 0.15, 0.1, 0.6
_MOST_PROPOSED, _SECOND_PROPOSAL, _PARTICULAR = 2, 0.12, 0.1
_LONGEST_ASSENT_BYTES, _SHORT_REPLY_BYTES = 110, 260


def find_needs(statements: Sequence[Candidate]) -> None:
    """Set what each statement needs, what replaced it, and whether it is withdrawn. `statements` are oldest first."""
    if not statements:
        return
    links = find_links(statements)
    of_passage: dict[Passage, list[Candidate]] = defaultdict(list)
    for statement in statements:
        of_passage[statement.passage].append(statement)
    _tie_frames([*links.framed, *((frame, inside, chance) for inside, frame, chance in links.frames)])
    tie_changes(statements, links, of_passage)
    _tie_decisions(links.accepts, of_passage)
    tie_subjects(links.refers, of_passage)
    tie_leads(of_passage)
    _tie_by_layout(of_passage)
    _tie_questions(statements)
    _tie_replies(of_passage)
    _ask_once(statements)
    withdraw_forgotten(statements, links.forgets)


def _tie_frames(links: Sequence[Link]) -> None:
    likely = [
        link for link in links if link[2] >= (_FRAMED if link[0].signals.frame >= _FRAME_SIGNAL else _PLAINLY_FRAMED)
    ]
    for own in by_later(likely):
        frame, inside, chance = own[0]
        if not (frame.form == "question" and frame.passage.is_machine):
            inside.need(frame, "frame")
            inside.framed = chance


def _tie_decisions(links: Sequence[Link], of_passage: Mapping[Passage, Sequence[Candidate]]) -> None:
    """An assent that does not name what it accepts makes one decision with the assistant's proposal."""
    by_turn: dict[Passage, list[Link]] = defaultdict(list)
    for link in links:
        answered = of_passage[link[1].passage][0].form == "answer"
        asked = answered and (link[0].form == "question" or is_a_remark(link[0]))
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
        # "Fine." after a long reply agrees to nothing in particular.
        particular = most >= _PARTICULAR or len(best.passage.text.encode()) <= _SHORT_REPLY_BYTES
        if accepted >= _ACCEPTED and brief and agrees and particular and not names_it:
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


def _tie_replies(of_passage: Mapping[Passage, Sequence[Candidate]]) -> None:
    """An assistant's reply or proposal needs what the user asked, or it would seem to answer the line above it."""
    endings = {passage.seq: own for passage, own in of_passage.items() if passage.is_user}
    for passage, own in of_passage.items():
        turn = endings.get(passage.previous or 0, ())
        if turn and passage.is_machine and not passage.is_tool and passage.shares_a_sitting(turn[0].passage):
            said = claim_of(passage.text).terms
            asked = max(reversed(turn), key=lambda one: (one.form == "question", len(one.claim.terms & said)))
            opening = [] if passage.part or own[0].form == "question" else own[:1]
            for statement in (*opening, *(one for one in own if one.accepted)):
                statement.need(asked, "subject")


def _ask_once(statements: Sequence[Candidate]) -> None:
    """Whatever needs a machine's question gets it from the answer that has the question written into it."""
    holder = {one.question: one for one in statements if one.question and one.question.passage.is_machine}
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
