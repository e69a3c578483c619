"""Dutch."""

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="nl",
    negations=word_set(normalise("niet geen nooit")),
    vital=Cue("allerg"),
)
