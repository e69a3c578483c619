"""Portuguese."""

import re

from memfold_engine.text.language import Cue, Language, any_of, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="pt",
    first_person=word_set(
        normalise("eu meu minha meus minhas mim comigo nosso nossa nossos nossas estou tenho sou vou quero")
    ),
    second_person=word_set(normalise("tu você vocês teu tua teus tuas contigo")),
    third_person=word_set(normalise("ele ela eles elas dele dela deles delas")),
    demonstratives=word_set(normalise("isto isso aquilo este esse essa esses essas aquele aquela")),
    before_nouns=word_set("o a os as um uma do da dos das no na ao meu minha meus minhas seu sua nosso nossa"),
    vague_words=word_set("coisa coisas pouco dia dias semana mes ano anos vez vezes tempo pergunta ideia"),
    negations=word_set(normalise("não nunca nem sem nada ninguém nenhum nenhuma jamais")),
    small_talk=word_set(
        normalise("olá oi tchau adeus obrigado obrigada valeu ótimo perfeito beleza claro desculpa kkk kkkk haha")
    ),
    yes_words=word_set(normalise("claro certo")),
    change=any_of(
        r"já não|não (?:\w+ ){1,2}mais|agora|em vez de|afinal|mud(?:ei|ou|amos|ámos)|deix(?:ei|ou)|parei|parou",
        "larguei|desisti|troquei|trocou|cancel(?:ei|ou|ad[oa])|termin(?:ei|ou|amos)|acabou|vendi|vendeu|demiti",
        r"morreu|faleceu|separ(?:ei|amos)|substitu[ií]\w*|adiad[oa]|remarcad[oa]|quis dizer|queria dizer|me enganei",
        "enganei-me|brincadeira|brincando|na verdade|esque[cç][ea]",
    ),
    relative_time=any_of(
        r"ontem|anteontem|hoje|amanhã|há \w+ (?:dias?|semanas?|mês|meses|anos?)",
        "(?:semana|mês|ano) (?:passad[oa]|que vem)|próxim[oa] (?:semana|mês|ano)",
        "(?:segunda|terça|quarta|quinta|sexta)-feira|na (?:segunda|terça|quarta|quinta|sexta)|sábado|domingo",
    ),
    forget=any_of("(?<!não )esque(?:ce|ça)|apag(?:a|ue)|não guard(?:a|e|es)"),
    vital=Cue(r"alerg|alérg|intolerân|diabét|grávida|celíac|medicament|remédio|receitou|\basma\b"),
    lasting=any_of(
        "sempre|nunca|jamais|a partir de agora|de agora em diante|prefiro|preferid[oa]|favorit[oa]|odeio|detesto",
        "adoro|gosto de|normalmente|costumo|todos os|moro|trabalho (?:em|n[oa]|como)|me chamo|chamo-me|decidi",
    ),
    yes_or_no=re.compile(r"(?:sim(?=[,.!]|$)|não|claro|nunca|ainda não|com certeza)\b", re.I),
    open_question=re.compile(
        r"\b(?:o que|qual|quais|quem|quando|onde|por ?quê|por que|quant[oa]s?|como (?:é|foi|está|você|se))\b", re.I
    ),
)
