"""Marks the reader's answers by the words that they share with the expected ones."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from memfold_engine.evaluation.questions import UNKNOWN, Case
from memfold_engine.evaluation.report import Marked, Reading, ratio_of
from memfold_engine.text.words import terms_of_word, words

_ARTICLES = ("a", "an", "the")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


def word_f1(given: str, expected: str) -> float:
    ours, theirs = _counted(given), _counted(expected)
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0


def _counted(text: str) -> Counter[str]:
    found = words(_THOUSANDS_COMMA.sub("", text))
    # Words such as "no" and "before" are no search terms, but they can be the whole of an answer.
    kept = [word for word in found if word not in _ARTICLES] or found
    return Counter(term for word in kept for term in terms_of_word(word) or (word,))


def mark(case: Case, from_history: Sequence[str], from_context: Sequence[str]) -> list[Marked]:
    def score(given: str, expected: str | None) -> float:
        return word_f1(given, expected) if expected else float(words(given)[:1] == [UNKNOWN])

    return [
        Marked(
            user=case.user,
            question=question.question,
            category=question.category,
            answer=(expected := question.answer if question.answerable else None),
            from_history=history,
            from_context=context,
            history=score(history, expected),
            context=score(context, expected),
        )
        for question, history, context in zip(case.questions, from_history, from_context, strict=True)
    ]


def reading_of(answers: Sequence[Marked]) -> Reading:
    """Unanswerable questions stay out of the F1, because an empty memory would get them all right."""
    scored = [answer for answer in answers if answer.answer]
    unanswerable = [answer for answer in answers if not answer.answer]
    history, context = [answer.history for answer in scored], [answer.context for answer in scored]
    return Reading(
        questions=len(scored),
        history=mean(history),
        context=mean(context),
        ratio=ratio_of(context, history),
        unanswerable=len(unanswerable),
        declined_history=mean([answer.history for answer in unanswerable]),
        declined_context=mean([answer.context for answer in unanswerable]),
    )


def mean(scores: Sequence[float]) -> float | None:
    return fmean(scores) if scores else None
