import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeListChatModel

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
    first, second = (prompt[0].text for prompt in model.prompts)
    assert first == "Be brief."
    assert second.startswith("Be brief.")
    assert "user: I play the oboe." in second
    assert [event.role for event in client.all_events(user)] == ["user", "assistant"] * 2
