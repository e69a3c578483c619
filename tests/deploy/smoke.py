"""A workload for a running stack. The CI workflow runs it on the containers: python -m tests.deploy.smoke"""

import argparse
import json
import math
import time

import httpx
from dotenv import dotenv_values

from memfold import Producer
from tests.deploy.compose import ROOT
from tests.support.engines import example_chat
from tests.support.processes import wait_until

EVENTS = 80
DASHBOARDS = [json.loads(path.read_text()) for path in sorted((ROOT / "deploy/grafana/dashboards").glob("*.json"))]


def values(prometheus, query):
    """Without NaN, which a panel shows as no data."""
    series = prometheus.get("/api/v1/query", params={"query": query}).raise_for_status().json()["data"]["result"]
    return [value for one in series if not math.isnan(value := float(one["value"][1]))]


def wait_for_scrapes(prometheus, workers):
    for job, count in {"memfold-server": 1, "memfold-worker": workers}.items():
        query = f'sum(up{{job="{job}"}}) == {count}'
        wait_until(lambda query=query: values(prometheus, query), 90, query)


def run_workload(url, key, redis_url):
    """From the stream to a version and a recall. Nobody asks for the first run, so it needs beat.

    The stack must have MEMFOLD_TARGET_TOKENS=800, for so few events to start a run.
    """
    with Producer(redis_url) as producer:
        producer.send_many(event | {"user": "noor"} for event in example_chat(EVENTS))
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=f"{url}/v1", headers=headers, trust_env=False, timeout=90) as api:

        def get(path):
            time.sleep(0.5)  # Polling any faster takes the workers' CPU.
            return api.get(path).raise_for_status().json()

        def settled():
            status = get("/status")
            failing = [component for component in status["components"] if component["state"] == "failing"]
            return not (failing or status["backlog"]["unindexed_users"] or status["backlog"]["stream_entries"])

        version = wait_until(lambda: get("/users/noor/versions")["versions"], 300, "a version")[0]
        assert get("/users/noor/context")["tokens"] < version["source_tokens"]
        wait_until(settled, 120, "an empty backlog, with every component working")
        assert "29:40" in api.post("/users/noor/recall", json={"query": "What is my best parkrun time?"}).json()["text"]
        assert api.delete("/users/noor/events/m-2").status_code == 204


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1)
    workers, env = parser.parse_args().workers, dotenv_values(ROOT / ".env")
    url, login = "http://127.0.0.1:3000/api", {"auth": ("admin", env["GRAFANA_PASSWORD"]), "trust_env": False}
    with (
        httpx.Client(base_url=url, **login) as grafana,
        httpx.Client(base_url=f"{url}/datasources/proxy/uid/prometheus", **login) as prometheus,
    ):
        assert grafana.get("/datasources/uid/prometheus/health").json()["status"] == "OK"
        for dashboard in DASHBOARDS:
            grafana.get(f"/dashboards/uid/{dashboard['uid']}").raise_for_status()
        wait_for_scrapes(prometheus, workers)
        run_workload("http://127.0.0.1:8420", env["MEMFOLD_API_KEY"], f"redis://:{env['REDIS_PASSWORD']}@127.0.0.1/0")
        wait_until(lambda: values(prometheus, 'sum(memfold_runs_total{outcome="done"}) > 0'), 60, "the run's metrics")


if __name__ == "__main__":
    main()
