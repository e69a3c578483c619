from datetime import timedelta

import pytest

from tests.meaning.histories import START, chatter, compressed, scattered, stamped

LANGUAGES = [
    ("我对花生过敏。", "花生"),
    ("私は毎朝緑茶を飲みます。", "緑茶"),
    ("ฉันแพ้กุ้งและปู", "กุ้ง"),
    ("أختي تعمل في المستشفى.", "مستشفى"),
    ("저는 부산에서 태어났어요.", "부산"),
    ("Моя собака боится грозы.", "собаку"),
    ("मेरी बहन दिल्ली में रहती है।", "दिल्ली"),
    ("Je vais à la crêperie le mardi.", "creperie"),
    ("Moro em Sao Goncalo.", "São Gonçalo"),
]


@pytest.mark.parametrize("indexed", [True, False])
def test_any_script_is_found_with_or_without_accents(memory, indexed):
    others = ["今天天气很好。", "明日は会議があります。", "วันนี้อากาศดีมาก", "الطقس جميل اليوم.", *chatter(100)]
    memory.send(stamped(scattered([text for text, _ in LANGUAGES], others)))
    if indexed:
        memory.index()
    assert [memory.recall(query, top=1).notes[0].text for _, query in LANGUAGES] == [text for text, _ in LANGUAGES]


@pytest.mark.parametrize(
    ("sentences", "gap"),
    [
        (["我对花生过敏。", "我的妹妹住在上海。", "我们周末经常去公园散步。", "他在银行工作了十年。"], ""),
        (["私は卵アレルギーです。", "妹は京都に住んでいます。", "週末はよく公園を散歩します。"], ""),
        (["ฉันแพ้กุ้ง", "น้องสาวของฉันอยู่ที่เชียงใหม่", "เราไปเดินเล่นที่สวนทุกวันเสาร์"], " "),
        (["عندي حساسية من الفول.", "أختي تسكن في عمان.", "نذهب إلى الحديقة كل يوم سبت."], " "),
        (["Voy a Madrid a ver a mi madre.", "No como carne.", "Mi hermana vive junto a la playa de Cádiz."], " "),
    ],
)
def test_compression_keeps_whole_sentences_of_the_language(memory, sentences, gap):
    text = gap.join(sentences)
    rest = compressed(memory, stamped([text]), memory.engine.tokenizer.count(text) + 3).notes[0].text
    kept = [sentence for sentence in sentences if sentence in rest]
    assert 0 < len(kept) < len(sentences)
    for sentence in kept:
        rest = rest.replace(sentence, "")
    assert not rest.strip(" .")


def test_an_event_of_50000_tokens_is_condensed_and_searched(memory):
    texts = chatter(3900)
    texts.insert(2500, "The boiler's serial number is KX-4471.")
    text = " ".join(texts)
    assert memory.engine.tokenizer.count(text) > 50_000
    assert compressed(memory, stamped([text]), 500).tokens > 400
    memory.index()
    for budget in (40, 1000):
        assert "KX-4471" in memory.recall("boiler serial number", budget=budget).text


@pytest.mark.parametrize(
    ("rows", "query"),
    [
        (["| part | shelf |", "| --- | --- |", *(f"| a gasket{n} | {n * 7} |" for n in range(150))], "gasket93"),
        (["part,shelf,bin", *(f"the gasket{n},{n * 7},a" for n in range(150))], "gasket93"),
        (["```", *(f"def step{n}(a):\n    return a if a else {n * 7}" for n in range(120)), "```"], "step93"),
    ],
    ids=["table", "csv", "code"],
)
def test_code_and_tables_keep_their_lines(memory, rows, query):
    text = "\n".join(rows)
    context = compressed(memory, stamped([text]), 600)
    assert context.notes
    shown = {row for note in context.notes for row in note.text.splitlines()}
    assert shown - set(text.splitlines()) <= {"(the start of a long table)", "(the start of a long listing)"}
    memory.index()
    assert "651" in memory.recall(query).text
    assert query in memory.recall(query, budget=40).text


@pytest.fixture
def filled(memory):
    events = [event | {"conversation": f"c{at % 2}"} for at, event in enumerate(stamped(chatter(100) * 2))]
    compressed(memory, events, 400)
    memory.index()
    return memory


def test_scopes_choose_between_notes_and_events(filled):
    noted = {note.text for note in filled.version().notes}
    assert set() < {note.text for note in filled.recall("garden", scope="notes").notes} <= noted
    assert {note.kind for note in filled.recall("garden", scope="events").notes} == {"verbatim"}
    texts = [note.text for note in filled.recall("garden").notes]
    assert len(texts) == len(set(texts)) > 10


@pytest.mark.parametrize("scope", ["all", "events"])
def test_filters_keep_to_a_time_and_a_conversation(filled, scope):
    since, until = START + timedelta(days=50), START + timedelta(days=90)
    found = filled.recall("garden", scope=scope, since=since, until=until, conversation="c1").notes
    assert found
    assert all(since <= note.time < until and int(note.sources[0]) % 2 for note in found)


def test_top_memories_merge_into_labelled_groups(filled):
    found = filled.recall("roses in the garden and soup for dinner", top=12, clusters=2)
    assert len(found.notes) == 12
    assert len({group.label for group in found.groups}) == 2
    assert [len({int(source) % 5 for source in group.sources}) for group in found.groups] == [1, 1]
