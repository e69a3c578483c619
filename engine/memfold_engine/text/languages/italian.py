"""Italian."""

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="it",
    negations=word_set(normalise("non mai senza")),
    vital=Cue("allerg"),
)
