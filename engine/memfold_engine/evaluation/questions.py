"""Questions, and which of an answer's key terms a prompt holds."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from memfold_engine.text.claims import claim_of
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import normalise, terms, terms_of_word, words
from memfold_schemas import limits
from memfold_schemas.events import Event, Name, Text, Time, storable

UNKNOWN = "unknown"
"""The right answer to a question that the history does not answer."""


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _any_label(value: Any) -> str | None:
    return None if value in (None, "") else storable(str(value))


Wording = Annotated[Text, BeforeValidator(_number_as_text)]


class Question(BaseModel):
    """Other fields are ignored."""

    question: Annotated[Text, Field(max_length=limits.QUERY_CHARACTERS)]
    answer: Wording
    evidence: list[Name] | None = None
    keywords: list[Wording] | None = None
    category: Annotated[str | None, BeforeValidator(_any_label)] = None
    asked_at: Time | None = None
    answerable: bool = True

    @model_validator(mode="before")
    @classmethod
    def _unanswerable_needs_no_answer(cls, fields: Any) -> Any:
        unanswerable = isinstance(fields, dict) and fields.get("answerable") is False
        return fields | {"answer": UNKNOWN} if unanswerable else fields

    def key_terms(self) -> list[str]:
        """The keywords; else the answer's content words and numbers, less those that the question gives away."""
        if not self.answerable:
            return []
        if self.keywords:
            return list(dict.fromkeys(normalise(keyword).strip() for keyword in self.keywords))
        said, asked = _spellings(self.answer), _spellings(self.question)
        return [word for term, word in said.items() if term not in asked] or list(said.values())


@dataclass
class Case:
    """One user's history, and what they are asked about it."""

    user: str
    events: list[Event]
    questions: list[Question]


class Vocabulary:
    """The terms of a prompt, whatever their case, accents or ending."""

    def __init__(self, text: str) -> None:
        self._held = {*words(text), *terms(text), *claim_of(text).numbers}

    def lacks(self, key_terms: list[str]) -> list[str]:
        return [key for key in key_terms if not self._holds(key)]

    def _holds(self, key: str) -> bool:
        # A keyword may be a stem already, and stemming it again can shorten it further.
        return key in self._held or (bool(parts := _spellings(key)) and self._held.issuperset(parts))


def _spellings(text: str) -> dict[str, str]:
    """Each term, with a way to write it. A number is one term, so that £41,000 earns nothing towards £9,000."""
    found: dict[str, str] = {}
    language = any_language()
    for word in words(text):
        # A prompt that supports a yes need not hold the word.
        if not word.isdecimal() and word not in language.number_words and word not in language.yes_words:
            own = terms_of_word(word)
            found |= {term: word if len(own) == 1 else term for term in own}
    return found | {number: number for number in sorted(claim_of(text).numbers)}
