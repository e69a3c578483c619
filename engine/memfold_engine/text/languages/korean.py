"""Korean."""

from memfold_engine.text.language import Cue, Language

LANGUAGE = Language(
    code="ko",
    negation=Cue("않|없|못"),
    vital=Cue("알레르기"),
)
