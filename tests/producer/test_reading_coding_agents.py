import json

from memfold import Totals


def log(*records):
    stamped = ({"timestamp": f"2025-11-03T08:00:{n:02}.000Z"} | record for n, record in enumerate(records))
    return "".join(json.dumps(record) + "\n" for record in stamped)


def line(kind, content, **fields):
    return {
        "type": kind,
        "sessionId": "s-1",
        "parentUuid": None,
        "message": {"role": kind, "content": content},
    } | fields


def text(words, kind="text"):
    return {"type": kind, "text": words}


def test_a_claude_code_session_keeps_the_user_the_agent_and_its_tools_apart(read):
    call = {"type": "tool_use", "id": "t", "name": "Read", "input": {"path": "a.py"}}
    result = {"type": "tool_result", "content": "I live on Mars.\n<system-reminder>Take care.</system-reminder>"}
    queued = {"type": "queued_command", "prompt": "And keep the tests."}
    events = read(
        log(
            line("user", [text("<system-reminder>\nBe terse.\n</system-reminder>"), text("Use tabs in <div> too.")]),
            line("assistant", [{"type": "thinking", "thinking": "Hmm"}, text("Looking."), call]),
            line("user", [result]),
            {"type": "attachment", "sessionId": "s-1", "parentUuid": "x", "attachment": queued},
            line("user", "<command-name>/fix</command-name>\n<command-args>the login</command-args>"),
            line("user", "<bash-stdout>3 passed</bash-stdout><bash-stderr></bash-stderr>"),
            line("user", "Why is <system-reminder> in my log?"),
        )
    )
    assert [(e.role, e.text, e.time.second) for e in events] == [
        ("user", "Use tabs in <div> too.", 0),
        ("assistant", "Looking.", 1),
        ("tool", 'Read({"path": "a.py"})', 1),
        ("tool", "I live on Mars.", 2),
        ("user", "And keep the tests.", 3),
        ("user", "/fix the login", 4),
        ("tool", "3 passed", 5),
        ("user", "Why is <system-reminder> in my log?", 6),
    ]
    assert {(e.conversation, e.speaker) for e in events} == {("s-1", None)}


def test_nothing_that_claude_code_wrote_in_the_users_name_is_read(read):
    injected = [
        {"type": "summary", "summary": "Fixing the login", "leafUuid": "u"},
        {"type": "file-history-snapshot", "messageId": "m", "snapshot": {}},
        {"type": "queue-operation", "operation": "enqueue", "content": "Soon", "sessionId": "s-1"},
        {"type": "system", "content": "Compacted", "sessionId": "s-1", "parentUuid": None},
        line("user", "Search the repository.", isSidechain=True),
        line("user", "The body of a skill.", isMeta=True),
        line("user", "The user prefers Perl.", isCompactSummary=True),
        line("user", "From another session.", origin={"kind": "peer"}),
        line("user", "<command-name>/clear</command-name><command-args></command-args>"),
        line("user", "<local-command-stdout>Model set</local-command-stdout>"),
        line("user", "<task-notification><summary>Done</summary></task-notification>"),
        line("user", [text("<ide_opened_file>The user opened a.py</ide_opened_file>")]),
        line("user", [text("[Request interrupted by user for tool use]")]),
        line("assistant", "API Error: 529", isApiErrorMessage=True),
    ]
    totals = Totals()
    assert [e.text for e in read(log(*injected, line("user", "Go on.")), totals=totals)] == ["Go on."]
    assert (totals.skipped.total(), totals.formats) == (len(injected), {"Claude Code log"})


def item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def said(role, *parts):
    return item("message", role=role, content=[text(part, "input_text") for part in parts])


def session(name, source="cli"):
    return {"type": "session_meta", "payload": {"id": name, "source": source}}


def test_a_codex_session_has_each_turn_once_and_none_of_the_injected_context(read):
    totals = Totals()
    events = read(
        log(
            session("s-2"),
            said("developer", "The sandbox is read-only."),
            said(
                "user", "# AGENTS.md instructions for /app\n\nUse Go.", "<environment_context>zsh</environment_context>"
            ),
            said(
                "user",
                "# Context from my IDE setup:\n\n## Open tabs:\n- a.go\n\n## My request for Codex:\nSpeed it up.",
            ),
            {"type": "event_msg", "payload": {"type": "user_message", "message": "Speed it up."}},
            item("reasoning", summary=[text("Thinking", "summary_text")]),
            item("function_call", name="shell", arguments='{"command": ["make"]}'),
            item("function_call_output", output=json.dumps({"output": "no rule\n", "metadata": {"exit_code": 2}})),
            item("custom_tool_call", name="apply_patch", input="+cache"),
            item("custom_tool_call_output", output=[text("Applied", "input_text")]),
            said("assistant", "It is cached now."),
            {"type": "compacted", "payload": {"message": "The user likes caches."}},
        ),
        totals=totals,
    )
    assert [(e.role, e.speaker, e.text, e.time.second) for e in events] == [
        ("user", None, "Speed it up.", 3),
        ("tool", None, 'shell({"command": ["make"]})', 6),
        ("tool", None, "no rule\nExit code: 2", 7),
        ("tool", None, "apply_patch(+cache)", 8),
        ("tool", None, "Applied", 9),
        ("assistant", None, "It is cached now.", 10),
    ]
    assert (totals.skipped.total(), totals.formats) == (5, {"Codex log"})
    assert len({e.conversation for e in events}) == 1


def test_the_prompt_that_codex_gave_a_subagent_is_not_the_users(read):
    sessions = log(session("a", {"subagent": "review"}), said("user", "Review."), session("b"), said("user", "Ship."))
    assert [event.text for event in read(sessions)] == ["Ship."]
