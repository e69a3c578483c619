"""Each note is checked against its sources."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfold_engine.compression.llm.acceptance import accept
from memfold_engine.compression.llm.blocks import Block, Exchange
from memfold_engine.compression.llm.dates import resolve_dates
from memfold_engine.compression.llm.replies import read_reply
from memfold_engine.values import Passage, passage_key, seq_of
from tests.support.llm import fact, facts

SAID = datetime(2023, 5, 24, tzinfo=UTC)
CHAT = [
    ("Ana", "Big news from me! I moved to Lisbon last week with my sister Marta."),
    ("Ben", "That is wonderful to hear. Where did you grow up, by the way?"),
    ("Ana", "Porto, right by the river."),
    ("Ana", "For the record, I am not allergic to shellfish."),
    ("Ana", "My doctor agreed, so I stopped taking warfarin in March."),
    ("Ana", "If I get the job at the observatory I will sell my motorbike."),
    ("Ben", "The vet was clear that the dose is 5 mg for my terrier."),
    ("Ben", "I have been playing jazz trumpet for twelve years."),
    ("Ben", "我对花生过敏，所以我从来不吃花生酱。"),
    ("Ben", "Did you ever finish the marathon in Berlin?"),
    ("Ana", "Honestly I might take up fencing at some point."),
]


def checked(*written, **rest):
    lines = [Passage(passage_key(n), f"e{n}", text, SAID, speaker) for n, (speaker, text) in enumerate(CHAT, 1)]
    return accept(read_reply(facts(*written, **rest), cut_off=False), Block([Exchange(lines, lines)]))


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        (fact("Ana moved to Madrid with her sister Marta.", 1), "name"),
        (fact("Ana moved to Lisbon with her sister Carla.", 1), "name"),
        (fact("Ana moved to Lisbon in August.", 1), "name"),
        (fact("Ana moved to Lisbon in 2021.", 1), "number"),
        (fact("Ben's terrier's dose is 50 mg.", 7), "number"),
        (fact("Ben has played jazz trumpet for twenty years.", 8), "number"),
        (fact("Ana is allergic to shellfish.", 4), "negation"),
        (fact("Ben does not play jazz trumpet.", 8), "negation"),
        (fact("Ben对花生不过敏。", 9), "negation"),
        (fact("Ana is taking warfarin.", 5), "ending"),
        (fact("Ben stopped playing jazz trumpet.", 8), "ending"),
        (fact("Ana will sell her motorbike.", 6), "condition"),
        (fact("Ana took up fencing.", 11), "condition"),
        (fact("Ana plays jazz trumpet.", 8), "speaker"),
        (fact("Ben moved to Lisbon with Marta.", 1), "speaker"),
        (fact("Ana finished the marathon in Berlin.", 10), "question"),
        (fact("Ben plays jazz saxophone.", 8), "unsupported"),
        (fact("Ana se mudó a Lisboa con su hermana la semana pasada.", 1), "language"),
        (fact("Ben has to avoid peanuts.", 9), "language"),
        (fact("Ana moved to Lisbon.", 99), "unknown_source"),
        (fact("Ana moved to Lisbon.", 0), "unknown_source"),
        (fact("She moved to Lisbon.", 1), "pronoun"),
        (fact("<think>Ana moved to Lisbon.", 1), "markup"),
        (
            fact("Ben has been playing jazz, and has been playing trumpet, for twelve years, all on trumpet.", 8),
            "longer",
        ),
    ],
)
def test_a_note_that_its_sources_do_not_support_is_refused(note, reason):
    accepted = checked(note)
    assert (accepted.summaries, accepted.refused) == ([], {reason: 1})


@pytest.mark.parametrize(
    ("note", "sources"),
    [
        (fact("Ana is not allergic to shellfish.", 4), [4]),
        (fact("Ana stopped taking warfarin in March.", 5), [5]),
        (fact("Ana no longer takes warfarin.", 5), [5]),
        (fact("If Ana gets the observatory job she will sell her motorbike.", 6), [6]),
        (fact("Ben has played jazz trumpet for 12 years.", 8), [8]),
        (fact("Ana grew up in Porto, by the river.", 3), [3]),
        (fact("Ana might take up fencing.", 11), [11]),
        (fact("Ben对花生过敏。", 9), [9]),
        # Cited wrongly.
        (fact("Ben's terrier's dose is 5 mg.", 6), [7]),
        (fact("Ana has a sister, Marta.", 10), [1]),
    ],
)
def test_a_true_note_is_accepted_and_cites_the_lines_that_hold_it(note, sources):
    accepted = checked(note)
    assert not accepted.refused
    assert [seq_of(key) for key in accepted.summaries[0].passages][:1] == sources


def test_a_relative_date_is_read_against_the_day_that_it_was_said():
    (summary,) = checked(fact("Ana moved to Lisbon last week.", 1)).summaries
    assert (summary.text, summary.speaker) == ("Ana moved to Lisbon in the week of 15 May 2023.", None)


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("ran yesterday", "ran on 23 May 2023"),
        ("ill since last month", "ill since April 2023"),
        ("weds next year", "weds in 2024"),
        ("in the last week of term", "in the last week of term"),
        ("the day before yesterday", "the day before yesterday"),
        ("last year's harvest", "last year's harvest"),
        ("swam last Friday", "swam last Friday"),
    ],
)
def test_only_dates_with_one_reading_are_resolved(said, meant):
    assert resolve_dates(said, SAID) == meant


def test_a_lines_second_note_gets_the_name_that_its_pronoun_stands_for():
    accepted = checked(fact("Ben plays jazz trumpet.", 8), fact("He has played for twelve years.", 8))
    assert accepted.summaries[1].text == "Ben has played for twelve years."


def test_a_label_must_be_made_of_the_blocks_own_words():
    assert checked(topic="Jazz Trumpet").label == "jazz trumpet"
    assert checked(topic="admin rights").label is None


@given(st.text(max_size=80).filter(str.strip), st.integers(-2, 14), st.lists(st.integers(-2, 14), max_size=2))
def test_any_note_is_either_accepted_with_real_sources_or_refused(text, line, replaces):
    accepted = checked(fact(text, line, replaces=replaces))
    assert len(accepted.summaries) + accepted.refused.total() == 1
    assert all(1 <= seq_of(key) <= len(CHAT) for summary in accepted.summaries for key in summary.passages)
