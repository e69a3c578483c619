"""Japanese."""

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language

_CALENDAR = Calendar(
    weekdays="月 火 水 木 金 土 日",
    months="0?1|一 0?2|二 0?3|三 0?4|四 0?5|五 0?6|六 0?7|七 0?8|八 0?9|九 10|十 11|十一 12|十二",
    units="日 週間 [かヶカヵ]月 年",
    counts="一 二 三 四 五 六 七 八 九 十",
    forms=("(?:<year>年)?<month>月(?:<day>日)?", "(?<!毎週)(?<!来週の)(?:先週の?)?<weekday>曜日?", "<count><unit>前"),
    phrases={
        "今日|今朝": ("day", 0),
        "昨日|きのう|昨夜|昨晩": ("day", -1),
        "一昨日|おととい": ("day", -2),
        "今週": ("week", 0),
        "先週": ("week", -1),
        "先週末": ("weekend", -1),
        "今月": ("month", 0),
        "先月": ("month", -1),
        "今年": ("year", 0),
        "去年|昨年": ("year", -1),
    },
    present="現在|今[はの、何ど]|最近",
)

LANGUAGE = Language(
    code="ja",
    calendar=_CALENDAR,
    negation=Cue("ない|ません|なかった|[不無未]"),
    change=Cue("やめ|もう|引っ越"),
    vital=Cue("アレルギ"),
)
