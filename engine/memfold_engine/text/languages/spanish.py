"""Spanish."""

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

_CALENDAR = Calendar(
    months="enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre",
    weekdays="lunes martes miércoles jueves viernes sábado domingo",
    units="días? semanas? mes(?:es)? años?",
    counts="una? dos tres cuatro cinco seis siete ocho nueve diez",
    forms=(
        "(?:<day> de|en|de|durante) <month>(?: (?:del? )?<year>)?",
        "en <year>",
        "el (?:pasado )?<weekday>",
        "hace <count> <unit>",
    ),
    phrases={
        "hoy|esta mañana": ("day", 0),
        "ayer|anoche": ("day", -1),
        "anteayer|antier|antes de ayer": ("day", -2),
        "esta semana": ("week", 0),
        "semana pasada": ("week", -1),
        "fin de semana pasado": ("weekend", -1),
        "este mes": ("month", 0),
        "mes pasado": ("month", -1),
        "este año": ("year", 0),
        "año pasado": ("year", -1),
    },
    present="ahora|actual(?:mente)?|todavía",
)

LANGUAGE = Language(
    code="es",
    calendar=_CALENDAR,
    negations=word_set(normalise("no nunca nada jamás tampoco")),
    change=any_of("mudé|ya no|dejé|ahora"),
    vital=Cue("alerg|alérg"),
)
