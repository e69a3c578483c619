"""A retriever and an agent middleware for LangChain. They need the `langchain` extra."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langgraph.config import get_config
from langgraph.runtime import Runtime
from pydantic import Field

from memfold.client import Client
from memfold_schemas.content import text_of, usual_role
from memfold_schemas.notes import Scope, Where
from memfold_schemas.transcript import condensed

_PLACE = "place"


class MemfoldRetriever(BaseRetriever):
    """Recalls from one user's memory, and returns each note as a document, best first."""

    user: str
    budget: int | None = None
    scope: Scope = "all"
    where: Where | None = None
    client: Client = Field(default_factory=Client)

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        notes = self.client.recall(self.user, query, budget=self.budget, scope=self.scope, where=self.where).notes
        return [Document(note.text, metadata=note.model_dump(mode="json", exclude={"text"})) for note in notes]


class MemfoldMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Adds the user's memory to each model call of an agent, and records each finished exchange.

    `user` is a name, or a function that gets one from the agent's runtime. `budget` bounds the memory, and the agent's
    own messages are never shortened. The run's `thread_id` is the conversation.
    """

    def __init__(
        self, user: str | Callable[[Runtime[Any]], str], budget: int = 2000, client: Client | None = None
    ) -> None:
        self._user = user if callable(user) else lambda _: user
        self._budget, self._client = budget, client or Client()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._with_memory(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._with_memory, request))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        said = map(_as_dict, _last_exchange(state["messages"]))
        self._client.record(self._user(runtime), *said, conversation=_thread())

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_memory(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """Ask for the memory with a plain copy of the messages, and put it among the agent's own."""
        own = request.messages
        opening = list(takewhile(lambda message: message.type == "system", own))
        plain = [_as_dict(own[at]) | {_PLACE: at} for at in range(len(opening), len(own))]
        if not plain:
            return request
        user, thread = self._user(request.runtime), _thread()
        laid_out = self._client.messages(user, plain, memory_budget=self._budget, conversation=thread).messages
        system, messages = request.system_message, opening
        for message in laid_out:
            if _PLACE in message:
                messages.append(own[message[_PLACE]])
            elif message["role"] == "system" and messages:
                messages[-1] = _followed_by(messages[-1], message["content"])
            elif message["role"] == "system":
                system = _followed_by(system, message["content"])
            else:
                messages.append((HumanMessage if message["role"] == "user" else AIMessage)(message["content"]))
        return request.override(system_message=system, messages=messages)


def _followed_by(instructions: AnyMessage | None, memory: str) -> SystemMessage:
    own = instructions.content if instructions else ""
    if isinstance(own, list):
        return SystemMessage([*own, {"type": "text", "text": memory}])
    return SystemMessage(f"{own}\n\n{memory}" if own else memory)


def _as_dict(message: AnyMessage) -> dict[str, Any]:
    """Return the message's words, tool calls and result. Pictures and a tool's artifacts are not sent to memfold."""
    plain: dict[str, Any] = {"role": usual_role(getattr(message, "role", message.type)), "content": str(message.text)}
    if isinstance(message, ToolMessage):
        return plain | {"content": condensed(text_of(message.content)), "tool_call_id": message.tool_call_id}
    return plain | {"tool_calls": message.tool_calls} if isinstance(message, AIMessage) else plain


def _thread() -> str | None:
    thread = get_config().get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _last_exchange(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Return the user's last turn and the messages after it."""
    starts = [at for at, message in enumerate(messages) if message.type == "human"]
    return messages[starts[-1] :] if starts else []
