"""Chinese."""

from memfold_engine.text.language import Cue, Language

LANGUAGE = Language(
    code="zh",
    negation=Cue("[不没沒無无未别]"),
    change=Cue("不再|现在|戒了|改成|搬到"),
    vital=Cue("过敏|過敏"),
)
