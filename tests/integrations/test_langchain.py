import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeListChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from memfold.langchain import MemfoldMiddleware, MemfoldRetriever


class Listening(FakeListChatModel):
    prompts: list = []  # noqa: RUF012 - pydantic copies it.

    def _call(self, messages, *args, **kwargs):
        self.prompts.append(messages)
        return super()._call(messages, *args, **kwargs)


def test_the_retriever_returns_notes_as_documents(client, user):
    client.send_many([{"user": user, "id": "a", "text": "I play the oboe."}, {"user": user, "text": "It rained."}])
    best = MemfoldRetriever(user=user, client=client).invoke("Which instrument?")[0]
    assert (best.page_content, best.metadata["sources"]) == ("I play the oboe.", ["a"])


def test_the_retriever_keeps_to_its_filter(client, user):
    for name in ("oboe", "tuba"):
        client.send(user, f"I play the {name}.", metadata={"brass": name == "tuba"})
    found = MemfoldRetriever(user=user, client=client, where={"brass": False}).invoke("Do I play the tuba?")
    assert [document.page_content for document in found] == ["I play the oboe."]


@pytest.mark.parametrize(
    "invoke", [lambda agent, *a, **k: agent.invoke(*a, **k), lambda agent, *a, **k: asyncio.run(agent.ainvoke(*a, **k))]
)
def test_an_agent_remembers_from_one_thread_to_the_next(client, user, invoke):
    model = Listening(responses=["Noted.", "The oboe."])
    middleware = MemfoldMiddleware(lambda runtime: runtime.context["user"], client=client)
    agent = create_agent(model, system_prompt="Be brief.", middleware=[middleware])
    for said in ("I play the oboe.", "Which instrument do I play?"):
        invoke(agent, {"messages": [{"role": "user", "content": said}]}, context={"user": user})
    first, second = ([message.text for message in prompt] for prompt in model.prompts)
    assert first == ["Be brief.", "I play the oboe."]
    assert (second[0], second[-1]) == ("Be brief.", "Which instrument do I play?")
    assert "user: I play the oboe." in second[1]
    assert [event.role for event in client.all_events(user)] == ["user", "assistant"] * 2


class Calling(FakeMessagesListChatModel):
    prompts: list = []  # noqa: RUF012 - pydantic copies it.

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.prompts.append("\n".join(message.text for message in messages))
        return super()._generate(messages, *args, **kwargs)


def track(order: int) -> str:
    """Find a parcel."""
    return "It waits at the Utrecht depot."


def test_an_agents_tool_work_is_kept_by_thread_and_live_turns_are_told_once(client, user):
    client.send(user, "I live in Ghent.")
    client.compress(user, wait=True)
    call = AIMessage("", tool_calls=[{"id": "c1", "name": "track", "args": {"order": 881}}])
    model = Calling(responses=[call, *map(AIMessage, ["Nearly there.", "Tomorrow.", "In a depot."])])
    middleware = [MemfoldMiddleware(user, client=client)]
    agent = create_agent(model, [track], system_prompt="Be brief.", middleware=middleware, checkpointer=InMemorySaver())
    for thread, said in ((1, "Track my kettle."), (1, "When will it come?"), (2, "Where is my parcel?")):
        agent.invoke({"messages": [{"role": "user", "content": said}]}, {"configurable": {"thread_id": thread}})
    for prompt in model.prompts[1:]:
        assert prompt.startswith("Be brief.")
        assert [prompt.count(words) for words in ("Ghent", "kettle", "Utrecht")] == [1, 1, 1]
    stored = [f"{event.conversation} {event.role}" for event in client.all_events(user)][1:]
    assert stored == ["1 user", "1 tool", "1 tool", "1 assistant", "1 user", "1 assistant", "2 user", "2 assistant"]
