"""Splitting an English sentence into clauses that are each true without the others."""

import re

from memfold_engine.text.languages.english.cues import HAPPENED

# A condition may govern the whole sentence, wherever it stands.
_CONDITION = re.compile(
    r"(?<!wondering )(?<!wonder )(?<!know )(?<!see )(?<!ask )\bif\b|"
    r"\b(?:unless|suppose|imagine|assuming|provided|as long as|in case|either|or else|not true|kidding|joking|"
    r"otherwise|only when|woke up|a lie|I lied)\b|\bI wish\W*$|"
    r"^(?:when|whenever|(?:every|each|any) time|should|had|were)\b(?! I was| we were)",
    re.I,
)
# What follows one of these may be a report, a wish or a quotation, and not a fact.
_SCOPE = re.compile(
    r"\b(?:whether|until|once|said|says|told|claims?|claimed|heard that|thought|thinks|dreamt|dreamed|wish|hope|maybe|"
    r"perhaps|doubt|whenever|den(?:y|ies|ied)|pretend\w*|rumou?r\w*|false|wrote|according|afraid|worried|"
    r"(?:not|\w+n't) (?:think|believe|sure|mean))\b",
    re.I,
)
_SUBJECT = r"(?:I|we|my|our|it|that's|they|he|she|there|this|now|you)\b"
# A request for help takes nothing back, even after "but".
_REQUEST = (
    r"(?:how|what|which|where) (?:do|can|should|would|is|are)\b|(?:can|could|would) you\b|"
    r"I(?:'m| am| was) (?:wondering|curious|(?:not sure|unsure) (?:how|what|where|which)|having trouble|stuck on)\b|"
    r"I(?: need| could use|'d like| would like) (?:some )?(?:help|advice)\b"
)
_JOINT = re.compile(
    rf"(?:; | [-–—]+ |—|(?<=[a-z]{2})- )(?={_SUBJECT})|, (?:and|so) (?:honestly |actually )?(?={_SUBJECT})|"
    r",? and (?=(?:I|we|it's|it (?:was|is|has)|they|he|she|now|(?:was|am) wondering)\b(?! and))|"
    rf", (?:but|and|so) (?={_REQUEST})|"
    r", (?=(?:it's|it was|I'm|I've|I'll|which|(?:do|did|have|can|could|are) you)\b)",
    re.I,
)
_DEPENDENT = re.compile(r"(?:when|whenever|while|since|because|after|before|as|ever|even|for|with|to|although)\b", re.I)
_FINITE = re.compile(r"\b(?:I|we|it|they|he|she|you|is|are|was|were|has|have|had|that's|there's)\b", re.I)
# "I met Ben and I ..." splits; "I think Ben and I ..." does not.
_PAIR = re.compile(r"\b(?:[A-Z]\w+|(?:my|his|her|the) \w+)$")
_OPENS_AS_A_QUESTION = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can|could|should|would|will)\b.*\?$", re.I)
_SHORTEST = 3


def clauses(sentence: str) -> list[str]:
    if _CONDITION.search(sentence) or _OPENS_AS_A_QUESTION.match(sentence):
        return [sentence]
    found, start = [], 0
    for joint in _JOINT.finditer(sentence):
        before = sentence[: joint.start()]
        if _SCOPE.search(before):
            break
        head, tail = before[start:], sentence[joint.end() :]
        paired = joint[0] == " and " and tail.startswith("I ") and _PAIR.search(head)
        if _stands_alone(head) and len(tail.split()) >= _SHORTEST and not (paired or _is_open(before)):
            found.append(head)
            start = joint.end()
    return [*found, sentence[start:]]


def _stands_alone(head: str) -> bool:
    main = head.partition(",")[2] if _DEPENDENT.match(head) else head
    return len(head.split()) > _SHORTEST and bool(_FINITE.search(main) or HAPPENED.search(main))


def _is_open(text: str) -> bool:
    """Whether the text ends inside a quotation or brackets."""
    return bool(text.count('"') % 2) or any(text.count(a) > text.count(b) for a, b in ("()", "[]", "“”"))
