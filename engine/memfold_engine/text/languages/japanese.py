"""Japanese."""

import re

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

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
    first_person=word_set(normalise("私 僕 俺")),
    second_person=word_set(normalise("君")),
    third_person=word_set(normalise("彼")),
    small_talk=word_set(normalise("笑")),
    vague_words=word_set("今回 自分 時間 感じ 本当 大丈夫 予定 必要 場合 質問 了解 一緒"),
    negation=Cue("ない|ません|なかった|なくな|[不無未]"),
    change=Cue(
        "やめ|辞め|止め|もう|今は|引っ?越|転職|退職|転勤|解約|中止|キャンセル|延期|変更|[変替換]え[たてま]|"
        "変わ[っり]|なくな[っり]|亡くな|死ん|別れ|離婚|売[っり]|手放|終わ[っり]|代わりに|[でじ][はゃ]なく|"
        "間違[えい]|訂正|冗談|やっぱり|実は|忘れて"
    ),
    relative_time=Cue(
        "[今昨明本]日|今[朝夜晩]|昨[夜晩]|明後日|[先来今][週月]|[去昨来今]年|週末|[月火水木金土日]曜|"
        "(?:日|週間|月|年)前|最近|さっき|きのう|あした"
    ),
    forget=Cue("忘れて|消して|削除して|覚えないで|保存しないで|なかったことに"),
    vital=Cue("アレルギ|不耐症|診断|糖尿病|てんかん|喘息|妊娠|服用|処方|持病|薬を|ビーガン|ヴィーガン|ベジタリアン"),
    lasting=Cue(
        "いつも|常に|必ず|絶対|決して|今後|これから|毎[日朝晩週回年]|普段|好き|好み|嫌い|苦手|お気に入り|住んで|"
        "働いて|勤めて|名前は|決め[たま]|ことにし"
    ),
    yes_or_no=re.compile(r"(?:はい|ええ|うん|ううん|いいえ|いや|そうです|もちろん|まだです|違います)(?!\w)"),
    open_question=re.compile(
        "何(?![かも])|誰(?![かも])|いつ(?![かも])|どこ(?![かも])|なぜ|どう|どの|どれ|どんな|どちら|いくら|いくつ"
    ),
    calendar=_CALENDAR,
)
