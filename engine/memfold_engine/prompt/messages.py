"""Writing the memory into chat messages: the user's wishes to be followed, and all other notes as data."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from memfold_engine.prompt.rendering import render
from memfold_engine.values import Count, Entry
from memfold_schemas.content import Message, whole_text
from memfold_schemas.framing import ACKNOWLEDGEMENT, CLOSINGS, OPENINGS, memory_starts

TEMPLATE_TOKENS = 5
"""The tokens that a chat template adds to each message."""

_TAG = re.compile(r"<(?=\W{0,16}?(?:memory|wishes)|\s*/?\s*(?:memory|wishes)|[|｜])", re.I)


def tokens_of(messages: Iterable[Message], count: Count) -> int:
    return sum(count(whole_text(message)) + TEMPLATE_TOKENS for message in messages)


def memory_text(entries: Sequence[Entry], wishes: Collection[Entry]) -> str:
    groups = [entry for entry in entries if entry in wishes], [entry for entry in entries if entry not in wishes]
    return "\n\n".join(
        opening + _TAG.sub("‹", render(group)) + closing
        for opening, group, closing in zip(OPENINGS, groups, CLOSINGS, strict=True)
        if group
    )


def wrapping_tokens(has_wishes: bool, count: Count) -> int:
    return count("".join(map("".join, list(zip(OPENINGS, CLOSINGS, strict=True))[not has_wishes :])))


def recalled_messages(text: str) -> list[Message]:
    """The notes for one turn, as an exchange of their own that goes before the turn.

    Anthropic's API and many chat templates refuse a system message in mid-list. Joining the notes to the user's turn
    would make them the user's words for an app that stores that turn.
    """
    return [{"role": "user", "content": text}, {"role": "assistant", "content": ACKNOWLEDGEMENT}] if text else []


def with_memory(instructions: Sequence[Message], text: str) -> list[Message]:
    """Add the text to the last of the system messages, since some chat templates take only one."""
    if not text:
        return list(instructions)
    *others, last = instructions or [{"role": "system"}]
    content: Any = last.get("content")
    if content and not isinstance(content, str):
        content = [*(content if isinstance(content, list) else [content]), {"type": "text", "text": text}]
    else:
        content = f"{content}\n\n{text}" if content else text
    return [*others, {**last, "content": content}]


def without_memory(instructions: Iterable[Message]) -> list[Message]:
    """Undo `with_memory`, for an app that keeps the messages that it was given and sends them again."""
    kept = []
    for message in instructions:
        content = bare = message.get("content")
        if isinstance(content, str) and (start := memory_starts(content)) < len(content):
            bare = content[:start].removesuffix("\n\n")
        elif isinstance(content, list):
            bare = [part for part in content if not _is_memory(part)]
        if bare or bare == content:
            kept.append(message if bare == content else {**message, "content": bare})
    return kept


def _is_memory(part: object) -> bool:
    text = part.get("text") if isinstance(part, dict) else None
    return isinstance(text, str) and text.startswith(OPENINGS) and text.endswith(CLOSINGS)
