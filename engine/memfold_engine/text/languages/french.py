"""French."""

import re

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
    first_person=word_set(
        normalise("je j'ai j'aime j'habite j'étais j'avais j'adore moi mon mes nous notre nos m'a m'appelle")
    ),
    second_person=word_set(normalise("tu toi te tes vous votre vos t'as")),
    third_person=word_set(normalise("il elle ils elles lui eux leur leurs sa ses")),
    demonstratives=word_set(normalise("ce cet cette ces ça cela ceci c'est c'était")),
    before_nouns=word_set("le la les un une des du au aux mon ma mes ton ta son sa ses notre nos votre ce cet cette"),
    vague_words=word_set("chose choses truc peu jour jours semaine mois annee ans fois temps question idee"),
    negations=word_set(normalise("pas jamais aucun aucune sans rien non ni")),
    small_talk=word_set(
        normalise(
            "bonjour bonsoir salut coucou merci revoir génial parfait super d'accord bravo désolé désolée ouais mdr "
            "voilà haha"
        )
    ),
    yes_words=word_set(normalise("oui ouais d'accord")),
    change=any_of(
        r"n(?:e |['’])(?:\w+ ){1,2}plus|maintenant|désormais|finalement|au lieu d[eu]|à la place|déménagé|arrêté",
        "quitté|démissionné|annulée?|résilié|terminée?|vendue?|remplacée?|changé|reportée?|déplacée?|décalée?",
        "décédée?|est morte?|rompu|séparé(?:e?s)?|divorcé|voulais dire|me suis trompée?",
        "je (?:plaisante|rigole|blague)|une blague|en fait|oublie[z]?",
    ),
    relative_time=any_of(
        "hier(?= soir| matin|,| j| on| nous)|avant-hier|aujourd['’]hui|demain|récemment",
        r"ce (?:soir|matin|week-end|mois)|cette (?:semaine|année|nuit)|il y a \w+ (?:jours?|semaines?|mois|ans?)",
        "(?:semaine|mois|année|an) (?:derni[eè]re?|prochaine?)|lundi|mardi|mercredi|jeudi|vendredi|samedi",
        "dimanche",
    ),
    forget=any_of("(?<!n')oubliez?(?! pas)|effacez?|supprimez?|ne (?:retiens|garde) pas"),
    vital=Cue("allerg|intoléran|diabèt|diabét|enceinte|cœliaque|médicament|épilep|asthme|végétarien|végan"),
    lasting=any_of(
        r"toujours|jamais|désormais|dorénavant|à partir de maintenant|préf[èé]r\w+|déteste",
        "j['’](?:aime|adore|habite)|n['’]aime pas|d['’]habitude|chaque|tous les|je travaille|[ms]['’]appelle",
        "décidé",
    ),
    yes_or_no=re.compile(r"(?:oui|ouais|non(?![-\w])|jamais|bien sûr|d['’]accord|pas encore|pas vraiment)\b", re.I),
    open_question=re.compile(
        r"\b(?:quoi|quel(?:le)?s?|quand|où|pourquoi|combien|qui est|qu['’]est-ce|comment (?:est|ça|tu|vous|vas|"
        r"allez|s|t))\b",
        re.I,
    ),
    calendar=_CALENDAR,
)
