"""Russian."""

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="ru",
    negations=word_set(normalise("не нет никогда без")),
    change=any_of("теперь|больше не"),
    vital=Cue("аллерг"),
)
