from datetime import UTC, datetime

from memfold_engine.reads.history import read_history
from memfold_engine.reads.reasons import read_reasons
from memfold_engine.reads.rewordings import rewordings
from memfold_engine.text.alignment import Wording
from memfold_schemas.history import HistoryQuery
from memfold_schemas.notes import Note
from tests.support.engines import Memory, example_chat
from tests.support.llm import ScriptedLlm


def entries(memory):
    return {one.event.id: one for one in read_history(memory.engine, memory.owner, HistoryQuery()).entries}


def why(memory, event):
    return read_reasons(memory.engine, memory.owner, event).statements


def parts(text, spans):
    return [text[start:end] for start, end in spans]


def test_states_marks_and_verdicts_agree_with_the_version(each_memory):
    each_memory.send(example_chat(14))
    each_memory.compress(150)
    notes, verdicts = each_memory.version().notes, set()
    for event, entry in entries(each_memory).items():
        citing = [note for note in notes if event in note.sources]
        assert entry.state == ("in_version" if citing else "recall_only")
        assert bool(entry.marks) == bool(citing)
        for part in parts(entry.event.text, entry.marks):
            assert set(Wording(part).words) <= {word for note in citing for word in Wording(note.text).words}
        for statement in why(each_memory, event):
            verdicts.add(statement.verdict)
            assert statement.verdict != "kept" or statement.note in citing
            assert statement.verdict != "left_out" or statement.budget > 150
    assert {"kept", "left_out"} <= verdicts


def test_new_replaced_and_forgotten_events_are_told_apart(ana):
    ana.say("I live in Lisbon.", id="old", role="user")
    ana.say("My door code is 4417.", id="code", role="user")
    ana.compress()
    ana.say("I live in Porto.", id="new", role="user", replaces=["old"])
    ana.say("Please forget my door code.", id="ask", role="user")
    assert [(one.verdict, one.because_of) for one in why(ana, "old")] == [("replaced", ["new"])]
    assert [one.verdict for one in why(ana, "new")] == ["unprocessed"]
    for state in ("new", "in_version"):
        states = {event: entry.state for event, entry in entries(ana).items()}
        assert states == {"old": "replaced", "code": "forgotten", "new": state, "ask": "forgotten"}
        assert [one.verdict for one in why(ana, "code")] == ["forgotten"]
        ana.compress()


def test_an_llm_note_tells_a_statement_but_marks_nothing(make_engine):
    with ScriptedLlm() as llm:
        memory = Memory(make_engine(llm_url=llm.url, keep_recent=0))
        memory.send(example_chat(30))
        memory.compress(300)
    notes = memory.version().notes
    quoted = {source for note in notes if note.kind != "summary" for source in note.sources}
    event = min({source for note in notes for source in note.sources} - quoted)
    entry = entries(memory)[event]
    assert (entry.state, entry.summarised, entry.marks) == ("in_version", True, [])
    assert "summarised" in {one.verdict for one in why(memory, event)}


def test_a_shortened_sentence_is_found_where_it_was_said():
    text = "I like tea. Honestly, I really like such an odd bird. 我姓王。他姓李。"
    wording = Wording(text)
    assert parts(text, wording.spans(wording.find("I like a odd bird."), True)) == ["I", "like", "odd bird."]
    assert parts(text, wording.spans(wording.find("他姓李。"), True)) == ["他姓李。"]


def test_only_notes_that_say_the_same_are_paired():
    def note(text, source):
        return Note(text=text, time=datetime(2025, 3, 1, tzinfo=UTC), speaker="Ana", sources=(source,), kind="extract")

    removed = [note("I really love my garden.", "a"), note("My sister is a pilot.", "b")]
    (pair,) = rewordings(removed, [note("I love my garden. It has figs.", "a"), note("We bought a boat.", "b")])
    assert parts(pair.before.text, pair.removed) == ["really"]
    assert parts(pair.after.text, pair.added) == ["It has figs"]
