"""Rewrites the content parts of each model API in one spelling, which is close to Anthropic's.

The kinds that matter are `tool_use`, `tool_result`, `document` and `thinking`. Any other part is left as it is.
"""

import json
from typing import Any

Part = dict[str, Any]

_THINKING = "thinking", "redacted_thinking", "reasoning", "redacted-reasoning", "reasoning_content"
_CALLS = "server_tool_use", "mcp_tool_use", "server_tool_call"
_DOCUMENTS = "document", "search_result", "web_search_result", "text-plain", "file"
# Each key of a Gemini or Bedrock part that holds no words is listed with the fields that tell it from a tool's data.
_WORDLESS = {
    "inlinedata": {"mimeType", "mime_type"},
    "filedata": {"fileUri", "file_uri"},
    "image": {"source"},
    "video": {"source"},
    "audio": {"source"},
    "cachepoint": {"type"},
}


def usual_parts(part: object) -> list[Any]:
    """Return the part in the usual spelling. The AI SDK's interface keeps a call and its result in one part."""
    if not isinstance(part, dict):
        return [part]
    kind = part.get("type")
    if kind is None:
        return [_keyed(part)]
    if kind == "tool-invocation" and isinstance(used := part.get("toolInvocation"), dict):
        return _call_and_result(used, used.get("toolName"))
    if isinstance(kind, str) and kind.startswith(("tool-", "dynamic-tool")) and "state" in part:
        return _call_and_result(part, part.get("toolName") or kind.removeprefix("tool-"))
    return [_typed(part, str(kind))]


def as_text(data: object) -> str:
    """Return a string as it is, and other data as JSON."""
    if data is None or isinstance(data, str):
        return data or ""
    return json.dumps(data, ensure_ascii=False, default=str)


def _typed(part: Part, kind: str) -> Part:
    """Rewrite a part of Anthropic's, LangChain's or the AI SDK's, which names its kind in `type`."""
    if kind in _THINKING:
        return {"type": "thinking"}
    if kind in _CALLS:
        return part | {"type": "tool_use"}
    if kind.endswith("_tool_result"):
        return _result(part.get("tool_use_id"), _server_output(part.get("content", part.get("output"))))
    if kind in _DOCUMENTS:
        return _document(part)
    if kind == "tool-call":
        return _call(part.get("toolCallId"), part.get("toolName"), part.get("input", part.get("args")))
    if kind in ("tool-result", "tool-error"):
        output = part.get("output", part.get("result", part.get("error")))
        if isinstance(output, dict) and {"type", "value"} <= output.keys():
            output = output["value"] if output["type"] == "content" else as_text(output["value"])
            return _result(part.get("toolCallId"), output)
        return _result(part.get("toolCallId"), as_text(output))
    return part


def _keyed(part: Part) -> Part:
    """Rewrite a part of Gemini's or Bedrock's, which names its kind by a key. The other keys may be null."""
    for key, body in part.items():
        if isinstance(body, dict) and (usual := _by_key(str(key).replace("_", "").lower(), body)):
            return usual
    if part.get("thought") is True and "text" in part:
        return {"type": "thinking"}
    is_signature = part.keys() & {"thoughtSignature", "thought_signature"} and not part.get("text")
    return {"type": "wordless"} if is_signature else part


def _by_key(key: str, body: Part) -> Part | None:
    match key, body:
        case "tooluse" | "functioncall", {"name": str(name)}:
            return _call(body.get("toolUseId", body.get("id")), name, body.get("input", body.get("args")))
        case "toolresult", _:
            blocks = body["content"] if isinstance(body.get("content"), list) else [body.get("content")]
            content = [as_text(it["json"]) if isinstance(it, dict) and "json" in it else it for it in blocks]
            return _result(body.get("toolUseId"), content)
        case "functionresponse", _:
            return _result(body.get("id"), as_text(body.get("response")))
        case "executablecode", {"code": code}:
            return _call(None, "code_execution", code)
        case "codeexecutionresult", _:
            return _result(None, as_text(body.get("output")))
        case "document" | "searchresult", {"source": _}:
            return _document(body)
        case "reasoningcontent", _:
            return {"type": "thinking"}
        case ("guardcontent", {"text": {"text": text, **rest}}):
            is_source = rest.get("qualifiers") == ["grounding_source"]
            return {"type": "document", "content": text} if is_source else {"type": "text", "text": text}
        case "citationscontent", _:
            return {"type": "text", "text": body.get("content")}
    return {"type": "wordless"} if body.keys() & _WORDLESS.get(key, set()) else None


def _call_and_result(part: Part, name: object) -> list[Part]:
    call = _call(part.get("toolCallId"), name, part.get("input", part.get("args")))
    outputs = [part[key] for key in ("output", "result", "errorText") if part.get(key) is not None]
    return [call, *(_result(call["id"], as_text(output)) for output in outputs[:1])]


def _document(part: Part) -> Part:
    """Keep a document's text or a search result's title and address. The bytes of a file are left out."""
    source = part.get("source")
    if isinstance(source, dict):
        body = source.get("data") if source.get("type") == "text" else source.get("text") or source.get("content")
    else:
        body = part.get("text") or part.get("content") or (part.get("type") == "web_search_result" and part.get("url"))
    return {"type": "document", "content": [part.get("title"), body]} if body else {"type": "wordless"}


def _server_output(output: object) -> object:
    """Return what a tool on Anthropic's side gave: a list of parts, a fetched page, or other data."""
    if not isinstance(output, dict):
        return output
    return output.get("content") if output.get("type") == "web_fetch_result" else as_text(output)


def _call(id: object, name: object, arguments: object) -> Part:
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def _result(id: object, content: object) -> Part:
    return {"type": "tool_result", "tool_use_id": id, "content": content}
