import pytest

from memfold import InvalidInput, Totals

ASKED, ANSWERED = "Can you feed my cat?", "Sure, I have a key.\nWhich tin?"
DAY = "2025-04-15"


def texts(events):
    return [event.text for event in events]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize(
    "opening",
    [
        "[2025-04-15 08:0{n}] {who}: ",
        "2025-04-15T08:0{n}:00Z <{who}> ",
        "{who} (15 Apr 2025 8:0{n} AM): ",
        "{who}\xa0(2025-04-15\xa008:0{n}):\xa0",
        "\x1b[32m{who} (2025-04-15 08:0{n}):\x1b[0m ",
        "{who}\t2025-04-15 08:0{n}\t",
        "[{who}] 2025-04-15 08:0{n}\n",
        "{who} — Apr 15, 2025 at 8:0{n} AM\n",
    ],
)
def test_a_dated_transcript_keeps_its_speakers_and_times(read, opening, ending):
    turns = enumerate([("Ada", ASKED), ("Bo Lind", ANSWERED), ("Ada", "The blue one.")])
    named = [(n, who.split()[0] if "<" in opening else who, said) for n, (who, said) in turns]
    events = read("".join(opening.format(n=n, who=who) + said + ending for n, who, said in named))
    assert [(e.speaker, e.role, e.text, f"{e.time:%F %R}") for e in events] == [
        (who, "person", said, f"{DAY} 08:0{n}") for n, who, said in named
    ]


@pytest.mark.parametrize("opening", ["{}: ", "**{}:** ", "**{}**: ", "<{}> ", "{}:\n", "[00:01:05] {}: ", "{}  1:05\n"])
def test_an_undated_transcript_keeps_its_speakers(read, opening):
    turns = [("Ada", ASKED), ("Bo", ANSWERED), ("Ada", "The blue one."), ("Bo", "OK."), ("Ada", "Thanks!")]
    events = read("".join(f"{opening.format(who)}{said}\n" for who, said in turns))
    assert [(e.speaker, e.text) for e in events] == turns
    assert all(e.metadata["clock"].endswith("1:05") if "1:05" in opening else not e.metadata for e in events)


@pytest.mark.parametrize(
    "turns",
    [
        [("Ada", "The roof leaks."), ("Bo", "Tiles cost more."), ("Cy", "Friday works."), ("Ada", "Agreed.")],
        [("SPEAKER_00", "so the roof"), ("SPEAKER_00", "it leaks")],
        [("Ada", "Das Dach ist undicht."), ("Bo", "Seit gestern."), ("Ada", "Leider.")],
    ],
)
def test_a_meeting_needs_no_small_talk_to_keep_its_speakers(read, turns):
    assert [(e.speaker, e.text) for e in read("".join(f"{who}: {said}\n" for who, said in turns))] == turns


def test_a_date_on_its_own_line_dates_the_turns_below_it(read):
    events = read(f"{DAY}\nAda: {ASKED}\nBo: Yes.\n2025-04-16\nAda: Did you?\nBo: I did.\n")
    assert [(e.speaker, e.time.day) for e in events if e.speaker] == [("Ada", 15), ("Bo", 15), ("Ada", 16), ("Bo", 16)]


@pytest.mark.parametrize(
    "labels", [("User: ", "AI: "), ("## Human\n", "## Assistant\n"), ("You said:\n", "ChatGPT said:\n")]
)
def test_a_chat_with_a_model_keeps_its_roles_and_its_answers_whole(read, labels):
    answer = "Two ways.\n\nTrain: 3 hours\n```\nUser: root\n```"
    events = read(f"{labels[0]}How do I get there?\n\n{labels[1]}{answer}\n")
    assert [(e.role, e.text) for e in events] == [("user", "How do I get there?"), ("assistant", answer)]


def test_a_third_person_in_a_chat_with_a_model_keeps_their_words(read):
    events = read("User: Pick a dish.\nBo: I eat no fish.\nAssistant: Risotto.\n")
    assert [(e.role, e.speaker) for e in events] == [("user", None), ("person", "Bo"), ("assistant", None)]


@pytest.mark.parametrize(
    "notes",
    [
        "Shoe size: 41\nBlood group: A\nDentist: Dr Roe",
        "Likes: my garden\nDislikes: noise\nLikes: tea\nDislikes: queues",
        "Car: red\nBike: blue\nCar: sold\nBike: kept\nCar: none",
        "Diet: I eat no pork.\nJob: I teach.",
        "2025-04-15 Pool: 40 lengths\n2025-04-16 Pool: 20 lengths",
        "09:00 swim\n12:30 lunch with Bo",
        "Bo said: bring rope\nHas a dog\nPlays chess",
    ],
)
def test_notes_with_labels_stay_notes(read, notes):
    assert [(e.speaker, e.text) for e in read(notes)] == [(None, line) for line in notes.splitlines()]


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ("1\r\n00:00:01,000 --> 00:00:03,000\r\nsecret\r\n", "subtitles"),
        ("WEBVTT\n\n00:01.000 --> 00:03.000\n<v Ada>secret\n", "subtitles"),
        ("Apr 15 08:00:01 started secret\nApr 15 08:00:09 stopped\n", "no whole date"),
        ("<!DOCTYPE html>\n<p>secret</p>", "HTML"),
        ("From: ada@example.org\nDate: Tue, 15 Apr 2025\n\nsecret", "e-mail"),
        ("| Speaker | Text |\n|---|---|\n| Ada | secret |\n", "table of messages"),
    ],
)
def test_text_whose_speakers_or_times_cannot_be_read_is_refused(read, content, found):
    with pytest.raises(InvalidInput, match=rf"found .*{found}.* The formats are") as refusal:
        read(content)
    assert "secret" not in str(refusal.value)


def test_the_lines_of_a_log_take_their_own_times(read):
    log = ["[2025-04-15 08:00] swam 2 km", "16 Apr 2025 - rested"]
    assert [(e.text, f"{e.time:%d %R}") for e in read("\n".join(log))] == [(log[0], "15 08:00"), (log[1], "16 00:00")]


@pytest.mark.parametrize(
    ("above", "below", "count"),
    [
        ("Our allotment is the third one past the old water tower", "We pay for it each March.", 2),
        ("Bought a second-hand cargo bike for 900 euros in 2023", "Bo services it.", 2),
        ("prefers the window seat on any flight over two hours", "hates early starts", 2),
        ("The choir that I joined last winter rehearses weekly in", "St Anne's hall.", 1),
        ("The choir that I joined last winter rehearses every week", "unless it snows.", 1),
        ("After the long tour through the northern provinces the choir visited", "Ghent for a week.", 1),
    ],
)
def test_two_lines_are_joined_only_where_one_sentence_was_wrapped(read, above, below, count):
    assert len(read(f"{above}\n{below}\n")) == count


def test_a_note_keeps_what_it_depends_on(read):
    totals = Totals()
    events = read(
        "---\ntitle: about me\n---\n# Notes 2025\n## Work\nI teach the cello.\n## Allergies\nShellfish\n"
        "## Outdated\n### Car\nI drive a van.\n## Rules\n- No calls after six.\n    - except from Bo\n"
        f"- Travel\n  - Aisle seat\n## {DAY}\n- Sold the van\n",
        totals=totals,
    )
    headings = {"Notes 2025", "Work", "Allergies", "Outdated", "Car", "Rules", DAY}
    assert [text for text in texts(events) if text not in headings] == [
        "I teach the cello.",
        "Allergies: Shellfish",
        "Outdated: I drive a van.",
        "Rules: No calls after six, except from Bo",
        "Rules: Travel",
        "Rules: Travel: Aisle seat",
        f"{DAY}: Sold the van",
    ]
    assert (f"{events[-1].time:%F}", totals.skipped) == (DAY, {"front matter": 1})


def test_a_date_taken_from_a_note_leaves_its_id_alone(read):
    note = f"{DAY} sold the van"
    assert read(note)[0].id == read([{"text": note}])[0].id
