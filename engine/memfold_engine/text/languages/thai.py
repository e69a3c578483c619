"""Thai."""

from memfold_engine.text.language import Cue, Language

LANGUAGE = Language(
    code="th",
    negation=Cue("ไม่"),
    change=Cue("เลิก"),
    vital=Cue("แพ้"),
)
