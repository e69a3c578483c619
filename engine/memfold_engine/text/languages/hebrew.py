"""Hebrew."""

from memfold_engine.text.language import Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="he",
    negations=word_set(normalise("לא אין")),
)
