"""Requests that schemathesis makes up from the OpenAPI schema, valid and not, never meet a server error."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

from memfold import Client
from tests.support.engines import example_chat
from tests.support.processes import Memfold

EXAMPLES = int(os.environ.get("API_EXAMPLES", "5"))


@pytest.mark.timeout(max(240, 10 * EXAMPLES))
def test_no_generated_request_meets_a_server_error(postgres_url):
    sent = []
    with Memfold.serve({"MEMFOLD_DATABASE_URL": postgres_url}) as server, Client(server.url) as client:
        for result in schemathesis.openapi.from_url(f"{server.url}/openapi.json").get_all_operations():
            client.send_many([event | {"user": "ana"} for event in example_chat(3)], restore=True)
            client.compress("ana")
            _exercise(result.ok(), sent)
    assert {200, 204, 404, 422} <= set(sent)


def _exercise(operation, sent):
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(st.one_of(modes), st.booleans())
    def send(case, known_user):
        if known_user and "user" in (case.path_parameters or {}):
            case.path_parameters["user"] = "ana"
        sent.append(case.call_and_validate(checks=[not_a_server_error]).status_code)

    send()
