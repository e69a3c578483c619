"""Dutch."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="nl",
    first_person=word_set(normalise("ik mij mijn m'n wij ons onze")),
    second_person=word_set(normalise("jij jou jouw jullie uw")),
    third_person=word_set(normalise("hij zij ze hem haar hun")),
    demonstratives=word_set(normalise("dit dat deze")),
    before_nouns=word_set("de het een mijn m'n jouw onze haar hun deze"),
    vague_words=word_set("ding dingen beetje dag dagen week weken maand jaar keer tijd vraag idee"),
    negations=word_set(normalise("niet geen nooit niets niks niemand zonder nee")),
    small_talk=word_set(
        normalise("hoi hallo doei bedankt dankjewel alsjeblieft graag prima leuk mooi geweldig oké haha")
    ),
    yes_words=word_set(normalise("ja jawel jazeker klopt")),
    change=any_of(
        r"(?:niet|geen(?: \w+)?) meer|niet langer|nu|inmiddels|tegenwoordig|in plaats (?:daar)?van|toch niet",
        r"verhuisd|gestopt|opgezegd|afgezegd|geannuleerd|ontslag\w*|beëindigd|verkocht|vervangen|veranderd",
        "gewijzigd|overgestapt|verplaatst|verzet|uitgesteld|overleden|gescheiden|uit elkaar|bedoelde?|vergist",
        "grapje|geintje|vergeet",
    ),
    relative_time=any_of(
        "(?:eer)?gisteren|vandaag|vanavond|vanochtend|(?:over)?morgen|geleden|onlangs",
        "(?:vorige?|volgende?|deze|dit) (?:week|weekend|maand|jaar)|maandag|dinsdag|woensdag|donderdag|vrijdag",
        "zaterdag|zondag",
    ),
    forget=any_of("vergeet(?! niet)|verwijder|niet (?:opslaan|onthouden)"),
    vital=Cue("allerg|zwanger|coeliakie|medicijn|medicatie|voorgeschreven|astma|vegetari"),
    lasting=any_of(
        r"altijd|nooit|voortaan|vanaf nu|liever|liefst|voorkeur|favoriete?|lievelings\w+|haat|hekel",
        "houd? (?:niet )?van|meestal|elke|iedere|woon|ik werk|heet|besloten",
    ),
    yes_or_no=re.compile(r"(?:ja|jawel|jazeker|nee|klopt|natuurlijk|nooit|nog niet)\b", re.I),
    open_question=re.compile(r"\b(?:wat|wie|waar|wanneer|waarom|hoe|hoeveel|welke?)\b", re.I),
)
