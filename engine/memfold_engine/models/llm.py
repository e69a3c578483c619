"""A client for vLLM, and for whatever else speaks OpenAI's chat API: llama.cpp, Ollama and OpenAI itself."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import openai

from memfold_engine.settings import address
from memfold_schemas.errors import Misconfigured, Unavailable

# Ollama's default, and it does not say what its window is.
_UNSTATED_WINDOW = 4096
_LISTING_SECONDS = 5
_RETRIES = 2
_TOO_LONG = re.compile(r"context (?:length|size|window)|max_model_len|too long|too many tokens", re.I)


class PromptTooLong(Exception):
    """The model's own tokenizer made more of the prompt than its window holds."""


class Served(NamedTuple):
    model: str
    window: int
    server: str
    """Who the server says owns the model, which is the only way to tell vLLM from the others."""


class Completion(NamedTuple):
    text: str
    cut_off: bool
    input_tokens: int
    output_tokens: int


class Llm:
    def __init__(self, prefix: str, url: str, model: str | None, key: str | None, timeout: float, window: int | None):
        self._prefix, self._where = prefix, f"the LLM at {address(url)}"
        self._model, self._window, self._timeout = model, window, timeout
        # Given no key, the library would send OPENAI_API_KEY to whatever server this is.
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0)

    def check(self) -> str:
        served = self.served()
        return f"{served.model}, window {served.window}"

    def served(self) -> Served:
        """Asked at each run, since a server may come back with another model."""
        with self._named_failures():
            reply = self._client.get(
                "models", cast_to=object, options={"timeout": min(self._timeout, _LISTING_SECONDS)}
            )
        listed = {entry["id"]: entry for entry in reply.get("data") or ()} if isinstance(reply, dict) else {}
        entry = self._choose(listed)
        stated = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
        return Served(entry["id"], self._window or stated or _UNSTATED_WINDOW, str(entry.get("owned_by")))

    def _choose(self, listed: dict[str, dict[str, Any]]) -> dict[str, Any]:
        if not listed:
            raise Misconfigured(f"{self._prefix}_URL: {self._where} lists no models. The URL should end in /v1.")
        names = [self._model, f"{self._model}:latest"] if self._model else list(listed) if len(listed) == 1 else []
        if found := [listed[name] for name in names if name in listed]:
            return found[0]
        problem = f"does not serve {self._model}" if self._model else "serves several models; name one"
        raise Misconfigured(f"{self._prefix}_MODEL: {self._where} {problem}. It has: {', '.join(list(listed)[:5])}.")

    def complete(
        self, served: Served, system: str, user: str, schema: dict[str, Any], most: int, salt: str
    ) -> Completion:
        """One structured request. `salt` keeps tenants from sharing, and so probing, vLLM's prefix cache."""
        request: dict[str, Any] = {
            "model": served.model,
            # The fixed instructions go first, where the prefix cache can reuse them.
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema, "strict": True},
            },
        }
        with self._named_failures():
            reply = self._send(request | _dialect(served.server, most, salt))
        choice = next(iter(getattr(reply, "choices", None) or ()), None)
        usage = getattr(reply, "usage", None)
        return Completion(
            text=(choice and choice.message and choice.message.content) or "",
            cut_off=bool(choice and choice.finish_reason == "length"),
            input_tokens=(usage and usage.prompt_tokens) or 0,
            output_tokens=(usage and usage.completion_tokens) or 0,
        )

    def _send(self, request: dict[str, Any]) -> Any:
        """Not the library's retries: they repeat a time-out too, which would triple the wait for a version."""
        for attempt in range(_RETRIES):
            try:
                return self._client.chat.completions.create(**request)
            except openai.APITimeoutError:
                raise
            except (openai.APIConnectionError, openai.RateLimitError, openai.InternalServerError):
                time.sleep(random.uniform(0.25, 0.5) * 2**attempt)
        return self._client.chat.completions.create(**request)

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        """A server's own words may quote the prompt, so they are matched but never passed on."""
        prefix, where = self._prefix, self._where
        try:
            yield
        except openai.APITimeoutError as error:
            raise Unavailable(
                f"No answer in time from {where}. See {prefix}_URL and MEMFOLD_LLM_TIMEOUT_SECONDS."
            ) from error
        except openai.APIConnectionError as error:
            raise Unavailable(f"Cannot reach {where}. Start it, or correct {prefix}_URL.") from error
        except openai.APIStatusError as error:
            status = error.status_code
            if status in (400, 413) and _TOO_LONG.search(str(error)):
                raise PromptTooLong from None
            if status in (401, 403):
                raise Misconfigured(f"{prefix}_API_KEY: {where} refused the key ({status}).") from None
            if status == 429 or status >= 500:
                raise Unavailable(f"Status {status} from {where}.") from None
            raise Misconfigured(
                f"Status {status} from {where}. Check {prefix}_URL (it ends in /v1) and {prefix}_MODEL, "
                "and that the server supports json_schema replies."
            ) from None
        except ValueError:
            raise Unavailable(f"The reply of {where} is not JSON.") from None


def _dialect(server: str, most: int, salt: str) -> dict[str, Any]:
    if server in ("openai", "system", "openai-internal"):
        # OpenAI refuses fields that it does not know, and its reasoning models refuse a temperature.
        return {"max_completion_tokens": most}
    no_thinking = {"chat_template_kwargs": {"enable_thinking": False}}
    extras = {"vllm": no_thinking | {"cache_salt": salt}, "llamacpp": no_thinking}
    return {"max_tokens": most, "temperature": 0, "extra_body": extras.get(server)}
