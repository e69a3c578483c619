"""Reading a reply. One that is not exactly what was asked for is refused whole."""

import re
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

_END_OF_REASONING = re.compile(r"</(?:think|thinking|reasoning)>\s*(?=\{)")


class Refused(Exception):
    """A reply or a note that will not be used. Its one argument is the reason, which becomes a metric's label."""

    @property
    def reason(self) -> str:
        return str(self.args[0])


class Written(BaseModel):
    """A new or changed item. Its numbers are those of the request's lines and current items."""

    text: str
    rests_on: list[int] = Field(alias="from")
    rank: int = 3
    wish: bool = False
    replaces: list[int] = Field(default_factory=list)


class Subject(BaseModel):
    who: str
    topic: str = ""
    items: list[int | Written]
    """Most important first. A number stands for a current item that is unchanged."""


class Reply(BaseModel):
    subjects: list[Subject]


Shape = TypeVar("Shape", bound=BaseModel)


def parse(text: str, cut_off: bool, shape: type[Shape]) -> Shape:
    text = text.strip()
    if cut_off:
        raise Refused("cut_off")
    if not text:
        raise Refused("empty")
    # Only reasoning that stands before the JSON is skipped, so a tag that an item quotes is left alone.
    starts = [0, *(tag.end() for tag in _END_OF_REASONING.finditer(text))]
    reason = "not_json"
    for start in starts:
        try:
            return shape.model_validate_json(text[start:])
        except ValidationError as error:
            reason = reason if error.errors()[0]["type"] == "json_invalid" else "wrong_shape"
    raise Refused(reason)


def read_reply(text: str, cut_off: bool) -> Reply:
    reply = parse(text, cut_off, Reply)
    texts = [(own.who, item.text) for own in reply.subjects for item in own.items if isinstance(item, Written)]
    if len(set(texts)) * 3 <= len(texts) > 3:
        raise Refused("repetition")
    return reply
