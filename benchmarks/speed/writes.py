"""From the app to Redis, to Postgres, to the index."""

import json
from statistics import median

import psycopg
import redis

from benchmarks.speed import corpus
from benchmarks.speed.rig import against, in_turn, seconds
from memfold import Producer
from memfold_schemas.events import STREAM
from memfold_worker.intake import Intake
from tests.support.engines import Memory

ROUNDS, BATCH, USERS = 5, 1000, 50
FIELDS = ("id", "text", "time", "speaker", "conversation")
BARE_INSERT = (
    f"INSERT INTO events (user_id, seq, {', '.join(FIELDS)}, utc_offset, tokens, pinned) "
    "VALUES (%s, %s, %s, %s, %s, %s, %s, 0, 30, false)"
)


def interleaved(count, start=0):
    """As a busy app sends them: every batch holds events of all its users."""
    histories = [corpus.events(count // USERS, f"user-{n}", start // USERS) for n in range(USERS)]
    return [event for moment in zip(*histories, strict=True) for event in moment]


def rates(work, count, ours, baseline, name):
    return against(work, f"{count / ours:,.0f}/s", f"{name}: {count / baseline:,.0f}/s", baseline / ours)


def producer(rig):
    events = interleaved(rig.size(30_000))
    payloads = [json.dumps(event) for event in events]

    def bare(_):
        for start in range(0, len(payloads), BATCH):
            pipeline = client.pipeline(transaction=False)
            for payload in payloads[start : start + BATCH]:
                pipeline.xadd(STREAM, {"event": payload})
            pipeline.execute()

    with Producer(rig.redis.url) as ours, redis.Redis.from_url(rig.redis.url) as client:
        times = in_turn(ROUNDS, lambda _: ours.send_many(events), bare)
    rig.redis.flush()
    yield rates("`Producer`, batched", len(events), *map(median, times), "bare pipelined `XADD`")


def intake(rig):
    count = rig.size(20_000)
    engine, twin = rig.engine(redis_url=rig.redis.url), rig.engine()
    ids = {}
    for event in interleaved(USERS):
        memory = Memory(twin, event["user"])
        memory.say("Hello")
        ids[event["user"]] = memory.row().id
    reader = Intake(engine, engine.stream)

    def drain():
        while engine.stream.length():
            reader.step()

    def bare(rows):
        for start in range(0, len(rows), BATCH):
            connection.cursor().executemany(BARE_INSERT, rows[start : start + BATCH])
            connection.commit()

    ours, baseline = [], []
    with Producer(rig.redis.url) as app, psycopg.connect(twin.settings.database_url) as connection:
        for start in range(0, ROUNDS * count, count):
            events = interleaved(count, start)
            app.send_many(events)
            ours.append(seconds(drain))
            rows = [(ids[e["user"]], seq, *(e[name] for name in FIELDS)) for seq, e in enumerate(events, start + 2)]
            baseline.append(seconds(bare, rows))
    yield rates("stream → Postgres", count, median(ours), median(baseline), "bare batched insert")


def searchable(rig):
    count = rig.size(1500)
    memory = Memory(rig.engine())
    memory.index()
    batches = [corpus.events(count, start=n * count) for n in range(ROUNDS)]
    texts = [[event["text"] for event in batch] for batch in batches]

    def ours(n):
        memory.send(batches[n])
        memory.index()

    with rig.peer("mem0_add") as add:
        embed = memory.engine.embedder.embed
        rounds = [(seconds(ours, n), seconds(embed, texts[n]), add(texts[n])) for n in range(ROUNDS)]
    took, alone, peer = map(median, zip(*rounds, strict=True))
    yield rates("event → searchable", count, took, alone, "the embedder alone")
    yield rates("event → searchable", count, took, peer, "mem0 `add(infer=False)`")
