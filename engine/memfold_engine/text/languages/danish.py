"""Danish."""

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="da",
    negations=word_set(normalise("ikke")),
    vital=Cue("allerg"),
)
