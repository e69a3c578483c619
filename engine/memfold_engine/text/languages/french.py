"""French."""

from memfold_engine.text.calendar import Calendar
from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

_CALENDAR = Calendar(
    months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    weekdays="lundi mardi mercredi jeudi vendredi samedi dimanche",
    units="jours? semaines? mois ans?",
    counts="une? deux trois quatre cinq six sept huit neuf dix",
    forms=(
        "(?:<day>(?:er)? |en |mois d[e'] ?|début |fin )<month>(?: <year>)?",
        "en <year>",
        "(?<!le )(?<!chaque )<weekday>(?! prochain)",
        "il y a <count> <unit>",
    ),
    phrases={
        "aujourd'hui|ce matin": ("day", 0),
        "hier": ("day", -1),
        "avant[- ]hier": ("day", -2),
        "cette semaine": ("week", 0),
        "semaine (?:dernière|passée)": ("week", -1),
        "week-?end dernier": ("weekend", -1),
        "ce mois": ("month", 0),
        "mois (?:dernier|passé)": ("month", -1),
        "cette année": ("year", 0),
        "(?:année|an) (?:dernière|dernier|passée?)": ("year", -1),
    },
    present="maintenant|actuel(?:le|lement)?|en ce moment|désormais",
)

LANGUAGE = Language(
    code="fr",
    calendar=_CALENDAR,
    negations=word_set(normalise("pas jamais aucun sans rien non")),
    change=any_of("déménagé|arrêté|maintenant"),
    vital=Cue("allerg"),
)
