"""Arabic."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="ar",
    first_person=word_set(normalise("أنا نحن لي لدي عندي لنا إنني")),
    second_person=word_set(normalise("أنت أنتم لك لديك عندك")),
    third_person=word_set(normalise("هو هي هم له لها")),
    demonstratives=word_set(normalise("هذا هذه ذلك تلك")),
    negations=word_set(normalise("لا ليس ليست لست لم لن أبدا بدون")),
    small_talk=word_set(normalise("مرحبا أهلا شكرا عفوا حسنا رائع ممتاز تمام")),
    yes_words=word_set(normalise("نعم أجل")),
    change=any_of("لم [أيتن]عد|الآن|بدلا|انتقلت|توقفت|تركت|ألغيت|غيرت|استقلت|توفيت?|انفصلنا|أقصد|قصدت|أمزح"),
    relative_time=any_of(
        "أمس|البارحة|اليوم|غدا|(?:الأسبوع|الشهر|العام) (?:الماضي|القادم)|الاثنين|الثلاثاء|الأربعاء|الخميس|الجمعة",
        "السبت|الأحد",
    ),
    vital=Cue("حساسية|السكري|الربو|دواء|حامل"),
    lasting=any_of("دائما|أبدا|من الآن|أفضل|المفضلة?|أحب|أكره|عادة|أعيش|أسكن|أعمل"),
    yes_or_no=re.compile(r"(?:نعم|أجل|كلا|طبعا|لا)\b", re.I),
    open_question=re.compile(r"\b(?:ماذا|متى|أين|لماذا|كيف|كم|ما (?:هو|هي))\b", re.I),
)
