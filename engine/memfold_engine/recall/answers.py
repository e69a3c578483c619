"""Filling a recall's budget from ranked notes and events, without saying anything twice."""

from collections.abc import Sequence

from memfold_engine.recall.packing import Prompt
from memfold_engine.values import Count, Entry


def pack_recall(query: str, ranked: Sequence[Entry], budget: int, top: int | None, count: Count) -> Prompt:
    prompt = Prompt(budget, count)
    seen: set[object] = set()
    for entry in ranked:
        marks = {(entry.note.speaker, entry.note.text), entry.key}
        if seen.isdisjoint(marks) and prompt.add(entry):
            seen |= marks
        if len(prompt.entries) == top:
            break
    return prompt
