"""Reading a reply. One that is not exactly what was asked for is refused whole."""

import re
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field, ValidationError

_END_OF_REASONING = re.compile(r"</(?:think|thinking|reasoning)>\s*(?=\{)")


class Refused(Exception):
    """A reply or a note that will not be used. Its one argument is the reason, which becomes a metric's label."""

    @property
    def reason(self) -> str:
        return str(self.args[0])


class Fact(NamedTuple):
    sources: list[int]
    text: str
    importance: float
    replaces: list[int]


class _Outdated(BaseModel):
    line: int
    by: int


class _Digest(BaseModel):
    lines: list[int] = Field(default_factory=list)
    text: str = ""


class Reply(BaseModel):
    notes: dict[int, list[str]]
    important: list[int] = Field(default_factory=list)
    outdated: list[_Outdated] = Field(default_factory=list)
    digest: _Digest = Field(default_factory=_Digest)
    topic: str = ""

    def facts(self) -> list[Fact]:
        """The facts of the reply without duplicates, with the digest last."""
        first_line = {text: line for line, texts in reversed(self.notes.items()) for text in reversed(texts)}
        found = [
            Fact([line], text, 1 if line in self.important else 0.5, [o.line for o in self.outdated if o.by == line])
            for text, line in reversed(first_line.items())
        ]
        return [fact for fact in (*found, Fact(self.digest.lines, self.digest.text, 0.5, [])) if fact.text.strip()]


class Verdicts(BaseModel):
    supported: list[bool]


Shape = TypeVar("Shape", Reply, Verdicts)


def parse(text: str, cut_off: bool, shape: type[Shape]) -> Shape:
    text = text.strip()
    if cut_off:
        raise Refused("cut_off")
    if not text:
        raise Refused("empty")
    # Only reasoning that stands before the JSON is skipped, so a tag that a fact quotes is left alone.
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
    texts = [text for own in reply.notes.values() for text in own]
    if len(set(texts)) * 3 <= len(texts) > 3:
        raise Refused("repetition")
    return reply
