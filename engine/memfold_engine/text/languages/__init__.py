"""The languages that memfold has words for.

To add one, add a module here that defines `LANGUAGE`. A language with several modules is a folder, and defines it in
the folder's `language.py`.
"""

import pkgutil
import re
from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Any

from memfold_engine.text.language import NEVER, Cue, Language, Pattern, WriteDate


@cache
def known_languages() -> dict[str, Language]:
    """By code."""
    names = (f"{found.name}.language" if found.ispkg else found.name for found in pkgutil.iter_modules(__path__))
    languages = (import_module(f"{__name__}.{name}").LANGUAGE for name in names)
    return {language.code: language for language in languages}


@cache
def any_language() -> Language:
    """The words and cues of every language together. It shortens nothing and merges no paraphrases.

    It serves where a text's language is not known, and where a wrong guess would cost too much: a missed negation,
    change or allergy.
    """
    languages = list(known_languages().values())

    def resolve_dates(text: str, said: datetime, write: WriteDate) -> str:
        for language in languages:
            text = language.resolve_dates(text, said, write)
        return text

    merged: dict[str, Any] = {}
    for name in (field.name for field in fields(Language)):
        values = [getattr(language, name) for language in languages]
        match values[0]:
            case frozenset():
                merged[name] = frozenset().union(*values)
            case dict():
                merged[name] = {key: value for own in values for key, value in own.items()}
            case re.Pattern():
                merged[name] = _either(values)
            case Cue():
                merged[name] = _any_cue(values)
    return Language(
        **merged,
        is_certain=lambda sentence: any(language.is_certain(sentence) for language in languages),
        slots=lambda sentence: {slot for language in languages for slot in language.slots(sentence)},
        resolve_dates=resolve_dates,
    )


def _either(patterns: Sequence[Pattern]) -> Pattern:
    scoped = (f"(?{'i' if own.flags & re.I else ''}:{own.pattern})" for own in patterns if own != NEVER)
    return re.compile("|".join(scoped) or NEVER.pattern)


def _any_cue(cues: Sequence[Cue]) -> Cue:
    """All whole phrases share one test for the start of a word, so the search skips the rest of each word."""
    anywhere = dict.fromkeys(cue.anywhere for cue in cues if cue.anywhere)
    return Cue("|".join(anywhere), [phrase for cue in cues for phrase in cue.whole])
