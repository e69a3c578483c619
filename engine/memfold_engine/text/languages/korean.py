"""Korean."""

import re

from memfold_engine.text.language import Cue, Language, word_set
from memfold_engine.text.words import normalise

LANGUAGE = Language(
    code="ko",
    first_person=word_set(
        normalise("나는 난 내 내가 나를 나도 나의 저는 제가 저를 저도 저의 우리 우리는 우리가 저희 저희는")
    ),
    second_person=word_set(normalise("너 너는 넌 네가 니가 너의 당신 당신은 당신의")),
    third_person=word_set(normalise("그는 그가 그의 그녀 그녀는 그녀가 그들 그들은 걔 걔는")),
    demonstratives=word_set(normalise("이거 이건 이것 이것은 이게 그거 그건 그것 그것은 그게 저거")),
    vague_words=word_set("정말 진짜 너무 그냥 조금 시간 생각 정도 경우 질문"),
    negations=word_set(normalise("않 없 못 아니 아니요 아니야 아니에요")),
    small_talk=word_set(
        normalise(
            "안녕 안녕하세요 고마워 고마워요 감사합니다 고맙습니다 좋아요 알겠어 알겠어요 알겠습니다 대박 미안 "
            "죄송합니다"
        )
    ),
    yes_words=word_set(normalise("네 응 맞아 맞아요 그래 그래요")),
    negation=Cue(r"않|없|못|\b안\b|아니|아닙|지 ?마"),
    change=Cue(
        "이제|더 ?이상|지금은|대신|말고|그만|끊었|이사[했를해 ]|옮겼|옮겨|바[꿨꾸뀌꿔]|변경|취소|해지|중단|퇴사|"
        "이직|팔았|끝났|헤어졌|이혼|돌아가셨|죽었|미뤄|연기[됐되]|아니라|잘못 말|정정|농담|장난|사실은|잊어"
    ),
    relative_time=Cue(
        "어제|그저께|오늘|내일|모레|어젯밤|(?:지난|다음|이번) ?(?:주|달|해)|작년|내년|올해|주말|"
        "[월화수목금토일]요일|(?:일|주|달|개월|년) 전|최근"
    ),
    forget=Cue("잊어|지워|삭제해|기억하지 마"),
    vital=Cue("알레르기|알러지|불내증|진단|당뇨|뇌전증|천식|임신|복용|처방|비건|채식"),
    lasting=Cue(
        "항상|언제나|절대|앞으로|이제부터|반드시|매[일주번년]|보통|좋아[해하합]|싫어|선호|살[아고]|일[해하]|"
        "이름은|결정|기로 했"
    ),
    yes_or_no=re.compile(r"(?:네|예|응|그래요?|맞아요?|물론|아니[요야오]?|아뇨|아직)(?!\w)"),
    open_question=re.compile(r"뭐|무엇|무슨|누[구가]|언제(?!나)|어디|\b왜\b|어떻게|어떤|어느|얼마|몇"),
)
