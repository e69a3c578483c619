"""Reads the assistant's message out of a completion, whole or streamed. Only the first choice is read."""

import json
from collections import defaultdict
from typing import Any

from pydantic import BaseModel, ValidationError

Message = dict[str, Any]


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None
    input: str | None = None


class _Call(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    custom: _Function | None = None


class _Piece(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    index: int | None = None
    message: _Piece | None = None
    delta: _Piece | None = None
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    error: Any = None


class Reply:
    def __init__(self) -> None:
        self.begun = False
        """True once the model has started to answer."""
        self.ended = False
        """True once nothing more is to come."""
        self.failed = False
        self._finished = False
        self._texts: list[str] = []
        self._calls: dict[int | str, dict[str, str]] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_return = False

    def read_whole(self, body: bytes) -> None:
        self._read(body)
        self.ended = True

    def read_chunk(self, chunk: bytes) -> None:
        """Take the next bytes of a stream of server-sent events, which may end anywhere, even inside a character."""
        rest = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            self._line += piece
            if piece.endswith((b"\n", b"\r")):
                self._read_line(bytes(self._line).rstrip(b"\r\n"))
                self._line.clear()

    def message(self) -> Message | None:
        """Return the assistant's message, or None if it was cut off."""
        if not (self._finished or self.ended):
            return None
        calls = [
            {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": call["arguments"]}}
            for call in self._calls.values()
            if call["name"]
        ]
        return {"role": "assistant", "content": "".join(self._texts)} | ({"tool_calls": calls} if calls else {})

    def _read_line(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field == b"data" and value.strip() == b"[DONE]":
            self.ended = True
        elif field == b"data":
            self._data.append(value)
        elif field == b"error" or (field, value.strip()) == (b"event", b"error"):
            self.failed = True
        elif not line and self._data:
            self._read(b"\n".join(self._data))
            self._data.clear()

    def _read(self, data: bytes) -> None:
        try:
            completion = _Completion.model_validate(json.loads(data))
        except (ValidationError, ValueError, RecursionError):
            return  # Servers send events of their own between the chunks.
        self.failed |= bool(completion.error)
        for choice in completion.choices or ():
            if not choice.index:
                self.begun = True
                self.failed |= choice.finish_reason == "error"
                self._finished |= bool(choice.finish_reason)
                self._add(choice.delta or choice.message or _Piece())

    def _add(self, piece: _Piece) -> None:
        if isinstance(piece.content, list):
            self._texts += [part["text"] for part in piece.content if isinstance(part.get("text"), str)]
        else:
            self._texts.append(piece.content or piece.refusal or "")
        for position, call in enumerate(piece.tool_calls or ()):
            known = self._calls[(call.id or position) if call.index is None else call.index]
            function = call.function or call.custom or _Function()
            arguments = function.arguments or function.input or ""
            known["id"], known["name"] = call.id or known["id"], function.name or known["name"]
            known["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
