"""Compression, and how it grows with histories, versions, users and workers."""

import json
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from statistics import mean

import psycopg
import sqlalchemy as sa

from benchmarks.speed import corpus
from benchmarks.speed.rig import Row, against, as_the_command_does, in_turn, load, percentiles, seconds
from memfold_engine.engine import Engine
from memfold_engine.runs.turns import request_run
from memfold_engine.storage import overview, runs, tables, users, versions
from memfold_engine.storage.columns import now
from memfold_worker import tasks
from tests.support.engines import Memory
from tests.support.processes import Memfold, wait_until

RUNS_OF_20, RUNS_OF_2 = 10, 30


def one_user(rig):
    events = json.loads(rig.history.read_bytes().splitlines()[0])["events"] if rig.history else corpus.events(500)
    engine = rig.engine()
    warm = Memory(engine, "warm")
    load(warm, 300)
    warm.compress(500)
    memory = Memory(engine)
    stored = seconds(memory.send, events)
    ours = stored + seconds(memory.compress, memory.row().source_tokens // 5)
    with rig.peer("llmlingua") as compress:
        peer = compress([f"{event.get('speaker') or event.get('role')}: {event['text']}" for event in events])
    baseline = f"LLMLingua-2: {peer:.1f} s"
    yield against(f"compressing {len(events)} events by 80%", f"{ours:.2f} s", baseline, peer / ours)


def flat_run(rig):
    """These runs amend the version. The rarer run that chooses the whole memory again has a row of its own."""

    def full_run(memory):
        load(memory, 20, start=memory.row().events)
        with memory.engine.database.write() as connection:
            runs.enqueue(connection, user := users.require(connection, memory.owner, lock=True), "schedule")
            users.save(connection, memory.engine.thresholds, user)
        return seconds(memory.work)

    def both_runs(events, released):
        memory = rig.user_with(events)
        new = corpus.events(20, start=memory.row().events)
        memory.send(new)
        return seconds(memory.compress), released(new)

    with rig.released_user_with(2000) as small, rig.released_user_with(20_000) as large:
        rounds = [(*both_runs(2000, small), *both_runs(20_000, large)) for _ in range(RUNS_OF_20)]
    at_2000, released_2000, at_20000, released_20000 = map(mean, zip(*rounds, strict=True))
    work = "a run after 20 new events, at {}".format
    for size, ours, released in (("2,000", at_2000, released_2000), ("20,000", at_20000, released_20000)):
        yield against(work(size), f"{ours:.2f} s", f"version 0.1.0: {released:.2f} s", released / ours)
    yield Row(work("20,000"), f"{at_20000:.2f} s", f"at 2,000: {at_2000:.2f} s", at_20000 / at_2000)
    full = mean(full_run(rig.user_with(20_000)) for _ in range(3))
    yield Row("a run that clusters and chooses the whole memory again, at 20,000", f"{full:.2f} s", "", None)
    for events in (2000, 20_000):
        rig.user_with(events).index()


def replaced_notes(rig):
    memory = rig.user_with(2000)

    def stored_notes():
        user = memory.row()
        with memory.engine.database.read() as connection:
            return set(versions.current_notes(connection, user))

    shares = []
    for _ in range(RUNS_OF_2):
        before = stored_notes()
        load(memory, 2, start=memory.row().events)
        memory.compress()
        shares.append(len(before - stored_notes()) / len(before))
    memory.index()
    ours = f"{mean(shares):.1%} of the version's notes, over {RUNS_OF_2} runs"
    yield Row("notes that a run after two new events replaces", ours, "", None)


def idle_sweep(rig):
    def with_idle_users(count):
        engine = rig.engine(redis_url=rig.redis.url)
        later = now() + timedelta(hours=1)
        rows = [vars(users.User(id=n, tenant="t", name=str(n), due_at=later if n % 2 else None)) for n in range(count)]
        with engine.database.write() as connection:
            connection.execute(tables.users.insert(), rows)
            connection.execute(sa.text("ANALYZE users"))
        app = tasks.make_app(engine.settings)
        return lambda _: tasks.dispatch_due(app, engine)

    times = in_turn(300, with_idle_users(rig.size(100_000)), with_idle_users(1000))
    ours, baseline = (percentiles(side)[0] for side in times)
    yield Row("an idle sweep of 100,000 users", f"{ours:.2f} ms", f"1,000: {baseline:.2f} ms", ours / baseline)


def _compress_alone(settings):
    """In a process of its own, so that the peak memory is this run's."""
    as_the_command_does()
    memory = Memory(Engine(settings))
    _ = memory.engine.model, memory.engine.tokenizer
    took = seconds(memory.compress)
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def first_compression(rig):
    def measure(events):
        memory = Memory(rig.engine())
        load(memory, rig.size(events))
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            return memory, *pool.submit(_compress_alone, memory.engine.settings).result()

    # The small one comes before and after, since the machine's speed drifts while the large one runs.
    (_, before, _), (memory, ours, peak), (_, after, _) = map(measure, (10_000, 100_000, 10_000))
    baseline = (before + after) / 2
    work = "first compression of 100,000 events"
    yield Row(work, f"{ours:.0f} s", f"of 10,000: {baseline:.1f} s", ours / baseline)
    yield Row("peak resident memory of that compression", f"{peak:.2f} GB", "", None)
    with psycopg.connect(memory.engine.settings.database_url) as connection:
        (size,) = connection.execute("SELECT pg_database_size(current_database())").fetchone()
    yield Row("size in Postgres after that compression", f"{size / rig.size(100_000):,.0f} bytes an event", "", None)


def version_bytes(rig):
    memory = Memory(rig.engine())

    def stored():
        sizes = "SELECT sum(pg_column_size({0}.*)), count(*) FROM {0}".format
        with psycopg.connect(memory.engine.settings.database_url) as connection:
            (notes, count), (versions, _) = (connection.execute(sizes(t)).fetchone() for t in ("notes", "versions"))
        return notes + versions, count

    load(memory, 400)
    memory.compress()
    first, first_notes = stored()
    for n in range(rig.size(100) - 1):
        load(memory, 2, start=400 + 2 * n)
        memory.compress()
    total, notes = stored()
    ours = f"{total / 1e3:,.0f} kB, {notes:,} notes written"
    baseline = f"the first: {first / 1e3:,.0f} kB, {first_notes} notes"
    yield Row("100 versions, two events apart", ours, baseline, total / first)
    later, at_first = (total - first) / (notes - first_notes), first / first_notes
    work, baseline = (
        "growth of those versions for each note that changed",
        f"a note of the first: {at_first:,.0f} bytes",
    )
    yield Row(work, f"{later:,.0f} bytes", baseline, later / at_first)


def workers(rig):
    count = rig.size(24)

    def rate(processes):
        rig.redis.flush()
        engine = rig.engine()
        env = {"MEMFOLD_DATABASE_URL": engine.settings.database_url, "MEMFOLD_REDIS_URL": rig.redis.url}
        with Memfold.worker(env | {"MEMFOLD_SWEEP_SECONDS": 0.1}, "--concurrency", processes):
            _serve_users(engine, range(-2 * processes, 0))  # Loads the models.
            return count / _serve_users(engine, range(count))

    one, two = rate(1), rate(2)
    yield against("two single-threaded workers", f"{two:.2f} runs/s", f"one: {one:.2f} runs/s", two / one)


def _serve_users(engine, numbers):
    """Seconds from the first request to the last version."""
    memories = [Memory(engine, f"user-{n}") for n in numbers]
    histories = [corpus.events(300, memory.owner.name) for memory in memories]

    def finished():
        with engine.database.read() as connection:
            return sum(overview.finished_runs(connection, timedelta(hours=1)).values())

    def serve(done):
        for memory, history in zip(memories, histories, strict=True):
            memory.send(history)
            request_run(engine, memory.owner, None)
        wait_until(lambda: finished() >= done, 900, "the runs")

    return seconds(serve, finished() + len(memories))
