"""German."""

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="de",
    negations=word_set(normalise("nicht nie kein keine keinen ohne niemals")),
    change=any_of("umgezogen|nicht mehr|aufgehört|jetzt"),
    vital=Cue("allerg"),
)
