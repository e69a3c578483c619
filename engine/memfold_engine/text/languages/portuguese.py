"""Portuguese."""

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="pt",
    negations=word_set(normalise("não nunca nem sem nada")),
    change=any_of("mudei|já não|deixei|agora"),
    vital=Cue("alerg|alérg"),
)
