"""The shipped manifests, at their largest and in mid-rollout, fit a Postgres that nobody has tuned."""

import math
from contextlib import ExitStack, suppress

import psycopg
import pytest
import sqlalchemy as sa
import yaml

from memfold_engine.engine import Engine
from memfold_engine.settings import load_settings
from memfold_schemas.errors import Unavailable
from memfold_worker import tasks
from tests.deploy.compose import ROOT

KEDA, FOR_PEOPLE = 1, 5


def manifest(name):
    return next(yaml.safe_load_all((ROOT / f"deploy/kubernetes/{name}.yaml").read_text()))["spec"]


def most_connections(engine):
    """Counted by taking all that it will give."""
    backends = set()
    with ExitStack() as held:
        for take in (engine.database.read, engine.database.write):
            with suppress(Unavailable):
                while True:
                    backends.add(held.enter_context(take()).scalar(sa.select(sa.func.pg_backend_pid())))
    engine.close()
    return len(backends)


@pytest.fixture
def of_pod(postgres_url, monkeypatch):
    create = sa.create_engine
    monkeypatch.setattr(sa, "create_engine", lambda *given, **named: create(*given, **named, pool_timeout=0.01))
    monkeypatch.setenv("MEMFOLD_DATABASE_URL", postgres_url)

    def count(deployment):
        (container,) = deployment["template"]["spec"]["containers"]
        flags = dict(flag.split("=") for flag in container["args"] if "=" in flag)
        children = int(flags.get("--concurrency", 0)) + ("beat" in flags.get("--roles", ""))
        with monkeypatch.context() as patch:
            for variable in container.get("env", []):
                patch.setenv(variable["name"], variable["value"])
            return most_connections(Engine(load_settings())) + children * most_connections(tasks._engine.__wrapped__(0))

    return count


def test_the_most_pods_cannot_use_up_the_default_connections(of_pod, postgres_url):
    needed = KEDA + FOR_PEOPLE
    for deployment in map(manifest, ("server", "worker", "beat")):
        replicas = deployment.get("replicas") or manifest("scaling")["maxReplicaCount"]
        surge = deployment.get("strategy", {}).get("rollingUpdate", {}).get("maxSurge", math.ceil(replicas / 4))
        needed += (replicas + surge) * of_pod(deployment)
    with psycopg.connect(postgres_url) as connection:
        allowed, reserved = (
            int(connection.execute("SELECT boot_val FROM pg_settings WHERE name = %s", [name]).fetchone()[0])
            for name in ("max_connections", "superuser_reserved_connections")
        )
    assert needed <= allowed - reserved
