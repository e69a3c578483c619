"""A name that the server answers to is accepted, and any other is named as the fault."""

import pytest

from tests.support.faults import component
from tests.support.llm import MODEL, error, faithful


@pytest.fixture
def azure(llm):
    """Lists the models that could be deployed, and answers only to the name of a deployment."""
    llm.models = [{"id": name, "capabilities": {"chat_completion": True}} for name in ("gpt-4o", "gpt-5-mini")]

    def script(request):
        if request["model"] != "notes-prod":
            return error(404, "The API deployment for this resource does not exist.")
        return (
            error(400, "Unsupported parameter") if {"max_tokens", "temperature"} & set(request) else faithful(request)
        )

    llm.script = script


def test_an_azure_deployment_is_accepted_although_it_is_not_listed(diary, azure):
    memory = diary(llm_model="notes-prod")
    assert component(memory.engine, "llm").state == "ok"
    assert memory.compress(100).cost.notes_accepted == 6


def test_a_misspelt_deployment_is_named_before_any_run(diary, azure):
    found = component(diary(llm_model="notes-prud").engine, "llm")
    assert found.state == "failing"
    assert all(words in found.detail for words in ("MEMFOLD_LLM_MODEL", "does not serve notes-prud"))


def test_a_misspelt_model_on_vllm_is_named_with_the_right_one(diary, llm):
    said = diary(llm_model="scripted/modle").compress(100).llm_error
    assert all(words in said for words in ("MEMFOLD_LLM_MODEL", "scripted/modle", MODEL))
    assert llm.requests == []
