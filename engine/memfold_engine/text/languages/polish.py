"""Polish."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="pl",
    first_person=word_set(normalise("mnie mną mój moja moje mojego mojej moją nasz nasza nasze jestem")),
    second_person=word_set(normalise("ty ciebie cię tobie twój twoja twoje")),
    third_person=word_set(normalise("ona oni jego jej")),
    demonstratives=word_set(normalise("tego tamten tamta")),
    negations=word_set(normalise("nie nigdy bez nic nikt żaden")),
    small_talk=word_set(normalise("cześć dzięki dziękuję proszę świetnie dobrze fajnie")),
    yes_words=word_set(normalise("tak jasne")),
    change=any_of(
        r"już nie|teraz|zamiast|przeprowadzi\w+|przesta[łl]\w*|rzuci[łl]\w*|zmieni[łl]\w*|odwoła\w+|anulowa\w+",
        r"sprzeda[łl]\w*|zmarła?|rozsta[łl]\w+|na myśli|żartuję|żartowała?e?m",
    ),
    relative_time=any_of(
        r"wczoraj|dzisiaj|dziś|jutro|temu|(?:zeszł|przyszł)ym \w+|poniedziałek|wtorek|środ[aę]|czwartek|piątek",
        "sobot[aę]|niedziel[aę]",
    ),
    vital=Cue("alergi|uczulon|cukrzyc|w ciąży|astm[aę]"),
    lasting=any_of(r"zawsze|nigdy|od teraz|wolę|ulubion\w+|lubię|nienawidzę|zwykle|mieszkam|pracuję"),
    yes_or_no=re.compile(r"(?:tak|nie|jasne|oczywiście)\b", re.I),
    open_question=re.compile(r"\b(?:kto|kiedy|gdzie|dlaczego|jak|jak(?:i|a|ie)|ile|któr[yae])\b", re.I),
)
