"""A retriever and an agent middleware for LangChain. They need the `langchain` extra."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import AnyMessage, SystemMessage
from langchain_core.retrievers import BaseRetriever
from langgraph.runtime import Runtime
from pydantic import Field

from memfold.client import Client
from memfold_schemas.notes import Scope, Where

_ROLES = {"human": "user", "ai": "assistant"}
# The new turn can be cut short, because it serves only as a query. The agent sends the whole turn to the model.
_QUERY_CHARACTERS = 300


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

    `user` is a name, or a function that gets one from the agent's runtime.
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
        said = [message for message in _last_exchange(state["messages"]) if message.type in _ROLES]
        self._client.record(self._user(runtime), *({"role": _ROLES[m.type], "content": m.text} for m in said))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_memory(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        query = "".join(message.text for message in _last_exchange(request.messages)[:1]).strip()[-_QUERY_CHARACTERS:]
        laid_out = self._client.messages(self._user(request.runtime), query or "?", budget=self._budget, recent=0)
        memory = [{"type": "text", "text": m["content"]} for m in laid_out.messages if m["role"] == "system"]
        own = request.system_message.content_blocks if request.system_message else []
        blocks: list[Any] = [*own, *memory]
        return request.override(system_message=SystemMessage(blocks)) if memory else request


def _last_exchange(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Return the user's last turn and the messages after it."""
    starts = [at for at, message in enumerate(messages) if message.type == "human"]
    return messages[starts[-1] :] if starts else []
