import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfold_engine.compression.extracts import extracts, extracts_of
from memfold_engine.compression.folding import fold
from memfold_engine.compression.material import Material, statements_of
from memfold_engine.compression.topics import Topics
from memfold_engine.prompt.rendering import render
from memfold_engine.text.claims import claim_of
from memfold_engine.text.languages import any_language
from memfold_engine.text.sentences import passages
from memfold_engine.text.words import words
from memfold_engine.values import Passage, passage_key, unit
from tests.meaning.histories import START

NEGATIONS = any_language().negations
REMARK = re.compile(r"\((?:outdated|(?:said )?\d+ times|the start of a long \w+)\)")
VOCABULARY = (
    "I I'm we my she it Ben Porto not never don't no if unless and but so really a the 5 50 3.5 two mg took take moved "
    'is was allergic dog Well, Thanks! yes , . . ? ! - : " ( ) 1. \n \n ``` | 花生 不 。'
).split(" ")
CHAT = st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=30).map(" ".join).filter(str.strip)
ANY = st.text(min_size=1, max_size=60).filter(str.strip)


def passage(text, seq=1, speaker="Ana"):
    vector = unit(np.array([1.0, seq % 3, len(text) % 5]))
    return Passage(passage_key(seq), str(seq), text, START, speaker, previous=seq - 1, vector=vector)


def with_what_it_needs(candidate):
    group = [candidate]
    for member in group:
        group += [other for other in member.needs if other not in group]
    return " ".join(member.text for member in sorted(group, key=lambda member: member.order))


@pytest.mark.parametrize(
    ("text", "word", "needs"),
    [
        ("I take warfarin at night.", "warfarin", "I take"),
        ("I'm owed 50 euros.", "owed", "I'm owed"),
        ("My sister is a doctor. I moved to Porto.", "Porto", "I moved"),
        ("Carla is a doctor. I moved to Porto.", "Porto", "I moved"),
        ("I take vitamin A daily.", "vitamin", "vitamin A"),
        ("I take vitamin a daily.", "vitamin", "vitamin a"),
        ("My blood group is O-", "blood", "O-"),
        ("I'm pretty sure it was Tuesday.", "sure", "pretty sure"),
        ("Speaking of my sister, she moved to Oslo.", "Oslo", "sister"),
        ("Whenever I eat nuts, my throat swells and I can't breathe well.", "breathe", "nuts"),
        ("Ben denies that he took the car and he crashed it later.", "crashed", "denies"),
        ("I will move to Graz. But only if I get the job.", "Graz", "only if"),
        ("If I get the job I will move. Then I will sell the flat.", "flat", "If I get"),
        ("I won the lottery. Haha, just kidding.", "lottery", "kidding"),
        ("The doctor says that I am not\nallergic to shellfish.", "shellfish", "not allergic"),
        ("I must never take:\n- aspirin\n- ibuprofen", "ibuprofen", "never take"),
        ("Ben wrote:\nI moved to Porto in May.", "Porto", "Ben wrote: I moved"),
        ('Ben said "I quit. I sold the shop. I am done." and left.', "shop", "Ben said"),
        ("My ranking\n1. Porto\n2. Lisbon", "Lisbon", "2. Lisbon"),
        ("I counted the chairs. 12. That is too few.", "12", "12"),
        ("Hello.py is the file that fails.", "file", "Hello.py"),
        ("Right, then left at the church.", "left", "Right"),
        ("I have been learning it for a while. Voy a Madrid.", "Madrid", "Voy a Madrid"),
        ("Il a un chat.", "chat", "Il a un chat"),
    ],
)
def test_an_extract_never_stands_without_what_its_meaning_needs(text, word, needs):
    holding = [with_what_it_needs(c) for c in statements_of([passage(text)], {}, known_model=False) if word in c.text]
    assert holding
    assert all(needs in extract for extract in holding), holding


@given(CHAT | ANY)
@settings(max_examples=300)
def test_extracts_add_no_word_and_lose_no_number_or_negation(text):
    found = extracts(passage(text), [], known_model=False)
    written = " ".join(candidate.text for candidate in found)
    assert set(words(written)) <= set(words(text))
    for candidate in found:
        assert claim_of(candidate.text).numbers >= candidate.claim.numbers
    assert [word for word in words(written) if word in NEGATIONS] == [w for w in words(text) if w in NEGATIONS]


def test_passages_that_are_read_together_are_read_as_each_is_alone():
    texts = ["Hi!", "Never book me a window seat. Is it far?", "Sorry, I meant the 9th", "I keep bees. " * 3] * 60
    together = extracts_of({passage(text, seq): [] for seq, text in enumerate(texts)}, known_model=False)
    assert sum(map(len, together.values())) == 360
    for turn, found in together.items():
        alone = extracts(turn, [], known_model=False)
        assert [one.text for one in found] == [one.text for one in alone]
        assert np.allclose([one.signals for one in found], [one.signals for one in alone], atol=1e-6)


@given(st.lists(CHAT | ANY, max_size=12), st.integers(0, 400))
@settings(max_examples=100)
def test_a_version_keeps_to_its_budget_and_cites_real_events(texts, budget):
    said = [passage(text, seq, ("Ana", "Ben", None)[seq % 3]) for seq, text in enumerate(texts, 1)]
    material = Material(said, {p.seq: p for p in said}, recent=[p.seq for p in said[:-4:-1]])
    folded = fold(material, Topics(), budget, len)
    assert len(render(folded.entries)) == folded.tokens <= budget
    for entry in folded.entries:
        sources = " ".join(texts[int(source) - 1] for source in entry.note.sources)
        assert set(words(REMARK.sub("", entry.note.text))) <= set(words(sources))


@given(CHAT | ANY, st.integers(1, 300))
def test_passages_are_short_and_join_back_to_the_text(text, times):
    pieces = passages(text * times)
    assert "".join(pieces) == text * times
    assert all(0 < len(piece) <= 800 for piece in pieces)
