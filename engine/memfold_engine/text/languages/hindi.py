"""Hindi."""

import re

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="hi",
    first_person=word_set(normalise("मैं मैंने मुझे मेरा मेरी मेरे हम हमें हमारा हमारी हमारे")),
    second_person=word_set(normalise("तुम तुम्हें तुम्हारा आप आपको आपका आपकी आपके")),
    third_person=word_set(normalise("वह वे उसे उसका उसकी उसके उन्हें")),
    demonstratives=word_set(normalise("यह ये इस इसे")),
    negations=word_set(normalise("नहीं न मत बिना")),
    small_talk=word_set(normalise("नमस्ते धन्यवाद शुक्रिया कृपया अच्छा बढ़िया ठीक वाह")),
    yes_words=word_set(normalise("हाँ हां जी")),
    change=Cue(r"(?<!\S)अब(?!\S)|छोड़ द|बंद कर|बदल|रद्द|बजाय|बेच द|निधन|मेरा मतलब|मज़ाक|मजाक"),
    relative_time=Cue(r"(?<!\S)(?:आज|कल|परसों)(?![^\s,।])|पिछले|अगले|(?:सोम|मंगल|बुध|गुरु|शुक्र|शनि|रवि)वार"),
    vital=Cue("एलर्जी|मधुमेह|डायबिटीज|गर्भवती|अस्थमा|दवा|शाकाहारी"),
    lasting=Cue("हमेशा|कभी नहीं|कभी मत|अब से|पसंद|नफ़रत|नफरत|आमतौर"),
    yes_or_no=re.compile(r"(?:हाँ|हां|जी|नहीं)(?![^\s,।!.])"),
    open_question=re.compile("कौन|कहाँ|कहां|क्यों|कैस|कितन|कब "),
)
