"""Arabic."""

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="ar",
    negations=word_set(normalise("لا ليس لست لم لن")),
    vital=Cue("حساسية"),
)
