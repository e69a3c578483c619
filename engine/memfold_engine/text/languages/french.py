"""French."""

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="fr",
    negations=word_set(normalise("pas jamais aucun sans rien non")),
    change=any_of("déménagé|arrêté|maintenant"),
    vital=Cue("allerg"),
)
