"""German."""

import re

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

_CALENDAR = Calendar(
    months="januar|jänner februar märz april mai juni juli august september oktober november dezember",
    weekdays="montag dienstag mittwoch donnerstag freitag samstag|sonnabend sonntag",
    units="tag(?:en)? wochen? monat(?:en)? jahr(?:en)?",
    counts="eine[mr] zwei drei vier fünf sechs sieben acht neun zehn",
    forms=(
        r"(?:<day>\.?|im|anfang|mitte|ende) <month>(?: <year>)?",
        r"<day>\.<month>\.<year>",
        "im jahr <year>",
        "(?:am|letzten|vergangenen) <weekday>",
        "vor <count> <unit>",
    ),
    phrases={
        "heute": ("day", 0),
        "gestern": ("day", -1),
        "vorgestern": ("day", -2),
        "dieser? woche": ("week", 0),
        "(?:letzte|vergangene|vorige)[nr]? woche": ("week", -1),
        "(?:letzte|vergangene)[ns] wochenende": ("weekend", -1),
        "diese[mn] monat": ("month", 0),
        "(?:letzte|vergangene|vorige)[mn] monat": ("month", -1),
        "diese[ms] jahr": ("year", 0),
        "(?:letzte|vergangene|vorige)[ns] jahr": ("year", -1),
    },
    present="jetzt|derzeit|zurzeit|aktuell(?:e[mnrs]?)?|momentan|inzwischen",
)

LANGUAGE = Language(
    code="de",
    first_person=word_set(
        normalise("ich mich mir mein meine meinen meinem meiner meines wir uns unser unsere unseren unserem unserer")
    ),
    second_person=word_set(normalise("du dich dir dein deine deinen deinem deiner euch euer eure")),
    third_person=word_set(normalise("sie ihn ihm ihr ihre ihren ihrem ihrer ihnen seine seinen seinem seiner")),
    demonstratives=word_set(normalise("das diese dieser dieses diesen diesem")),
    vague_words=word_set(
        "sache sachen ding dinge bisschen tag tage woche wochen monat jahr jahre uhr zeit frage idee dank"
    ),
    before_nouns=word_set("der die das den dem des ein eine einen einem einer mein meine meinen meinem meiner"),
    negations=word_set(
        normalise("nicht nie kein keine keinen keinem keiner keines ohne niemals nichts niemand weder nein")
    ),
    small_talk=word_set(
        normalise(
            "hallo tschüss danke dankeschön vielen bitte gern gerne prima klasse super schön perfekt klar genau ach "
            "naja achso entschuldigung okay haha"
        )
    ),
    yes_words=word_set(normalise("ja jawohl genau klar")),
    change=any_of(
        r"(?:nicht|nie|kein\w*(?: \w+)?) mehr|jetzt|inzwischen|mittlerweile|stattdessen|statt|doch nicht",
        "(?:um|aus|weg)gezogen|aufgehört|aufgegeben|gekündigt|abgesagt|abgesetzt|abgebrochen|storniert|beendet",
        "verkauft|ersetzt|gewechselt|geändert|umgestellt|umgestiegen|verschoben|verlegt|(?:ge|ver)storben",
        "getrennt|geschieden|schluss gemacht|fällt aus|ich meinte|meinte ich|korrektur|vertan",
        "(?:nur|war) (?:ein )?(?:spaß|scherz|witz)|vergiss",
    ),
    relative_time=any_of(
        "(?:vor)?gestern|heute|(?:über)?morgen|neulich|kürzlich",
        r"vor \w+ (?:tagen|wochen?|monat(?:en)?|jahr(?:en)?)",
        "(?:letzte|nächste|diese)[nmrs]? (?:woche|wochenende|monat|jahr)|montag|dienstag|mittwoch|donnerstag",
        "freitag|samstag|sonntag",
    ),
    forget=any_of("vergiss(?! nicht)|vergessen sie(?! nicht)|lösche?|nicht speichern"),
    vital=Cue("allerg|unverträglich|schwanger|zöliakie|medikament|verschrieben|vegetari"),
    lasting=any_of(
        r"immer|nie|niemals|stets|ab (?:jetzt|sofort)|von nun an|künftig|in zukunft|bevorzug\w+|lieber|am liebsten",
        r"lieblings\w+|hasse|liebe|mag|meistens|normalerweise|jede[nrs]?|wohne|arbeite|heiße|heißt|entschieden",
    ),
    yes_or_no=re.compile(r"(?:ja|jawohl|nein|nee|genau|klar|natürlich|niemals|noch nicht)\b", re.I),
    open_question=re.compile(
        r"\b(?:wer|wen|wem|wann|wo|woher|wohin|warum|wieso|wie|welche[nmrs]?|was (?:ist|sind|hast|haben|für|machst|"
        r"möchte\w*|willst|soll\w*))\b",
        re.I,
    ),
    calendar=_CALENDAR,
)
