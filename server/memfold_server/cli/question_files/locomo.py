"""Reads a record of `locomo10.json`: two people's conversation over many sessions, and the questions about it."""

import re
from collections.abc import Iterator
from typing import Any

from memfold import InvalidInput
from memfold.validation import valid, valid_name
from memfold_engine.evaluation.questions import Case, Question
from memfold_schemas.content import as_list, as_object
from memfold_server.cli.question_files.fields import events_of, inside, objects, require, required_time, text_of

# The file numbers its categories in another order than the paper lists them.
_CATEGORIES = {"1": "multi-hop", "2": "temporal", "3": "open-domain", "4": "single-hop", "5": "adversarial"}
_SESSION = re.compile(r"session_(\d{1,9})")
# One entry of `evidence` may list several turns.
_TURN_ID = re.compile(r"[^\s;,]+")


def read_case(record: dict[str, Any], day_first: bool | None) -> Case:
    require(record, "sample_id", "conversation", "qa")
    user = valid_name("sample_id", record["sample_id"])
    conversation = as_object(record["conversation"], "conversation")
    with inside("conversation"):
        if not (events := events_of(_turns(conversation, day_first), user)):
            raise InvalidInput("has no turns")
    questions = []
    for name, fields in objects(record["qa"], "qa"):
        with inside(name):
            questions.append(_question(fields))
    return Case(user, events, questions)


def _turns(conversation: dict[str, Any], day_first: bool | None) -> Iterator[tuple[str, dict[str, Any]]]:
    sessions = sorted((int(found[1]), key) for key in conversation if (found := _SESSION.fullmatch(key)))
    for _, session in sessions:
        with inside(f"{session}_date_time"):
            time = required_time(conversation.get(f"{session}_date_time"), day_first)
        for name, turn in objects(conversation[session], session):
            with inside(name):
                require(turn, "speaker", "dia_id")
                text = _with_caption(turn)
            if text:
                said = {"id": turn["dia_id"], "speaker": turn["speaker"], "text": text}
                yield name, said | {"time": time, "conversation": session}


def _with_caption(turn: dict[str, Any]) -> str:
    text, caption = text_of(turn, "text"), "blip_caption" in turn and text_of(turn, "blip_caption")
    return f"{text} [Image: {caption}]".lstrip() if caption else text


def _question(fields: dict[str, Any]) -> Question:
    if not (category := _CATEGORIES.get(str(fields.get("category")).removesuffix(".0"))):
        raise InvalidInput("category: must be a number from 1 to 5")
    answer = fields.get("answer")
    if category == "open-domain" and isinstance(answer, str):
        # A reason follows the semicolon, and the authors' scoring leaves it out.
        answer = answer.partition(";")[0]
    evidence = [id for entry in as_list(fields.get("evidence"), "evidence") for id in _TURN_ID.findall(str(entry))]
    # The `adversarial_answer` of an adversarial question is the wrong answer that it invites, so it is not read.
    known = {"answerable": False} if category == "adversarial" else {"answer": answer}
    return valid(Question, {"question": fields.get("question"), "evidence": evidence, "category": category, **known})
