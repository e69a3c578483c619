"""Swedish."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="sv",
    first_person=word_set(normalise("jag mig mitt mina oss vårt våra")),
    second_person=word_set(normalise("du ditt dina")),
    third_person=word_set(normalise("honom henne hans hennes deras")),
    demonstratives=word_set(normalise("det detta denna dessa")),
    negations=word_set(normalise("inte aldrig ingen inget inga ingenting nej")),
    small_talk=word_set(normalise("hej hejdå tja toppen jättebra okej tackar varsågod")),
    yes_words=word_set(normalise("ja japp javisst")),
    change=any_of(
        r"inte (?:\w+ ){0,3}längre|nu|numera|i ?stället|flyttat|flyttade|slutat|slutade|bytt|bytte|ändrat",
        "inställ[dt]|avbokat|sålt|sålde|gjort slut|gick bort|menade|skojar|skojade",
    ),
    relative_time=any_of(
        r"i ?går|i ?dag|i ?morgon|i ?kväll|(?:förra|nästa) (?:vecka|månad|år)\w*",
        "(?:mån|tis|ons|tors|fre|lör|sön)dags?",
    ),
    vital=Cue("allerg|gravid|astma|celiaki"),
    lasting=any_of(
        r"alltid|aldrig|från och med nu|föredrar|helst|favorit(?!e)\w*|gillar|älskar|hatar|brukar|jag bor|jobbar"
    ),
    yes_or_no=re.compile(r"(?:ja|japp|javisst|nej|aldrig)\b", re.I),
    open_question=re.compile(r"\b(?:vad|vem|när|varför|hur|vilk(?:en|et|a)|var (?:bor|är))\b", re.I),
)
