"""One workload through the compose file's own commands, watched by a real Prometheus."""

import itertools
import re
from contextlib import suppress

import httpx
import psycopg
import pytest
import yaml

from tests.deploy.compose import ROOT, read_compose, swapped
from tests.deploy.smoke import DASHBOARDS, EVENTS, run_workload, values, wait_for_scrapes
from tests.deploy.stack import Stack
from tests.support.llm import ScriptedLlm, fact, facts, lines_of
from tests.support.processes import wait_until

pytestmark = pytest.mark.timeout(600)

GRAFANA_VARIABLES = {"$__rate_interval": "10m", "$__range": "10m", "$input_price": 1, "$output_price": 2}


def uneven():
    """A model whose first reply is not JSON, and whose others each hold one made-up note beside true ones."""
    calls = itertools.count()

    def script(request):
        lines = lines_of(request)
        true = [fact(text.partition(". ")[0], number) for number, _, text in lines[:4]]
        return facts(*true, fact("Owns 917 llamas.", lines[0][0])) if next(calls) else "Sorry."

    return script


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with ScriptedLlm(uneven()) as llm:
        settings = {"MEMFOLD_LLM_URL": llm.url, "MEMFOLD_TARGET_TOKENS": 800}
        services = read_compose(folder, **settings)["services"]
        llm.key = services["vllm"]["environment"]["VLLM_API_KEY"]
        with Stack(services, folder) as stack:
            stack.up()
            yield stack


@pytest.fixture(scope="module")
def prometheus(stack):
    """After the workload."""
    with httpx.Client(base_url=stack.url("prometheus"), trust_env=False, timeout=30) as client:
        try:
            wait_for_scrapes(client, workers=1)
            run_workload(stack.url("server"), stack.key, stack.env["MEMFOLD_REDIS_URL"])
        except TimeoutError as error:
            error.add_note(stack.logs())
            raise
        for query in ("sum(memfold_erasures_total) > 0", "sum(memfold_version_tokens_total) > 0"):
            wait_until(lambda query=query: values(client, query), 60, query)
        yield client


def exported(prometheus):
    return {name for name in prometheus.get("/api/v1/label/__name__/values").json()["data"] if "memfold_" in name}


def test_the_work_of_celerys_processes_is_counted_once(prometheus):
    assert values(prometheus, 'sum(memfold_events_total{outcome="accepted"})') == [EVENTS]
    assert values(prometheus, 'memfold_runs_total{job="memfold-worker", trigger="tokens", outcome="done"}') == [1]
    assert values(prometheus, 'sum(memfold_llm_replies_refused_total{reason="not_json"})') == [1]
    assert values(prometheus, "sum(memfold_recall_scans_total)") == [0]


def test_every_dashboard_query_returns_data(prometheus):
    targets = [target for dashboard in DASHBOARDS for panel in dashboard["panels"] for target in panel["targets"]]
    queries = [swapped(target["expr"], GRAFANA_VARIABLES) for target in targets]

    def empty():
        return [query for query in queries if not values(prometheus, query)]

    with suppress(TimeoutError):  # The assertion names them.
        wait_until(lambda: not empty(), 15)
    assert empty() == []


@pytest.mark.parametrize(
    "counter",
    [
        'memfold_runs_total{trigger="tokens", outcome="done"}',
        'memfold_llm_replies_refused_total{reason="not_json"}',
        'memfold_erasures_total{scope="event"}',
        'memfold_request_seconds_count{route="recall"}',
    ],
)
def test_a_rate_sees_the_first_event_of_its_kind(prometheus, counter):
    assert values(prometheus, f"sum(rate({counter}[10m])) > 0")


def test_alerts_read_metrics_that_exist_and_none_fires(prometheus):
    rules = [rule for group in prometheus.get("/api/v1/rules").json()["data"]["groups"] for rule in group["rules"]]
    selectors = {found for rule in rules for found in re.findall(r"memfold_\w+(?:\{.*?\})?", rule["query"])}
    assert selectors
    assert [selector for selector in selectors if not values(prometheus, f"last_over_time({selector}[5m])")] == []
    assert [rule["name"] for rule in rules if rule["health"] != "ok" or rule["state"] == "firing"] == []


def test_the_manual_lists_every_metric_once(prometheus):
    listed = re.findall(r"^\| `(memfold_\w+)`", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted({re.sub("_(bucket|count|sum)$", "", name) for name in exported(prometheus)})


def test_no_series_names_the_user(prometheus):
    series = prometheus.get("/api/v1/series", params={"match[]": '{job=~".+"}'}).raise_for_status().text
    assert "memfold_runs_total" in series
    assert "noor" not in series.lower()


def test_the_query_that_scales_workers_counts_users_who_are_due(stack, prometheus):
    scaler, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes/scaling.yaml").read_text())
    query = scaler["spec"]["triggers"][0]["metadata"]["query"]
    with psycopg.connect(stack.env["MEMFOLD_DATABASE_URL"]) as database, database.transaction(force_rollback=True):
        for offset, due in (("-1 minute", 1), ("1 minute", 0)):
            database.execute("UPDATE users SET due_at = now() + %s::interval", [offset])
            assert database.execute(query).fetchone() == (due,)
