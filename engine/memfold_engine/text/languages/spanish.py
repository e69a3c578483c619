"""Spanish."""

import re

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
    first_person=word_set(
        normalise(
            "yo mi mis conmigo mío mía nosotros nosotras nos nuestro nuestra nuestros nuestras estoy tengo voy quiero"
        )
    ),
    second_person=word_set(normalise("tú tus te ti contigo usted ustedes vosotros vuestro eres estás tienes puedes")),
    third_person=word_set(normalise("él ella ellos ellas su sus")),
    demonstratives=word_set(normalise("esto eso ese esa este esos esas estos aquello")),
    before_nouns=word_set("el la los las un una unos unas del al mi mis tu tus su sus nuestro nuestra este esta"),
    vague_words=word_set("cosa cosas poco dia dias semana semanas mes ano anos vez veces tiempo pregunta idea"),
    negations=word_set(normalise("no nunca nada jamás tampoco nadie ningún ninguno ninguna ni")),
    small_talk=word_set(
        normalise(
            "hola adiós gracias vale genial perfecto estupendo bueno buenas buenos claro jaja jajaja vaya perdón "
            "encantado guay"
        )
    ),
    yes_words=word_set(normalise("sí claro vale")),
    change=any_of(
        "ya no|ahora|ahora mismo|en (?:vez|lugar) de|al final|mud(?:é|ó|amos|ado)|dej(?:é|ó|amos|ado)",
        "cambi(?:é|ó|amos|ado|o de)|cancel(?:é|ó|amos|ad[oa])|anul(?:é|ó|ad[oa])|termin(?:é|ó|amos)",
        "vend(?:í|ió|imos|ido)|renunci(?:é|ó)|despidieron|murió|falleció|rompimos|separamos|divorci(?:é|amos)",
        r"sustitu\w+|reemplaz\w+|aplaz\w+|pospu\w+|retiró|quitó|quise decir|quería decir|me equivoqué|mejor dicho",
        r"(?:es|era) (?:una )?broma|en realidad|olvida\w*",
    ),
    relative_time=any_of(
        r"ayer|anteayer|anoche|hoy|mañana|hace (?:\w+ )(?:días?|semanas?|mes|meses|años?)",
        "(?:semana|mes|año) (?:pasad[oa]|que viene)|próxim[oa] (?:semana|mes|año)",
        "est[ae] (?:semana|mes|año|noche|tarde)|lunes|martes|miércoles|jueves|viernes|sábado|domingo",
    ),
    forget=any_of("(?<!no )olv[ií]d(?:a|e|alo|ate)|b[oó]rra(?:lo)?|no (?:lo )?guardes"),
    vital=Cue(r"alerg|alérg|diabét|embarazad|celíac|celiac|medicaci|medicament|recetó|epilép|asmátic|\basma\b"),
    lasting=any_of(
        r"siempre|nunca|jamás|a partir de ahora|de ahora en adelante|prefier\w+|preferid[oa]|favorit[oa]|odio",
        "me (?:gustan?|encantan?|llamo)|no soporto|normalmente|suelo|cada|todos los|vivo en",
        "trabajo (?:en|como|de)|decid(?:í|imos)",
    ),
    yes_or_no=re.compile(r"(?:sí|si(?=[,.!]|$)|claro|vale|de acuerdo|por supuesto|nunca|todavía no|aún no)\b", re.I),
    open_question=re.compile(r"\b(?:qué|cuál(?:es)?|quién(?:es)?|cuándo|dónde|cómo|cuánt[oa]s?)\b", re.I),
    calendar=_CALENDAR,
)
