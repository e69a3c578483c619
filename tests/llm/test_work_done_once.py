"""A run reads its material before and after the LLM writes, and must not pay for it twice."""

from collections import Counter

from memfold_engine.compression import material
from memfold_engine.compression.extracts import extracts
from tests.llm.conftest import DIARY


def test_a_run_with_an_llm_cuts_each_passage_once(diary, monkeypatch):
    cut = Counter()

    def counting(passage, *others):
        cut[passage.text] += 1
        return extracts(passage, *others)

    monkeypatch.setattr(material, "extracts", counting)
    memory = diary()
    memory.compress(100)
    assert any(note.kind == "summary" for note in memory.context().notes)
    assert cut == Counter(DIARY)
