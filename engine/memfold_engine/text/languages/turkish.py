"""Turkish."""

from memfold_engine.text.language import Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="tr",
    negations=word_set(normalise("değil")),
)
