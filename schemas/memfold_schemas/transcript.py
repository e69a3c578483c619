"""What is remembered of a list of chat messages."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memfold_schemas import limits
from memfold_schemas.content import Message, calls_of, results_of, role_of, words_of
from memfold_schemas.framing import without_recalled

_HEAD_CHARACTERS, _TAIL_CHARACTERS = 1400, 500


class Said(NamedTuple):
    """The fields of one event."""

    role: str
    text: str
    speaker: str | None = None


def transcript(messages: Sequence[Message]) -> Iterator[Said]:
    """Yield the user's and the assistant's words, and each tool call and result with the role `tool`.

    System messages are left out, because they hold the app's instructions and perhaps its secrets. So is the memory
    that memfold put into the list.
    """
    for message in without_recalled(messages):
        role, name = role_of(message), message.get("name")
        if role not in ("user", "assistant", "tool"):
            continue
        # A tool's event has no speaker, so a context always shows it as a tool's, whatever the tool is called.
        yield from (Said("tool", condensed(result.text)) for result in results_of(message) if result.text.strip())
        if (words := words_of(message)).strip():
            yield Said(role, words, name[: limits.NAME_CHARACTERS] if isinstance(name, str) else None)
        yield from (Said("tool", condensed(call.text)) for call in calls_of(message))


def condensed(text: str) -> str:
    """Keep the start and the end of a long text, where a tool usually says what it did and how that ended."""
    if len(text) <= _HEAD_CHARACTERS + _TAIL_CHARACTERS + 100:
        return text
    head, tail = text[:_HEAD_CHARACTERS], text[-_TAIL_CHARACTERS:]
    # A cut inside a word or a number would leave another word or number.
    head, tail = "".join(head.rsplit(maxsplit=1)[:1]), "".join(tail.split(maxsplit=1)[-1:])
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"
