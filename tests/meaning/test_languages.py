import pytest

from memfold_engine.compression.extracts import extracts
from memfold_engine.compression.material import Material, statements_of
from memfold_engine.compression.topics import Topics
from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.languages import any_language, known_languages
from memfold_engine.values import Passage, passage_key
from tests.meaning.histories import START

CZECH = "Včera jsem jela se svou sestrou do Brna, prohlédly jsme si hrad a potom jsme obědvaly blízko řeky."
GERMAN = "Wir wohnen seit dem Frühling in Leipzig, weil meine Frau dort eine Stelle gefunden hat."


def turn(text, seq=1, speaker="Ana"):
    return Passage(passage_key(seq), str(seq), text, START, speaker, previous=seq - 1 or None)


def reasons(text):
    return {name for candidate in Material([turn(text)]).candidates(Topics(), 500, len) for name in candidate.reasons}


def test_a_text_gets_the_value_from_its_own_languages_file():
    assert language_of(GERMAN) is known_languages()["de"]
    assert language_of("We have lived in Leeds since the spring.") is known_languages()["en"]


def test_a_language_without_a_file_is_neither_reworded_nor_read_as_english():
    assert language_of(CZECH).code == "cs"
    assert [candidate.text for candidate in extracts(turn(CZECH), [], known_model=False)] == [CZECH]
    assert "about the speaker" not in reasons(CZECH)


@pytest.mark.parametrize(("question", "answer"), [("Kommst du morgen?", "Ja."), ("你对什么过敏？", "花生。")])
def test_an_answer_too_short_to_tell_its_language_keeps_its_question(question, answer):
    [found] = statements_of([turn(answer, 2)], {1: turn(question, 1, "Ben")}, known_model=False)
    assert found.text == f"“{question}” — {answer}"


@pytest.mark.parametrize("text", ["Sou alérgica.", "花生过敏。", "Coeliac.", f"{CZECH[:-1]} mimo alergii."])
def test_a_vital_fact_is_known_whatever_language_is_guessed(text):
    assert "vital" in reasons(text)


@pytest.mark.parametrize("text", ["Nie.", "Pas moi.", "不吃。", "Нет.", "Not yet."])
def test_a_negation_is_known_in_a_text_of_a_word_or_two(text):
    assert claim_of(text).negated


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("The doctor put me on statins.", "The doctor took me off statins."),
        ("Der Termin ist am Montag.", "Der Termin wurde leider abgesagt."),
        ("Je bois du café le matin.", "Je ne bois plus de café."),
        ("Mi gato se llama Tito.", "Tito murió en marzo."),
        ("Я работаю в банке.", "Я уволилась из банка."),
        ("会议在周一。", "说错了，是周二。"),
        ("猫を飼っています。", "さっきのは冗談です。"),
        ("회의는 월요일이에요.", "회의가 취소됐어요."),
    ],
)
def test_a_change_is_told_from_the_fact_that_it_changes_without_knowing_the_language(before, after):
    assert [any_language().change.search(text) for text in (before, after)] == [False, True]


def test_common_english_words_are_not_taken_for_another_languages_pronouns():
    every = any_language()
    pronouns = every.first_person | every.second_person | every.third_person | every.demonstratives
    assert pronouns.isdisjoint("so an old man and a son dig as the dog dies in a hat".split())
