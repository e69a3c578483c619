"""Recall and context."""

import time
from itertools import cycle, starmap

import httpx

from benchmarks.speed import corpus
from benchmarks.speed.rig import Row, against, in_turn, percentiles, seconds
from tests.support.processes import Memfold

QUERIES = corpus.queries(200)
BETWEEN_TURNS = 0.2


def recall(rig):
    memory = rig.user_with(10_000)
    memory.recall("warm up")
    ours, theirs = [], []
    with rig.peer("mem0_search", [event["text"] for event in corpus.events(rig.size(10_000))]) as search:
        for start in range(0, len(QUERIES), 20):
            ours += [seconds(memory.recall, query) for query in QUERIES[start : start + 20]]
            theirs += map(search, QUERIES[start : start + 20])
    for name, own, other in zip(("p50", "p95"), percentiles(ours), percentiles(theirs), strict=True):
        baseline = f"mem0 `search`: {other:.0f} ms"
        yield against(f"`recall` at 10,000 events, {name}", f"{own:.1f} ms", baseline, other / own)


def flat_recall(rig):
    large, small = rig.user_with(20_000), rig.user_with(2000)
    times = in_turn(len(QUERIES), lambda n: large.recall(QUERIES[n]), lambda n: small.recall(QUERIES[n]))
    ours, baseline = (percentiles(side)[0] for side in times)
    yield Row("`recall` at 20,000 events", f"{ours:.1f} ms", f"at 2,000: {baseline:.1f} ms", ours / baseline)


def context(rig):
    with Memfold.serve({"MEMFOLD_DATABASE_URL": rig.postgres.new_database()}) as server, client(server) as http:
        prepare(http)
        times = in_turn(500, lambda _: http.get("/v1/users/ana/context"), lambda _: http.get("/health"))
        ours, health = (percentiles(side)[0] for side in times)
        yield Row("`context`", f"{ours:.1f} ms", f"`GET /health`: {health:.1f} ms", ours / health)

        def after_a_write(event, path):
            # Each timed context then has one new event, and not also the one that came before the last health check.
            http.get("/v1/users/ana/context")
            time.sleep(BETWEEN_TURNS)
            http.post("/v1/users/ana/events", json={"events": [event]})
            return seconds(http.get, path)

        turns = zip(corpus.events(60, start=400), cycle(("/v1/users/ana/context", "/health")))
        times = list(starmap(after_a_write, turns))
        ours, health = percentiles(times[::2])[0], percentiles(times[1::2])[0]
        baseline = f"`GET /health` then: {health:.1f} ms"
        yield Row("`context`, just after a write", f"{ours:.1f} ms", baseline, ours / health)


def busy_reads(rig):
    with Memfold.serve() as server, client(server) as http:
        prepare(http)

        def read(n):
            http.get("/v1/users/ana/context")
            http.post("/v1/users/ana/recall", json={"query": QUERIES[n % len(QUERIES)]})

        idle = percentiles([seconds(read, n) for n in range(100)])
        http.post("/v1/users/ben/events", json={"events": corpus.events(rig.size(5000), "ben")})
        run = http.post("/v1/users/ben/compress").json()
        busy = []
        while len(busy) < 20 or http.get(f"/v1/users/ben/runs/{run['id']}").json()["state"] != "done":
            busy.append(seconds(read, 100 + len(busy)))
    ours = percentiles(busy)
    spread = "p50 {:.0f} ms, p95 {:.0f} ms".format
    work = "a context and a recall during another user's run, embedded"
    yield Row(work, spread(*ours), f"idle: {spread(*idle)}", ours[0] / idle[0])


def client(server):
    return httpx.Client(base_url=server.url, timeout=600, event_hooks={"response": [httpx.Response.raise_for_status]})


def prepare(http):
    http.post("/v1/users/ana/events", json={"events": corpus.events(400)})
    http.post("/v1/users/ana/compress", json={"wait": True})
