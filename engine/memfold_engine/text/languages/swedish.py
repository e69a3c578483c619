"""Swedish."""

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="sv",
    negations=word_set(normalise("inte")),
    vital=Cue("allerg"),
)
