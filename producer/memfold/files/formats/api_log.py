"""Reads a logged call to a model API, with its request, its response or both, and a line of a batch file."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats import ai_sdk, anthropic, bedrock, gemini, openai_chat, openai_responses
from memfold.files.formats.api_calls import Record, messages_in, read_request, with_origin
from memfold.files.formats.messages import message, origin
from memfold.files.resent import LoggedCall
from memfold.files.turns import Item, NewChat, Skip, Turn
from memfold_schemas.errors import InvalidInput

NAME = "model API log"

_APIS = ai_sdk, gemini, openai_responses, bedrock, anthropic
_FAILED = Skip("a call that failed")
_REQUESTS = "request", "input", "params", "body"
_RESPONSES = "response", "output", "result"
# Batch files and Bedrock's invocation logs put the API's own JSON under one of these keys.
_BODIES = "body", "message", "inputBodyJson", "outputBodyJson"


def matches(record: Record) -> bool:
    if record.keys() & {"role", "content", "messages", "text", "steps"} or record.get("object") == "response":
        return False
    request, response = _side(record, _REQUESTS), _side(record, _RESPONSES)
    if request is None and "custom_id" in record:
        return response is not None or "error" in record
    if request is None:
        return "output" not in record and isinstance(response, dict) and _is_call(response)
    # A list under `input` with no answer beside it is a request to OpenAI's Responses API.
    return _is_call(request) and (isinstance(request, dict) or any(key in record for key in _RESPONSES))


def read(record: Record) -> Iterator[Item]:
    request, response = _side(record, _REQUESTS), _side(record, _RESPONSES)
    if isinstance(request, list):
        request = {"input": request, "instructions": record.get("system") or record.get("instructions")}
    asked, answered = _items(request), _answer(response) or ([_FAILED] if record.get("error") else [])
    shared = origin(record)
    # What only one side names holds for the whole call. A system prompt in the response repeats the request's.
    for turn in (item for item in asked + answered if isinstance(item, Turn)):
        shared |= {name: turn.fields.get(name) for name, value in shared.items() if value is None}
    if asked:
        answered = [item for item in answered if not (isinstance(item, Turn) and item.fields["role"] == "system")]
    yield LoggedCall(asked=len(asked))
    yield from with_origin(asked + answered, shared)
    yield NewChat()


def _side(record: Record, keys: tuple[str, ...]) -> Any:
    side = next((record[key] for key in keys if record.get(key)), None)
    if isinstance(side, dict) and not _is_call(side):
        return next((side[key] for key in _BODIES if isinstance(side.get(key), dict | list)), side)
    return side


def _is_call(side: object) -> bool:
    if isinstance(side, list):
        return any(isinstance(it, dict) and "role" in it for it in side)
    if not isinstance(side, dict):
        return False
    return any(api.matches(side) for api in _APIS) or openai_chat.is_completion(side) or bool(messages_in(side))


def _answer(response: object) -> list[Item]:
    if isinstance(response, str):
        return [message("assistant", response)]
    if isinstance(response, list):
        is_choices = openai_chat.is_completion({"choices": response})
        is_items = all(isinstance(it, dict) and ("role" in it or openai_responses.matches(it)) for it in response)
        if is_choices or is_items:
            return _items({"choices": response} if is_choices else {"object": "response", "output": response})
    elif _is_call(response):
        return _items(response)
    if isinstance(response, list) or (isinstance(response, dict) and not response.keys() & {"error", "type"}):
        raise InvalidInput("the response is not the whole response of a known model API")
    return [_FAILED] if response else []


def _items(side: Any) -> list[Item]:
    if side is None:
        return []
    api = next((api for api in _APIS if api.matches(side)), openai_chat)
    is_request = api is openai_chat and "messages" in side
    items = read_request(side, side.get("system"), "messages") if is_request else api.read(side)
    return [item for item in items if not isinstance(item, NewChat)]
