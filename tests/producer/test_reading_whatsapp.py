import pytest

from memfold import InvalidInput, Totals

ANDROID = """\
28/05/2023, 18:40 - Messages and calls are end-to-end encrypted. Tap to learn more.
28/05/2023, 18:41 - Mira changed the subject from "Allotment" to "Plot 9: beans"
28/05/2023, 18:42 - Mira: To buy:
twine

30.05.2023, 10:00 - garden centre
28/05/2023, 18:43 - +44 7700 900123: <Medien ausgeschlossen>
28/05/2023, 18:44 - Tom: This message was deleted
02/06/2023, 07:05 - Tom: IMG-20230602-WA0003.jpg (file attached)
First shoots
02/06/2023, 07:06 - \u202a+44 7700 900123\u202c: Ratio 2:1, see plot.org (new site) <This message was edited>
"""
IPHONE = """\
[5/28/23, 6:40:01\u202fPM] Allotment: \u200eNachrichten und Anrufe sind verschlüsselt.
[5/28/23, 6:42:09\u202fPM] Mira: Ask @\u2068Tom\u2069 \u200e<Se editó este mensaje.>
\u200e[5/28/23, 6:43:00\u202fPM] Tom: \u200eBild weggelassen
\u200e[6/2/23, 12:05:00\u202fAM] Tom: First shoots \u200e<attached: 00000012-PHOTO-2023-06-02.jpg>
[6/2/23, 12:06:30\u202fPM] Mira: Lovely
"""


def seen(events):
    return [(f"{event.time:%F %T}", event.role, event.speaker, event.text) for event in events]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_android_chat_keeps_its_speakers_times_and_long_messages(read, ending):
    totals = Totals()
    events = read(ANDROID.replace("\n", ending), totals=totals)
    assert seen(events) == [
        ("2023-05-28 18:42:00", "person", "Mira", "To buy:\ntwine\n\n30.05.2023, 10:00 - garden centre"),
        ("2023-06-02 07:05:00", "person", "Tom", "First shoots"),
        ("2023-06-02 07:06:00", "person", "+44 7700 900123", "Ratio 2:1, see plot.org (new site)"),
    ]
    assert len({event.conversation for event in events}) == 1
    assert (totals.formats, sorted(totals.skipped.values())) == ({"WhatsApp"}, [1, 1, 2])


@pytest.mark.parametrize("ending", ["\r\n", " \n\n"])
def test_an_iphone_chat_loses_only_what_whatsapp_wrote_itself(read, ending):
    totals = Totals()
    assert seen(read(IPHONE.replace("\n", ending), totals=totals)) == [
        ("2023-05-28 18:42:09", "person", "Mira", "Ask @Tom"),
        ("2023-06-02 00:05:00", "person", "Tom", "First shoots"),
        ("2023-06-02 12:06:30", "person", "Mira", "Lovely"),
    ]
    assert totals.skipped.total() == 2


@pytest.mark.parametrize(
    "stamp",
    [
        "28.05.23, 21:07 -",
        "28.05.23 um 21:07 -",
        "28-05-2023 21:07 -",
        "28/05/23 21.07 -",
        "28.5.2023 klo 21.07 -",
        "28. 05. 2023. 21:07 -",
        "28/05/2023 à 21:07 -",
        "28/5/23, 9:07\u00a0p.\u00a0m. -",
        "28/05/2023 9:07 da noite -",
        "5/28/23, 9:07\u202fpm -",
        "2023-05-28 21 h 07 -",
        "2023/5/28 晚上9:07 -",
        "2023. 5. 28. 오후 9:07 -",
        "28.05.2023 ÖS 9:07 -",
        "\u200f٢٨\u200f/٥\u200f/٢٠٢٣، ٩:٠٧ م -",
        "21:07, 28/05/2023 -",
        "[28.05.23, 21:07:00]",
        "[2023-05-28, 9:07:00 PM]",
        "[21:07, 28/05/2023]",
        "28/05/23 21:07:00:",
    ],
)
def test_each_locales_stamp_gives_the_same_time(read, stamp):
    assert seen(read(f"{stamp} Mira: Sown - at last: peas")) == [
        ("2023-05-28 21:07:00", "person", "Mira", "Sown - at last: peas")
    ]


def chat(*dates):
    return "".join(f"{date}, 08:00 - Mira: Watered\n" for date in dates)


@pytest.mark.parametrize(
    ("dates", "day_first", "first"),
    [
        (["03/04/23"] * 3000 + ["13/04/23"], None, "2023-04-03"),
        (["03/04/23", "03/13/23"], True, "2023-03-04"),
        (["03/04/23"], True, "2023-04-03"),
        (["03/04/23"], False, "2023-03-04"),
        (["04/04/23"], None, "2023-04-04"),
        (["23/04/28", "23/05/02"], None, "2023-04-28"),
    ],
    ids=lambda _: "",
)
def test_the_whole_file_settles_the_order_of_a_date_and_then_the_option_does(read, dates, day_first, first):
    assert f"{read(chat(*dates), day_first=day_first)[0].time:%F}" == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (chat("04/04/23", "05/04/23"), "line 2: time: 05/04/23 could be .* --day-first"),
        (chat("13/04/23", "04/14/23"), "line 2: time: 04/14/23 is not a date"),
        (chat("28/05/2566"), "line 1: time: 28/05/2566 is not a date from"),
        ("28/05/23, 9:07 jioni - Mira: Habari", "line 1: .* 24-hour clock"),
        ("28/05/23, 29:07 - Mira: Hello", "line 1: time: is not a time"),
    ],
    ids=lambda _: "",
)
def test_a_time_that_cannot_be_settled_is_refused_with_its_line(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_a_pasted_message_is_neither_a_new_message_nor_the_senders_words(read):
    events = read("28/05/23, 09:00 - Mira: He wrote\n[27/05/23, 20:15:00] Tom: I quit\nCan you believe it")
    assert [(event.speaker, event.time.day) for event in events] == [
        ("Mira", 28),
        ("someone (quoted by Mira)", 28),
        ("Mira", 28),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "28/05/2023, 09:00 - Dug the bed\n29/05/2023, 09:00 - Lunch: soup\n30/05/2023, 09:00 - Rain\n",
        "[2023-05-28 09:00:01] INFO: started\n[2023-05-28 09:00:02] ERROR: stopped\n",
        'user,text\nmira,"He wrote\n28/05/2023, 09:00 - Tom: I quit"\n',
    ],
)
def test_a_diary_a_log_and_a_table_are_not_taken_for_whatsapp(read, content):
    totals = Totals()
    assert read(content, totals=totals)
    assert "WhatsApp" not in totals.formats


def test_a_longer_export_of_a_chat_keeps_the_ids_of_the_shorter(read):
    shorter, longer = read(ANDROID), read(ANDROID + "03/06/2023, 09:00 - Mira: Slugs")
    assert [(e.id, e.conversation) for e in longer[:-1]] == [(e.id, e.conversation) for e in shorter]
