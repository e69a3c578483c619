"""Send events to a real set-up while its parts are killed, paused and restarted, then check that nothing was lost.

python -m benchmarks.chaos [--seed N] [--events N] [--users N] [--faults N]
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice

import sqlalchemy as sa

from memfold import Client, Producer
from memfold_engine.engine import Engine
from memfold_engine.prompt.rendering import render
from memfold_engine.settings import load_settings
from memfold_engine.storage import notes, outbox, overview, tables, users, versions
from memfold_engine.storage.index import Shelf
from memfold_schemas.errors import Unavailable
from tests.support.llm import ScriptedLlm, fact, facts, lines_of
from tests.support.processes import Memfold, wait_until
from tests.support.servers import Postgres, Redis

BUDGET = 300
LEASE_SECONDS = 3
LLM_TIMEOUT_SECONDS = 2
FAULTS = ("kill_worker", "kill_server", "crash_redis", "crash_postgres", "pause_worker", "hang_llm")
_BATCH = 25
_BURSTS = 3
_PATIENCE_SECONDS = 900
_VERBS = ("bought", "painted", "sold", "repaired", "borrowed", "lost")
_THINGS = ("bikes", "lamps", "chairs", "kettles", "books", "boats", "clocks")


def make_events(rng, count, user_count):
    """Each user's events come in a few bursts, in no order of time."""
    start, bursts = datetime(2025, 1, 1, tzinfo=UTC), [[] for _ in range(user_count * _BURSTS)]
    for number in range(count):
        bursts[number % len(bursts)].append(
            {
                "user": f"user-{number % user_count}",
                "id": f"e{number // user_count}",
                "speaker": "Ana",
                "text": f"I {rng.choice(_VERBS)} {number} {rng.choice(_THINGS)}.",
                "time": start + timedelta(minutes=rng.randrange(10_000)),
            }
        )
    rng.shuffle(bursts)
    return [event for burst in bursts for event in burst]


def _last_line_only(request):
    return facts(*(fact(text[2:], number) for number, _, text in lines_of(request)[-1:]))


class SetUp:
    """Postgres, Redis, a scripted LLM, a server and two workers. Each fault is a method that also ends it."""

    def __init__(self, stack, rng):
        self.rng = rng
        self.postgres, self.redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        self.llm = stack.enter_context(ScriptedLlm(_last_line_only))
        self.settings = {
            "database_url": self.postgres.new_database(),
            "redis_url": self.redis.url,
            "llm_url": self.llm.url,
            "llm_timeout_seconds": LLM_TIMEOUT_SECONDS,
            "target_tokens": BUDGET,
            "lease_seconds": LEASE_SECONDS,
            "trigger_idle_seconds": 3,
            "retry_seconds": 0.5,
            "sweep_seconds": 0.5,
            "threads": 1,
        }
        env = {f"MEMFOLD_{name.upper()}": value for name, value in self.settings.items()}

        def start(kind, key, *flags):
            # The LLM's key tells which process is calling it.
            return stack.enter_context(kind(env | {"MEMFOLD_LLM_API_KEY": key}, *flags))

        with ThreadPoolExecutor() as pool:  # All three migrate the empty database at once.
            started = [pool.submit(start, Memfold.serve, "server")]
            started += [pool.submit(start, Memfold.worker, number, "--concurrency", 1) for number in range(2)]
        self.server, *self.workers = [future.result() for future in started]
        self.engine = stack.enter_context(
            closing(Engine(load_settings(**self.settings, home=self.server.folder / "home")))
        )
        self.producer = stack.enter_context(Producer(self.redis.url))
        self.client = stack.enter_context(Client(self.server.url))

    def send(self, events, rng):
        """As an app would: by either way in, and again until it is acknowledged."""
        for start in range(0, len(events), _BATCH):
            way, batch = rng.choice([self.producer, self.client]), events[start : start + _BATCH]
            wait_until(lambda: _acknowledged(way, batch), _PATIENCE_SECONDS, "an acknowledgement")  # noqa: B023
            time.sleep(0.1)

    def kill_worker(self):
        worker = self._hold_a_run()
        worker.kill()
        self.llm.wake()
        worker.start()

    def kill_server(self):
        _crash(self.server)

    def crash_redis(self):
        _crash(self.redis)

    def crash_postgres(self):
        _crash(self.postgres)

    def pause_worker(self):
        worker = self._hold_a_run()
        worker.pause()
        self.llm.wake()
        with self.engine.database.read() as connection:
            token = tables.users.c.lease_token
            held = list(connection.scalars(sa.select(token).where(token.is_not(None))))
        time.sleep(LEASE_SECONDS)
        _wait_briefly(lambda: not self.count(token.in_(held)))
        worker.resume()

    def hang_llm(self):
        self._hold_a_run()
        time.sleep(LLM_TIMEOUT_SECONDS + 1)
        self.llm.wake()

    def _hold_a_run(self):
        """Hang the LLM, and return a worker that is in mid-run waiting for it; or any, if no run comes."""
        self.llm.hang()
        self.llm.keys_seen.clear()
        fallback = self.rng.choice(self.workers)
        calling = _wait_briefly(lambda: [w for n, w in enumerate(self.workers) if f"Bearer {n}" in self.llm.keys_seen])
        return calling[0] if calling else fallback

    def count(self, condition):
        with self.engine.database.read() as connection:
            return connection.scalar(sa.select(sa.func.count()).where(condition))

    def is_at_rest(self):
        time.sleep(0.3)
        user = tables.users.c
        if self.engine.stream.length() or self.count(
            (user.new_events > 0) | user.has_open_run | user.upgrade_at.is_not(None)
        ):
            return False
        with self.engine.database.read() as connection:
            return not outbox.backlog(connection).users


def _wait_briefly(predicate):
    with suppress(TimeoutError):
        return wait_until(predicate, 12)
    return None


def _crash(process):
    process.kill()
    process.start()


def _acknowledged(way, batch):
    try:
        way.send_many(batch)
    except Unavailable:
        time.sleep(0.2)
        return False
    return True


def check_events(connection, sent):
    """Every acknowledged event is stored once, and nothing else is."""
    query = sa.select(tables.users.c.name, tables.events.c.id, tables.events.c.text).join_from(
        tables.events, tables.users
    )
    stored = Counter(map(tuple, connection.execute(query)))
    wanted = Counter((event["user"], event["id"], event["text"]) for event in sent)
    if stored != wanted:
        yield f"{(wanted - stored).total()} events are lost and {(stored - wanted).total()} are extra"
    if count := overview.dead_letter_count(connection) + overview.set_aside_count(connection):
        yield f"{count} sound events were set aside or became dead letters"


def check_versions(engine, connection, user):
    """Every version is whole and within budget, and none is missing from the chain."""
    seqs = dict(connection.execute(sa.select(tables.events.c.id, tables.events.c.seq).filter_by(user_id=user.id)).all())
    found = versions.newest_first(connection, user.id)
    for number, version in zip(range(user.version or 0, 0, -1), found, strict=False):
        summary, entries = version.summary, list(notes.load(connection, user.id, version.notes).values())
        cited = {seqs.get(source, float("inf")) for entry in entries for source in entry.note.sources}
        whole = (
            summary.version == number and 0 < len(entries) == summary.note_count and max(cited) <= version.through_seq
        )
        if not whole:
            yield f"version {number} of {user.name} is not whole"
        if not engine.tokenizer.count(render(entries)) == summary.tokens <= BUDGET:
            yield f"version {number} of {user.name} is over budget or miscounted"
    if not found or found[0].summary.events != len(seqs) or found[0].through_seq != max(seqs.values()):
        yield f"{user.name} is not compressed up to their last event"


def check_index(engine, connection, user):
    """The index holds a passage for each event, the current version's notes, and nothing else."""
    keys = dict(
        connection.execute(sa.select(tables.passages.c.key, tables.passages.c.seq).filter_by(user_id=user.id)).all()
    )
    if len(set(keys.values())) != user.events or engine.index.numbers(Shelf(user.id, "passages")) != keys.keys():
        yield f"the index's passages differ from SQL for {user.name}"
    if engine.index.numbers(Shelf(user.id, "notes")) != set(versions.current_notes(connection, user)):
        yield f"the index's notes differ from SQL for {user.name}"


def _inspect(set_up, sent):
    engine = set_up.engine
    with engine.database.read() as connection:
        violations = list(check_events(connection, sent))
        everyone = users.page(connection, "default", "", "", len(sent))
        for user in everyone:
            violations += [*check_versions(engine, connection, user), *check_index(engine, connection, user)]
    logged = [line for process in (set_up.server, *set_up.workers) for line in process.log().splitlines()]
    actions = Counter(json.loads(line)["action"] for line in logged if line.startswith("{") and line.endswith("}"))
    return {
        "violations": violations,
        "events": sum(user.events for user in everyone),
        "users": len(everyone),
        "versions": sum(user.version or 0 for user in everyone),
        "runs_with_an_error": set_up.count(tables.runs.c.error.is_not(None)),
        "runs_without_the_llm": set_up.count(tables.runs.c.llm_error.is_not(None)),
        "late_turns_refused": actions["run_overtaken"],
    }


def run(seed, event_count, user_count, fault_count):
    """The seed fixes the events and the faults. Where in the work each fault lands is up to the scheduler."""
    rng = random.Random(seed)
    events, faults = make_events(rng, event_count, user_count), list(islice(cycle(FAULTS), fault_count))
    rng.shuffle(faults)
    started = time.monotonic()
    with ThreadPoolExecutor(1) as sender, ExitStack() as stack:
        set_up = SetUp(stack, rng)
        for number, fault in enumerate(faults):
            share = events[number * event_count // fault_count : (number + 1) * event_count // fault_count]
            sending = sender.submit(set_up.send, share, random.Random(rng.random()))
            time.sleep(rng.uniform(0, 0.1 * len(share) / _BATCH))
            print(f"{time.monotonic() - started:4.0f} s  {fault}", file=sys.stderr, flush=True)
            getattr(set_up, fault)()
            sending.result()
        last_fault = time.monotonic()
        wait_until(set_up.is_at_rest, _PATIENCE_SECONDS, "the work to end")
        seconds = {
            "seconds": round(time.monotonic() - started),
            "seconds_to_rest": round(time.monotonic() - last_fault),
        }
        ended = [f"{p.name} ended by itself" for p in (set_up.server, *set_up.workers) if not p.running]
        set_up.server.kill()  # The index admits one process, and must be whole on disk without a clean stop.
        report = _inspect(set_up, events)
    report["violations"] += ended
    return report | seconds | {"faults": dict(Counter(faults))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seed": 1, "events": 20_000, "users": 50, "faults": 30}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    report = run(given.seed, given.events, given.users, given.faults)
    print(json.dumps(report, indent=2))
    return bool(report["violations"])


if __name__ == "__main__":
    sys.exit(main())
