"""Reads a line of a Claude Code session log, as kept under `~/.claude/projects`."""

import re
from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message, origin
from memfold.files.turns import Item, Skip
from memfold_schemas.content import as_object, calls_of, first_of, results_of, words_of

NAME = "Claude Code log"

_INJECTED = "added by the coding agent"
# An element that is never closed runs to the end of the text.
_ELEMENT = re.compile(
    r"<(system-reminder|ide_[a-z_]+|(?:local-)?command-[a-z]+|bash-[a-z]+|user-memory-input|task-notification"
    r"|[a-z-]+-hook|(?:teammate|cross-session)-message)(?: [^<>]*)?>(.*?)(?:</\1>|\Z)",
    re.DOTALL,
)
_TOOL_ELEMENTS = "bash-input", "bash-stdout", "bash-stderr"
_NOTICES = (
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
)


def matches(record: dict[str, Any]) -> bool:
    kind, said = record.get("type"), record.get("message")
    if not isinstance(kind, str):
        return False
    if kind in ("user", "assistant"):
        return isinstance(said, dict) and "content" in said and not record.keys() & {"agent", "turn_id"}
    if "sessionId" in record:
        return "parentUuid" in record or "-" in kind or record.keys() == {"type", "sessionId", kind}
    return "leafUuid" in record or kind.startswith("file-history-") or {"session_id", "subtype"} <= record.keys()


def read(record: dict[str, Any]) -> Iterator[Item]:
    fields = origin(record) | {"conversation": first_of(record, "sessionId", "session_id")}
    attachment = as_object(record.get("attachment"), "attachment")
    if reason := _why_left_out(record | attachment):
        yield Skip(reason)
    elif attachment.get("type") == "queued_command":
        # What the user types while the agent is working is logged as an attachment.
        yield from _from_user({"content": attachment.get("prompt")}, fields)
    elif record["type"] == "user":
        yield from _from_user(record["message"], fields)
    elif record["type"] == "assistant":
        words, calls = words_of(record["message"]), calls_of(record["message"])
        if words or not calls:
            yield message("assistant", words, **fields)
        yield from (message("tool", call.text, **fields) for call in calls)
    else:
        yield Skip("the coding agent's own records")


def _why_left_out(record: dict[str, Any]) -> str | None:
    if record.get("isSidechain") or record.get("parent_tool_use_id"):
        return "a subagent's conversation"
    if record.get("isCompactSummary") or record["type"] == "summary":
        return "the coding agent's summaries"
    sender = record["origin"].get("kind") if isinstance(record.get("origin"), dict) else None
    flags = "isMeta", "isSynthetic", "isApiErrorMessage", "isVisibleInTranscriptOnly"
    is_synthetic = isinstance(said := record.get("message"), dict) and said.get("model") == "<synthetic>"
    if any(map(record.get, flags)) or is_synthetic or sender not in (None, "human"):
        return _INJECTED
    return None


def _from_user(said: dict[str, Any], fields: dict[str, Any]) -> Iterator[Item]:
    """Tool results, command output and reminders all arrive in the user's name, and are told apart here."""
    results, words = results_of(said), words_of(said)
    for result in results:
        output = _ELEMENT.sub(lambda found: "" if found[1] == "system-reminder" else found[0], result.text)
        yield message("tool", output.rstrip(), **fields)
    elements = {found[1]: found[2] for found in _ELEMENT.finditer(words)}
    yield from (message("tool", elements[name], **fields) for name in _TOOL_ELEMENTS if elements.get(name))
    typed = _ELEMENT.sub(_typed_part, words).strip()
    if arguments := elements.get("command-args", "").strip():
        typed = f"{elements.get('command-name', '')} {arguments} {typed}".strip()
    if typed and not typed.startswith(_NOTICES):
        yield message("user", typed, **fields)
    elif not results and not elements.keys() & _TOOL_ELEMENTS:
        yield Skip(_INJECTED if words else "no text")


def _typed_part(element: re.Match[str]) -> str:
    # A tag in the middle of a line that is never closed is one that the user wrote about.
    is_mention = not element[0].endswith(f"</{element[1]}>") and element.string[element.start() - 1 : element.start()]
    if is_mention and is_mention != "\n":
        return element[0]
    return element[2] if element[1] == "user-memory-input" else ""
