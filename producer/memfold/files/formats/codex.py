"""Reads a line of a Codex session log, as kept under `~/.codex/sessions`: `{timestamp, type, payload}`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import first_of, joined, text_of

NAME = "Codex log"

_KINDS = "session_meta", "response_item", "event_msg", "turn_context", "compacted", "world_state"
_INJECTED = "added by the coding agent"
_OWN_RECORD = "the coding agent's own records"
# Codex sends its context in the user's name, as a part that is one element such as <environment_context>.
_CONTEXT = re.compile(
    r"<([a-z]+(?:[_ ][a-z]+)+|skill)(?: [^<>]*)?>.*</\1>\Z|</?image\b[^<>]*>\Z|# AGENTS\.md instructions"
    r"|Another language model started to solve this problem|Warning: apply_patch was requested",
    re.DOTALL,
)
_EDITOR_CONTEXT = "# Context from my IDE setup", "# Files mentioned by the user"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:?\s*", re.MULTILINE)


def matches(record: dict[str, Any]) -> bool:
    return record.get("type") in _KINDS and isinstance(record.get("payload"), dict)


def read(record: dict[str, Any]) -> Iterator[Item]:
    item, time = record["payload"], record.get("timestamp")
    kind = str(item.get("type"))
    if record["type"] == "session_meta":
        is_subagent = isinstance(item.get("source"), dict) and "subagent" in item["source"]
        yield NewChat(str(item.get("id") or "codex"), left_out="a subagent's conversation" if is_subagent else None)
    elif record["type"] == "compacted":
        yield Skip("the coding agent's summaries")
    elif record["type"] != "response_item":
        # The `event_msg` lines repeat the messages for the screen.
        yield Skip(_OWN_RECORD)
    elif kind == "message":
        yield _message(item, time)
    elif kind.endswith("_call"):
        given = first_of(item, "arguments", "input", "action") or ""
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        yield message("tool", f"{item.get('name') or kind.removesuffix('_call')}({arguments})", time=time)
    elif kind.endswith("_call_output"):
        yield message("tool", _output(item.get("output")), time=time)
    else:
        yield Skip("the model's reasoning" if kind == "reasoning" else _OWN_RECORD)


def _message(item: dict[str, Any], time: object) -> Item:
    role, content = item.get("role"), item.get("content")
    if role == "assistant":
        return message(role, text_of(content), time=time)
    parts = [text_of(part).strip() for part in (content if isinstance(content, list) else [content])]
    typed = joined(*(_request(part) for part in parts if not _CONTEXT.match(part)))
    return message(role, typed, time=time) if role == "user" and (typed or not any(parts)) else Skip(_INJECTED)


def _request(text: str) -> str:
    """Return the user's request without the open tabs and selections that an editor puts before it."""
    return _REQUEST.split(text)[-1] if text.startswith(_EDITOR_CONTEXT) else text


def _output(output: object) -> str:
    """Return what a tool printed. A shell's output is wrapped in JSON with its exit code."""
    if isinstance(output, str) and output.startswith('{"output":'):
        try:
            wrapped = json.loads(output)
        except ValueError:
            return output
        if wrapped.keys() == {"output", "metadata"} and isinstance(wrapped["metadata"], dict):
            code = wrapped["metadata"].get("exit_code")
            return joined(text_of(wrapped["output"]).rstrip(), f"Exit code: {code}" if code else "")
    return text_of(output)
