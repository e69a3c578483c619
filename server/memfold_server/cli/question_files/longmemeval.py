"""Reads a record of a LongMemEval file: one question, and the chat sessions that came before it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from memfold import InvalidInput
from memfold.validation import valid, valid_name
from memfold_engine.evaluation.questions import Case, Question
from memfold_schemas.content import as_list
from memfold_server.cli.question_files.fields import events_of, inside, objects, require, required_time, text_of

_HAYSTACK = ("haystack_session_ids", "haystack_dates", "haystack_sessions")
_WEEKDAY = re.compile(r"\([A-Za-z]{3}\)")


def read_case(record: dict[str, Any], day_first: bool | None) -> Case:
    require(record, "question_id", "question", "answer", "question_date", *_HAYSTACK)
    user = valid_name("question_id", record["question_id"])
    turns = list(_turns(record, day_first))
    # The oracle file lists its sessions in no order.
    events = sorted(events_of(((name, fields) for name, fields, _ in turns), user), key=lambda event: event.time)
    if not events:
        raise InvalidInput("haystack_sessions: has no turns")
    answerable = not user.endswith("_abs")
    question = {
        "question": record["question"],
        "answer": record["answer"],
        "answerable": answerable,
        "category": record.get("question_type") if answerable else "abstention",
        "asked_at": _time(record["question_date"], "question_date", day_first),
        "evidence": [fields["id"] for _, fields, has_answer in turns if has_answer] or record.get("answer_session_ids"),
    }
    return Case(user, events, [valid(Question, question)])


def _turns(record: dict[str, Any], day_first: bool | None) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Yield each turn's name for an error message, its event's fields, and whether it is evidence."""
    ids, dates, sessions = (as_list(record[field], field) for field in _HAYSTACK)
    if not len(ids) == len(dates) == len(sessions):
        raise InvalidInput(f"{', '.join(_HAYSTACK)}: must be of one length")
    seen: Counter[str] = Counter()
    for at, session in enumerate(sessions):
        id = valid_name(f"haystack_session_ids[{at}]", ids[at])
        time = _time(dates[at], f"haystack_dates[{at}]", day_first)
        # Some histories hold one session twice, on different dates.
        seen[id] += 1
        conversation = id if seen[id] == 1 else f"{id}#{seen[id]}"
        for number, (name, turn) in enumerate(objects(session, f"haystack_sessions[{at}]"), 1):
            with inside(name):
                text, role = text_of(turn, "content"), text_of(turn, "role")
            if text:
                said = {"id": f"{conversation}_{number}", "role": role, "text": text}
                yield name, said | {"time": time, "conversation": conversation}, turn.get("has_answer") is True


def _time(given: object, field: str, day_first: bool | None) -> object:
    with inside(field):
        return required_time(_WEEKDAY.sub("", given) if isinstance(given, str) else given, day_first)
