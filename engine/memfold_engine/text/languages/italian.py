"""Italian."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="it",
    first_person=word_set(normalise("io mi mio miei mie noi nostro nostra nostri nostre abbiamo siamo voglio")),
    second_person=word_set(normalise("tu ti te tuo tua tuoi tue voi vostro vostra hai")),
    third_person=word_set(normalise("lui lei loro suo sua suoi")),
    demonstratives=word_set(normalise("questo questa questi queste quello quella quelli ciò")),
    before_nouns=word_set(
        "il lo la i gli le un uno una del della dei delle al alla nel nella mio mia miei mie nostro nostra"
    ),
    vague_words=word_set("cosa cose giorno giorni settimana mese anno anni volta volte tempo domanda idea"),
    negations=word_set(normalise("non mai senza niente nulla nessuno nessuna neanche nemmeno")),
    small_talk=word_set(
        normalise(
            "ciao buongiorno buonasera arrivederci grazie prego perfetto ottimo benissimo bene certo scusa ahah bello"
        )
    ),
    yes_words=word_set(normalise("sì certo esatto")),
    change=any_of(
        r"non (?:\w+ ){1,2}più|adesso|ora|ormai|invece|anzi|alla fine|trasferit[oaie]|traslocato|smesso",
        "lasciat[oaie]|licenziat[oa]|cambiato|annullat[oa]|cancellat[oa]|disdetto|vendut[oa]|sostituit[oa]",
        "spostat[oa]|rimandat[oa]|sospeso|è (?:mort|finit)[oa]|separat[ioa]|divorziat[ioa]|volevo dire|intendevo",
        "sbagliat[oa]|scherz(?:o|avo)|in realtà|dimentica",
    ),
    relative_time=any_of(
        "ieri|oggi|domani|dopodomani|stasera|stamattina",
        "(?:giorn[oi]|settiman[ae]|mes[ei]|ann[oi]) (?:fa|scors[oa]|prossim[oa])",
        "(?:scors|prossim)[oa] (?:settimana|mese|anno)|lunedì|martedì|mercoledì|giovedì|venerdì|sabato|domenica",
    ),
    forget=any_of("dimentica(?:lo)?|cancella(?:lo)?|non (?:salvare|memorizzare)"),
    vital=Cue(r"allerg|intolleran|incinta|celiac|farmac[oi]\b|\basma\b|epiless"),
    lasting=any_of(
        r"sempre|mai|d['’]ora in (?:poi|avanti)|preferi\w+|odio|adoro|mi piac\w+|non sopporto|di solito|ogni|abito",
        "vivo a|lavoro (?:a|in|come)|mi chiamo|deciso",
    ),
    yes_or_no=re.compile(r"(?:sì|certo|esatto|va bene|mai|non ancora)\b", re.I),
    open_question=re.compile(
        r"\b(?:cosa|quale|quali|qual|chi è|quando|perché|quant[oaie]|dov['’]è|dove (?:abiti|vivi|sei|si|hai|"
        r"lavori)|come (?:si|ti|stai|va|mai))\b",
        re.I,
    ),
)
