"""A run reads its material before and after the LLM writes, and must not pay for it twice."""

from collections import Counter

from memfold_engine.compression import material
from memfold_engine.compression.extracts import extracts_of
from tests.llm.conftest import DIARY


def test_a_run_with_an_llm_cuts_each_passage_once(diary, monkeypatch):
    cut = Counter()

    def counting(passages, *others):
        cut.update(passage.text for passage in passages)
        return extracts_of(passages, *others)

    monkeypatch.setattr(material, "extracts_of", counting)
    memory = diary()
    memory.compress(100)
    assert any(note.kind == "summary" for note in memory.context().notes)
    assert cut == Counter(DIARY)
