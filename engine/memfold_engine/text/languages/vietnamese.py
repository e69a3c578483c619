"""Vietnamese."""

from memfold_engine.text.language import Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="vi",
    negations=word_set(normalise("không")),
)
