"""Norwegian."""

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="no",
    negations=word_set(normalise("ikke")),
    vital=Cue("allerg"),
)
