import io
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memfold import Event, InvalidInput, Totals
from memfold.files.writing import write_csv, write_json_lines

CLEAN = 'user,time,text,importance\nana,2025-03-14T09:30:00Z,"Two, short\nlines",0.5\n'


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        'sep=;\nUser;Time;Text;Importance\nana;14.03.2025 09:30;"Two, short\nlines";0,5\n',
        'My chats,,,\n\n User ID ,Timestamp,TEXT,importance,\n,,,\nana ,3/14/2025 9:30 AM,"Two, short\nlines",50%,\n\n',
        'user\tdate\ttime\tmessage\timportance\nana\t14 Mar 2025\t09:30\t"Two, short\nlines"\t.5\n',
        CLEAN.replace("2025-03-14T09:30:00Z", "2025/03/14 10:30 GMT+1"),
        CLEAN.replace("2025-03-14T09:30:00Z", "1741944600"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_events(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("01/02/2025", "more than one date"),
        ("14/03/25", "more than one date"),
        ("March 2025", "lacks a day"),
        ("45730.4", "neither a date nor Unix time"),
        ("2025-03-14 09:30 CST", "zone CST"),
        ("2025-14-03", "not a date"),
        ("soon", "not a date"),
    ],
)
def test_a_doubtful_date_is_refused_with_its_line(read, time, message):
    with pytest.raises(InvalidInput, match=f"line 4: time: .*{message}"):
        read(f"{CLEAN}ana,{time},Hello,\n")


def test_the_caller_can_settle_day_and_month(read):
    table = "time,text\n01/02/2025,a\n2025/01/02,b\n"
    assert [event.time.month for event in read(table, day_first=True)] == [2, 1]
    assert [event.time.month for event in read(table, day_first=False)] == [1, 1]


def test_a_row_that_contradicts_the_callers_order_is_refused(read):
    with pytest.raises(InvalidInput, match=r"line 2: time: .*month first"):
        read("time,text\n14/03/2025,a\n", day_first=False)


@pytest.mark.parametrize(
    ("table", "message"),
    [("user,text\nana,one, two\n", "line 2: has more cells"), ('user,text\nana,"open\n', "line 2"), ("a,b\n", "text")],
)
def test_a_broken_table_is_refused(read, table, message):
    with pytest.raises(InvalidInput, match=message):
        read(table, "chat.csv")


def test_other_columns_are_kept_as_metadata_and_reported(read):
    totals = Totals()
    assert read("user,text,Mood\nana,Hi,glad\n", totals=totals)[0].metadata == {"Mood": "glad"}
    assert "Mood" in str(totals)


names = st.text(alphabet="a1 '\"=-@,;\t\r\né", min_size=1, max_size=6)
events = st.builds(
    Event,
    user=names,
    text=(names | st.text()).filter(str.strip),
    time=st.datetimes(datetime.fromisoformat("1990-01-01"), datetime.fromisoformat("2090-01-01")).map(
        lambda time: time.replace(tzinfo=timezone(timedelta(hours=-3.5)))
    ),
    speaker=st.none() | names,
    conversation=st.none() | names,
    importance=st.none() | st.floats(0, 1),
    pinned=st.booleans(),
    replaces=st.lists(names, max_size=2),
    metadata=st.dictionaries(names, st.none() | names | st.integers(), max_size=2),
)


@pytest.mark.parametrize("write", [write_json_lines, write_csv])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(events, max_size=4))
def test_an_export_reads_back_whole(read, write, exported):
    write(exported, out := io.StringIO())
    assert [e.model_dump(mode="json") for e in read(out.getvalue())] == [e.model_dump(mode="json") for e in exported]


def test_a_replaces_cell_holds_one_id_or_a_json_list(read):
    table = 'id,text,replaces\n1,Red,\n2,Blue,1\n3,Green,"[1, ""2""]"\n4,Pink,"x, y"\n'
    assert [event.replaces for event in read(table)] == [[], ["1"], ["1", "2"], ["x, y"]]


@pytest.mark.parametrize("cell", ["[a]", "[[1]]", "7"])
def test_a_replaces_cell_that_is_broken_or_names_its_own_row_is_refused(read, cell):
    with pytest.raises(InvalidInput, match="replaces"):
        read(f"id,text,replaces\n7,Red,{cell}\n")


def test_a_formula_is_exported_as_text():
    write_csv([Event(user="@ana", text=" =cmd()", time=datetime(2025, 3, 2, tzinfo=UTC))], out := io.StringIO())
    assert out.getvalue().splitlines()[1].startswith('''"'@ana","' =cmd()"''')
