"""Turkish."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="tr",
    first_person=word_set(normalise("benim bana beni bende bizim bize bizi")),
    second_person=word_set(normalise("senin sana seni siz sizin")),
    third_person=word_set(normalise("onun ona onu onlar")),
    demonstratives=word_set(normalise("bu şu bunu bunlar")),
    negations=word_set(normalise("değil değilim yok hiç asla hayır")),
    small_talk=word_set(normalise("merhaba selam teşekkürler teşekkür sağol lütfen tamam harika güzel")),
    yes_words=word_set(normalise("evet tamam tabii")),
    change=any_of(
        r"artık|şimdi|yerine|taşındı\w*|bıraktı\w*|değişti\w*|iptal|istifa|sattı\w*|öldü|vefat|ayrıldı\w*",
        r"ertelendi|demek istedi\w+|şaka",
    ),
    relative_time=any_of(
        "dün|bugün|yarın|(?:geçen|gelecek|bu) (?:hafta|ay|yıl)|pazartesi|salı|çarşamba|perşembe|cuma|cumartesi",
        "pazar günü",
    ),
    vital=Cue("alerji|diyabet|hamile|astım|ilaç"),
    lasting=any_of(
        r"her zaman|daima|asla|bundan sonra|tercih\w*|sev(?:iyorum|erim|mem|miyorum)|nefret|genellikle|yaşıyorum",
        "çalışıyorum",
    ),
    yes_or_no=re.compile(r"(?:evet|hayır|tabii|tamam|yok)\b", re.I),
    open_question=re.compile(r"\b(?:nedir|nere\w+|neden|nasıl|hangi|kaç|ne zaman|kimdir)\b", re.I),
)
