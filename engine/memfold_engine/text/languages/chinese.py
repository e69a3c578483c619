"""Chinese."""

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language

_CALENDAR = Calendar(
    months="0?1|一 0?2|二 0?3|三 0?4|四 0?5|五 0?6|六 0?7|七 0?8|八 0?9|九 10|十 11|十一 12|十二",
    weekdays="一 二 三 四 五 六 日|天",
    units="天 [个個]?(?:周|週|星期|礼拜|禮拜) [个個]月 年",
    counts="一 二|两|兩 三 四 五 六 七 八 九 十",
    forms=(
        "(?:<year> ?年 ?)?(?<![个個])<month> ?月(?: ?<day> ?[日号號])?",
        "<year> ?年",
        "(?<![每下])(?:上[个個]?)?(?:周|週|星期|礼拜|禮拜)<weekday>",
        "<count> ?<unit>[以之]?前",
    ),
    phrases={
        "今天|今早|今晚": ("day", 0),
        "昨天|昨晚": ("day", -1),
        "前天": ("day", -2),
        "(?:[这這][个個]?|本)(?:周|週|星期)": ("week", 0),
        "上[个個]?(?:周|週|星期|礼拜|禮拜)": ("week", -1),
        "上[个個]?[周週]末": ("weekend", -1),
        "[这這][个個]月|本月": ("month", 0),
        "上[个個]?月": ("month", -1),
        "今年": ("year", 0),
        "去年": ("year", -1),
    },
    present="现在|現在|目前|如今|当前|當前",
)

LANGUAGE = Language(
    code="zh",
    calendar=_CALENDAR,
    negation=Cue("[不没沒無无未别]"),
    change=Cue("不再|现在|戒了|改成|搬到"),
    vital=Cue("过敏|過敏"),
)
