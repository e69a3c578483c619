"""Spanish."""

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="es",
    negations=word_set(normalise("no nunca nada jamás tampoco")),
    change=any_of("mudé|ya no|dejé|ahora"),
    vital=Cue("alerg|alérg"),
)
