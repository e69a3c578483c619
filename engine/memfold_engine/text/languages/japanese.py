"""Japanese."""

from memfold_engine.text.language import Cue, Language

LANGUAGE = Language(
    code="ja",
    negation=Cue("ない|ません|なかった|[不無未]"),
    change=Cue("やめ|もう|引っ越"),
    vital=Cue("アレルギ"),
)
