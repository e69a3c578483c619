"""Chinese."""

import re

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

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
    first_person=word_set(normalise("我 咱 俺")),
    second_person=word_set(normalise("你 您 妳")),
    third_person=word_set(normalise("他 她 它")),
    demonstratives=word_set(normalise("这 這 那 此")),
    vague_words=word_set(
        "已 的 了 很 也 都 就 是 这 那 我 你 您 他 她 吗 吧 呢 请 刚 不 "
        "没 晚上 早上 上午 下午 中午 时间 时候 事情 东西 问题 情况 感觉 觉得 看看 试试 聊聊 "
        "有点 有空 一下 一起 一些 随时 任何 需要 准备 可以 方便 完成 谢谢 收到 详情 核心 尊敬 疑问 大概 上次"
    ),
    negations=word_set(normalise("不 没 沒 無 无 未 别 別")),
    small_talk=word_set(normalise("嗯 哦 噢 哈 嘿 嗨 哇 呵 谢 謝 啦 呀")),
    yes_words=word_set(normalise("嗯 对 對")),
    no_words=word_set(normalise("不 没 沒")),
    negation=Cue("[不没沒無无未]|(?<![特分区告类级性个识差])别"),
    change=Cue(
        "不再|再也不|[现現]在|已[经經]不|不[^，。,]{1,6}了|戒[了掉]|改[成为為到用了在]|[换換][成了到]|"
        "搬[到家去了]|取消|[辞辭][职職了]|[离離][职職婚]|分手|去世|[过過]世|死了|停[了用药藥止掉]|[卖賣][了掉]|"
        "退[了掉出]|[结結]束|放[弃棄]|推[迟遲]|延期|跳槽|[转轉]到|代替|而是|[说說記记搞弄][错錯]|我是[说說]|"
        "我的意思是|更正|不[对對]|[开開]玩笑|逗你|其[实實]|算了|忘[掉了]"
    ),
    relative_time=Cue(
        "[今昨明前后後][天晚]|[今去明前]年|今早|[上下这這本][个個]?(?:周|週|星期|月|礼拜)|"
        "(?:周|週|星期|礼拜|禮拜)[一二三四五六日天末]|[天周週月年]前|最近|[刚剛]才"
    ),
    forget=Cue("(?<![别不要])忘[掉了记]|删[掉除]|[别不]要?(?:记|保存|存)"),
    vital=Cue(
        "过敏|過敏|不耐受|[确確][诊診]|[诊診][断斷]|糖尿病|癫痫|癲癇|哮喘|[怀懷]孕|[吃服用][药藥]|[处處]方|"
        "高血[压壓]|素食|吃素|忌口"
    ),
    lasting=Cue(
        "[总總]是|一直|永[远遠]|[从從][来來]?不|[绝絕]不|千万|千萬|以[后後]|今[后後]|[从從][现現]在|一律|"
        "每[天次周週年]|通常|[习習][惯慣]|喜[欢歡]|偏好|最[爱愛]|[讨討][厌厭]|住在|工作|名?叫|[决決]定|[记記]住"
    ),
    yes_or_no=re.compile(
        r"(?:是的?|[对對]的?|好的?|嗯+|可以|行|[当當]然|不是?|不[对對用行要]|[还還]?[没沒]有?)[啊呀吧]?(?!\w)"
    ),
    open_question=re.compile("什[么麼]|[谁誰哪啥]|怎[么麼样樣]|多[少久大]|[几幾][点點个個岁歲号號月]|如何|[为為]何"),
    calendar=_CALENDAR,
)
