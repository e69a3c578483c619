"""Splitting an English sentence where each side is true alone."""

import re

# What follows one of these may be a condition, a report or a wish, and not a fact.
_SCOPE = re.compile(
    r"\b(?:if|unless|whether|suppose|imagine|assuming|provided|as long as|in case|until|once|either|or else|"
    r"said|says|say|told|claims?|claimed|heard|thought|thinks|dreamt|dreamed|wish|hope|maybe|perhaps|doubt|"
    r"not true|but|though|although|however|except|kidding|joking)\b",
    re.I,
)
_SUBJECT = r"(?:I|we|my|our|it|it's|that's|they|he|she|there|this|now|you|I'm|I've)\b"
_JOINT = re.compile(
    rf"(?:; | [-–—]+ |—|(?<=\w)- )(?={_SUBJECT})|,? and (?=(?:I|we|it's|it (?:was|is|has)|they|he|she|now)\b(?! and))|"
    rf", (?:and|so) (?={_SUBJECT})|, (?=(?:it's|it was|I'm|I've)\b)|, (?=which\b)",
    re.I,
)
_DEPENDENT = re.compile(r"^(?:when|whenever|while|since|because|after|before|as|ever since|even|for|with|to)\b", re.I)
_SHORTEST = 3


def clauses(sentence: str) -> list[str]:
    if _SCOPE.search(sentence) or '"' in sentence or "(" in sentence or "“" in sentence:
        return [sentence]
    found, start = [], 0
    for joint in _JOINT.finditer(sentence):
        head, tail = sentence[start : joint.start()], sentence[joint.end() :]
        unfinished = _DEPENDENT.match(head) and "," not in head
        if len(head.split()) > _SHORTEST and len(tail.split()) >= _SHORTEST and not unfinished and _has_subject(head):
            found.append(head)
            start = joint.end()
    return [*found, sentence[start:]]


def _has_subject(head: str) -> bool:
    """Otherwise "my sister and I" or "last week, I'm told" would be cut in two."""
    return (
        re.search(r"\b(?:I|we|it|they|he|she|you|is|are|was|were|has|have|had|that's|there's)\b", head, re.I)
        is not None
    )
