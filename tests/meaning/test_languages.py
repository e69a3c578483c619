import pytest

from memfold_engine.compression.extracts import extracts
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.languages import known_languages
from memfold_engine.values import Passage, passage_key
from tests.meaning.histories import START

POLISH = "Wczoraj pojechałam z siostrą do Krakowa i zwiedziłyśmy zamek, a potem zjadłyśmy obiad nad rzeką."
GERMAN = "Wir wohnen seit dem Frühling in Leipzig, weil meine Frau dort eine Stelle gefunden hat."


def turn(text, seq=1, speaker="Ana"):
    return Passage(passage_key(seq), str(seq), text, START, speaker, previous=seq - 1 or None)


def reasons(text):
    return {name for candidate in Material([turn(text)]).candidates(Topics(), 500, len) for name in candidate.reasons}


def test_a_text_gets_the_value_from_its_own_languages_file():
    assert language_of(GERMAN) is known_languages()["de"]
    assert language_of("We have lived in Leeds since the spring.") is known_languages()["en"]


def test_a_language_without_a_file_is_neither_reworded_nor_read_as_english():
    assert language_of(POLISH).code == "pl"
    assert [candidate.text for candidate in extracts(turn(POLISH), None, [])] == [POLISH]
    assert "about the speaker" not in reasons(POLISH)


@pytest.mark.parametrize(("question", "answer"), [("Kommst du morgen?", "Ja."), ("你对什么过敏？", "花生。")])
def test_an_answer_too_short_to_tell_its_language_keeps_its_question(question, answer):
    [found] = extracts(turn(answer, 2), turn(question, 1, "Ben"), [])
    assert found.text == f"“{question}” — {answer}"


@pytest.mark.parametrize("text", ["Sou alérgica.", "花生过敏。", "Coeliac.", f"{POLISH[:-1]} mimo alergii."])
def test_a_vital_fact_is_known_whatever_language_is_guessed(text):
    assert "vital" in reasons(text)


@pytest.mark.parametrize("text", ["Nie.", "Pas moi.", "不吃。", "Нет.", "Not yet."])
def test_a_negation_is_known_in_a_text_of_a_word_or_two(text):
    assert claim_of(text).negated
