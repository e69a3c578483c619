"""A client for vLLM, and for whatever else speaks OpenAI's chat API: llama.cpp, Ollama and OpenAI itself."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import openai

from memfold_engine.settings import address
from memfold_schemas.errors import Misconfigured, Unavailable

# This is Ollama's default window. Ollama does not report the window that it uses.
_UNSTATED_WINDOW = 4096
_LISTING_SECONDS = 5
_RETRIES = 2
_TOO_LONG = re.compile(r"context (?:length|size|window)|max_model_len|too long|too many tokens", re.I)
# Tokens for a model to think in. With the longest reply it stays under the 16,384 that OpenAI's older models allow.
_THINKING_TOKENS = 12_000
_END_OF_THINKING = re.compile(r"</(?:think|thinking|reasoning)>")
_HARMLESS = "[1] Ana: I moved to Lisbon in March."
# A server is recognised by the owner that it lists for its models. Ollama lists "library".
_OPENAI = ("openai", "system", "openai-internal", "azure")
_SELF_HOSTED = ("vllm", "llamacpp")


class PromptRefused(Exception):
    """The server works, but not for this prompt. The reason is `too_long` or `rejected`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Question(NamedTuple):
    system: str
    user: str
    schema: dict[str, Any] | None
    """None asks for plain text."""
    most: int
    """Tokens of the answer, without any thinking."""
    salt: str
    """A salt for vLLM's prefix cache. Without it, one tenant could use the shared cache to probe another's prompts."""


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
    reasoned: bool
    """The server reported reasoning apart from the text."""
    filtered: bool

    @property
    def answered(self) -> bool:
        """False if it is empty or filtered, or was cut off before the JSON began."""
        if self.filtered or not self.text.strip():
            return False
        return not self.cut_off or _END_OF_THINKING.split(self.text, 1)[-1].lstrip().startswith("{")

    @property
    def after_thinking(self) -> str:
        """A plain-text answer, without any reasoning that the server left in front of it."""
        return _END_OF_THINKING.split(self.text)[-1].strip()

    @property
    def needs_room(self) -> bool:
        return self.cut_off and (self.reasoned or not self.text.lstrip().startswith("{"))


class Llm:
    def __init__(self, prefix: str, url: str, model: str | None, key: str | None, timeout: float, window: int | None):
        self._prefix, self._where = prefix, f"the LLM at {address(url)}"
        self._model, self._window, self._timeout = model, window, timeout
        self._thinkers: set[str] = set()
        """Models that were seen to think although they were asked not to."""
        self._answers_to_name = False
        # Given no key, the library would send OPENAI_API_KEY to whatever server this is.
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0)

    def check(self) -> str:
        served = self.served()
        return f"{served.model}, window {served.window}"

    def served(self) -> Served:
        """Ask the server which model it serves. Each run asks, because a server may restart with another model."""
        with self._named_failures():
            reply = self._client.get(
                "models", cast_to=object, options={"timeout": min(self._timeout, _LISTING_SECONDS)}
            )
        listed = {entry["id"]: entry for entry in reply.get("data") or ()} if isinstance(reply, dict) else {}
        entry = self._choose(listed)
        stated = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
        return Served(entry["id"], self._window or stated or _UNSTATED_WINDOW, _server(entry))

    def _choose(self, listed: dict[str, dict[str, Any]]) -> dict[str, Any]:
        if not listed:
            raise Misconfigured(f"{self._prefix}_URL: {self._where} lists no models. The URL should end in /v1.")
        names = [self._model, f"{self._model}:latest"] if self._model else list(listed) if len(listed) == 1 else []
        if found := [listed[name] for name in names if name in listed]:
            return found[0]
        server = _server(next(iter(listed.values())))
        if self._model and server not in (*_SELF_HOSTED, "library") and self._answers_to(self._model, server):
            return {"id": self._model, "owned_by": server}
        problem = f"does not serve {self._model}" if self._model else "serves several models; name one"
        raise Misconfigured(f"{self._prefix}_MODEL: {self._where} {problem}. It has: {', '.join(list(listed)[:5])}.")

    def _answers_to(self, model: str, server: str) -> bool:
        """Test a model's name with a request. Azure lists the models that can be deployed, not the deployments."""
        if not self._answers_to_name:
            cap: dict[str, Any] = {"max_completion_tokens" if server in _OPENAI else "max_tokens": 16}
            # A thinking model may refuse so low a token limit. That refusal still shows that the model exists.
            with self._named_failures(), suppress(openai.BadRequestError):
                try:
                    self._client.chat.completions.create(
                        model=model, messages=[{"role": "user", "content": "Hi"}], timeout=_LISTING_SECONDS, **cap
                    )
                except openai.NotFoundError:
                    return False
            self._answers_to_name = True
        return True

    def complete(self, served: Served, question: Question, spent: list[Completion]) -> Completion:
        """Ask for an answer. Every reply is added to `spent`, even if this raises."""
        with self._named_failures(structured=question.schema is not None):
            try:
                completion = self._ask(served, question, spent)
            except openai.APIStatusError as error:
                if error.status_code in (400, 413) and _TOO_LONG.search(str(error)):
                    raise PromptRefused("too_long") from None
                if error.status_code in (400, 403, 413, 422, 500) and self._takes_harmless(served, question, spent):
                    raise PromptRefused("rejected") from None
                raise
        if completion.answered:
            return completion
        if completion.cut_off:
            raise Unavailable(
                f"There was no answer from {self._where}: {served.model} spent all its tokens on thinking. "
                f"Give it a larger window, or set {self._prefix}_MODEL to a model that thinks less."
            )
        if self._takes_harmless(served, question, spent):
            raise PromptRefused("rejected")
        raise Unavailable(f"There was no answer from {self._where}: the replies of {served.model} are empty.")

    def _takes_harmless(self, served: Served, question: Question, spent: list[Completion]) -> bool:
        """Whether the same request is answered with a harmless text. If it is not, the user's text is not at fault."""
        request = _request(served, question._replace(user=_HARMLESS), served.model in self._thinkers)
        try:
            spent.append(_completion(self._client.chat.completions.create(**request)))
        except (openai.APIError, ValueError):
            return False
        return spent[-1].answered

    def _ask(self, served: Served, question: Question, spent: list[Completion]) -> Completion:
        """Ask with thinking switched off, if the server allows that. A model that still thinks gets more tokens."""
        if served.server not in _OPENAI and served.model not in self._thinkers:
            try:
                spent.append(_completion(self._send(_request(served, question, thinks=False))))
                if not spent[-1].needs_room:
                    return spent[-1]
            except openai.BadRequestError as error:
                # Some versions of Ollama refuse the switch.
                if served.server != "library" or not re.search("think|reasoning", str(error)):
                    raise
            self._thinkers.add(served.model)
        spent.append(_completion(self._send(_request(served, question, thinks=True))))
        return spent[-1]

    def _send(self, request: dict[str, Any]) -> Any:
        """Send a request, retrying here and not in the library.

        The library also retries after a time-out, which would triple the wait for a version.
        """
        for attempt in range(_RETRIES):
            try:
                return self._client.chat.completions.create(**request)
            except openai.APITimeoutError:
                raise
            except (openai.APIConnectionError, openai.RateLimitError, openai.InternalServerError):
                time.sleep(random.uniform(0.25, 0.5) * 2**attempt)
        return self._client.chat.completions.create(**request)

    @contextmanager
    def _named_failures(self, structured: bool = False) -> Iterator[None]:
        """Turn the library's errors into memfold's. A server's message may quote the prompt, so it is left out."""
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
            if status in (401, 403):
                raise Misconfigured(f"{prefix}_API_KEY: {where} refused the key ({status}).") from None
            if status == 429 or status >= 500:
                raise Unavailable(f"Status {status} from {where}.") from None
            raise Misconfigured(
                f"Status {status} from {where}. Check {prefix}_URL (it ends in /v1) and {prefix}_MODEL"
                + (", and that the server supports json_schema replies." if structured else ".")
            ) from None
        except ValueError:
            raise Unavailable(f"The reply of {where} is not JSON.") from None


def _server(entry: dict[str, Any]) -> str:
    """Identify the server from a listed model. Only Azure lists a model's capabilities in place of its owner."""
    return str(entry.get("owned_by") or ("azure" if entry.keys() & {"capabilities", "lifecycle_status"} else None))


def _request(served: Served, question: Question, thinks: bool) -> dict[str, Any]:
    request: dict[str, Any] = {
        "model": served.model,
        # The fixed instructions go first, where the prefix cache can reuse them.
        "messages": [{"role": "system", "content": question.system}, {"role": "user", "content": question.user}],
    }
    if question.schema is not None:
        shape = {"name": "reply", "schema": question.schema, "strict": True}
        request["response_format"] = {"type": "json_schema", "json_schema": shape}
    return request | _dialect(served, question, thinks)


def _dialect(served: Served, question: Question, thinks: bool) -> dict[str, Any]:
    if served.server in _OPENAI:
        # OpenAI refuses fields that it does not know, and its reasoning models refuse a temperature.
        # No value of `reasoning_effort` suits all its models, so each is given room.
        return {"max_completion_tokens": question.most + _THINKING_TOKENS}
    no_thinking = {"chat_template_kwargs": {"enable_thinking": False}}
    extras = {
        "vllm": no_thinking | {"cache_salt": question.salt},
        "llamacpp": no_thinking,
        "library": None if thinks else {"reasoning_effort": "none"},
    }
    fields = {"temperature": 0, "extra_body": extras.get(served.server)}
    if thinks and served.server in _SELF_HOSTED and served.window < 2 * _THINKING_TOKENS:
        # No token limit is sent, so the window sets it. Older versions of vLLM refuse a limit that exceeds the window.
        return fields
    return fields | {"max_tokens": question.most + (_THINKING_TOKENS if thinks else 0)}


def _completion(reply: Any) -> Completion:
    """Read a reply. A server may leave out any field, and the library then gives None for it."""
    choice = next(iter(getattr(reply, "choices", None) or ()), None)
    message, finish = getattr(choice, "message", None), getattr(choice, "finish_reason", None)
    usage = getattr(reply, "usage", None)
    hidden = getattr(getattr(usage, "completion_tokens_details", None), "reasoning_tokens", None)
    return Completion(
        text=getattr(message, "content", None) or "",
        cut_off=finish == "length",
        input_tokens=getattr(usage, "prompt_tokens", None) or 0,
        output_tokens=getattr(usage, "completion_tokens", None) or 0,
        reasoned=any((hidden, getattr(message, "reasoning", None), getattr(message, "reasoning_content", None))),
        filtered=finish == "content_filter",
    )
