from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from memfold_engine.recall import days
from memfold_engine.text.detection import language_of
from tests.meaning.histories import chatter

# A Wednesday.
TODAY = date(2025, 6, 11)
HISTORY = days.Span(date(2025, 1, 1), TODAY)


def meant(query):
    spans = days.spans(days.mentions(query, language_of(query)), TODAY, HISTORY)
    return " ".join(f"{span.first:%m-%d}..{span.last:%m-%d}" for span in spans)


@pytest.mark.parametrize(
    ("expected", "queries"),
    [
        ("06-10..06-10", "Who rang yesterday?|Who came on Tuesday?|我昨天吃了什么|昨日は何を食べた|¿Qué comí ayer?"),
        ("06-10..06-10", "Wen traf ich gestern?|Qui ai-je vu hier ?|周二谁来了|火曜日の予定|Was war am Dienstag?"),
        ("06-09..06-09", "the day before yesterday|Qui est venu avant-hier ?|一昨日の夕食|¿Quién vino el lunes?"),
        ("06-08..06-08", "my run 3 days ago|三天前买的书|3日前の会議|hace tres días|vor drei Tagen|il y a 3 jours"),
        ("06-02..06-08", "last week's bills|上周的账单|先週の会議|la semana pasada|letzte Woche|la semaine dernière"),
        ("05-01..05-31", "What broke last month?|上个月|先月|el mes pasado|im Mai|le mois dernier|in May 2025"),
        ("03-01..03-31", "trips in March|3月份的旅行|三月に|viajes en marzo|Reisen im März|voyages en mars"),
        ("05-04..05-04", "4 May 2025|on May 4th|2025-05-04|2025年5月4日|el 4 de mayo|am 4. Mai|4.5.2025|le 4 mai"),
        ("", "May I see April's notes?|life on Mars|every Tuesday|31 February|in 1999|Wer wohnt denn hier?|三个月"),
    ],
)
def test_words_for_days_are_read_in_each_language(expected, queries):
    assert {query: meant(query) for query in queries.split("|")} == dict.fromkeys(queries.split("|"), expected)


@pytest.fixture(params=[True, False], ids=["indexed", "not indexed"])
def diary(request, memory, monkeypatch):
    """It is 01:00 on 11 June for a user nine hours ahead of UTC, where it is still 10 June."""
    zone = timezone(timedelta(hours=9))
    now = datetime(2025, 6, 11, 1, tzinfo=zone)
    monkeypatch.setattr("memfold_engine.reads.query.now", lambda: now.astimezone(UTC))
    told = [
        (timedelta(hours=20), "Repotted the fern."),
        (timedelta(hours=30), "Sold the old kayak."),
        (timedelta(days=6), "The dentist filled a molar."),
        (timedelta(days=1, hours=5), "Last week a heron landed on our roof."),
        (timedelta(days=80), "The dentist polished my teeth."),
        (timedelta(days=120), "Yesterday I did the ironing."),
        *((timedelta(days=130 + at), text) for at, text in enumerate(chatter(120))),
    ]
    memory.send([{"text": text, "time": now - ago} for ago, text in told])
    if request.param:
        memory.index()
    return memory


def test_a_query_finds_the_days_that_it_names_on_the_users_own_clock(diary):
    assert diary.recall("What did I do yesterday?").notes[0].text == "Repotted the fern."
    assert diary.recall("昨日").notes[0].text == "Repotted the fern."
    assert "polished" in diary.recall("What did the dentist do in March?").notes[0].text
    assert "molar" in diary.recall("What did the dentist do last week?").notes[0].text


def test_what_was_told_of_those_days_later_is_found_too(diary):
    found = " ".join(note.text for note in diary.recall("What happened last week?").notes[:2])
    assert "molar" in found
    assert "heron" in found


def test_a_wrong_day_does_not_hide_a_good_match(diary):
    assert "kayak" in diary.recall("Did I sell the kayak last month?").notes[0].text


def test_named_days_do_not_widen_a_window(diary):
    assert "fern" not in diary.recall("What did I do yesterday?", until="2025-06-01T00:00:00Z").text
