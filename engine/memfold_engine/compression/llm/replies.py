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


class Fact(BaseModel):
    sources: list[int] = Field(alias="s")
    text: str = Field(alias="t")
    importance: int = Field(default=2, alias="i")
    replaces: list[int] = Field(default_factory=list, alias="r")


class Reply(BaseModel):
    facts: list[Fact]
    digest: Fact | None = None
    topic: str = ""


class Verdicts(BaseModel):
    supported: list[bool]


Shape = TypeVar("Shape", Reply, Verdicts)


def parse(text: str, cut_off: bool, shape: type[Shape]) -> Shape:
    text = text.strip()
    if cut_off:
        raise Refused("cut_off")
    if not text:
        raise Refused("empty")
    # Reasoning is only ever cut from before the JSON, so a tag that a fact quotes is left alone.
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
    distinct = list({fact.text: fact for fact in reply.facts}.values())
    if len(distinct) * 3 <= len(reply.facts) > 3:
        raise Refused("repetition")
    return reply.model_copy(update={"facts": distinct})
