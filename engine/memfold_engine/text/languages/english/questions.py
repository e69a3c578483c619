"""The forms of English questions and of their short answers."""

import re

YES_OR_NO = re.compile(r"(?:yes|yeah|yep|yup|no|nope|never|sure|not really|not yet)\b", re.I)
OPEN_QUESTION = re.compile(r"\b(?:what|which|who|when|where|why|how)\b", re.I)
YES_OR_NO_QUESTION = re.compile(r"(?:do|does|did|is|are|was|were|have|has|shall|should|will|would|may)\b", re.I)
INVITES_A_VALUE = re.compile(r"\b(?:any\w*|some\w*|or|what|which|who|when|where|why|how)\b", re.I)
POINTS_AT_A_VALUE = re.compile(
    r"(?i:(?:(?:oh|well|um|uh|hmm),? )?(?:it's|it is|it was|that's|that was|that would be) |(?:oh|well|um|uh|hmm), )"
    r"(?:(?:in|on|at|about) )?(?!I\b)[A-Z\d]"
)
