"""German."""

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
    calendar=_CALENDAR,
    negations=word_set(normalise("nicht nie kein keine keinen ohne niemals")),
    change=any_of("umgezogen|nicht mehr|aufgehört|jetzt"),
    vital=Cue("allerg"),
)
