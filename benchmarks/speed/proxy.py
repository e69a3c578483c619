"""The chat proxy, in front of a scripted model server that answers at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks.speed.reads import BETWEEN_TURNS, QUERIES, client, prepare
from benchmarks.speed.rig import Row, percentiles, seconds
from tests.support.processes import Memfold, wait_until
from tests.support.upstream import Answer, ScriptedUpstream, event, streamed

STREAMS = 50
TOKENS_A_SECOND = 20


@contextmanager
def _proxy(rig):
    with ScriptedUpstream() as upstream:
        env = {"MEMFOLD_DATABASE_URL": rig.postgres.new_database(), "MEMFOLD_CHAT_URL": upstream.url}
        with Memfold.serve(env) as server, client(server) as http:
            prepare(http)
            yield upstream, http


def _messages(n):
    return [{"role": "user", "content": QUERIES[n % len(QUERIES)]}]


def _to_first_token(http, base, n):
    started = time.perf_counter()
    body = {"model": "any", "stream": True, "user": "ana", "messages": _messages(n)}
    with http.stream("POST", f"{base}/chat/completions", json=body) as reply:
        arrivals = [time.perf_counter() for _ in reply.iter_raw()]
    assert reply.headers.get("X-Memfold-Memory", "added") == "added"
    return arrivals[0] - started


def first_token(rig):
    with _proxy(rig) as (upstream, http):

        def after_a_write(n, action):
            # Each chat writes to the memory, so a fair `messages` call also comes after a write.
            http.post("/v1/users/ana/events", json={"events": [{"text": f"That was question {n}.", "role": "user"}]})
            time.sleep(BETWEEN_TURNS)
            return action(n)

        def messages(n):
            return seconds(lambda: http.post("/v1/users/ana/messages", json={"messages": _messages(n)}))

        actions = (messages, lambda n: _to_first_token(http, "/v1", n))
        # The two take turns to go first, because the second finds the query's words in the caches.
        times = {action: [] for action in actions}
        for n in range(max(4, rig.size(60))):
            for action in actions[:: 1 if n % 2 else -1]:
                times[action].append(after_a_write(n, action))
        direct = percentiles([_to_first_token(http, upstream.url, n) for n in range(40)])[0]
    baseline, through = (percentiles(times[action])[0] for action in actions)
    added = through - direct
    work = "what the proxy adds to the first token"
    yield Row(work, f"{added:.1f} ms", f"one `messages` call: {baseline:.1f} ms", added / baseline)


class _Pause(threading.Event):
    """The time between two tokens, until it is set."""

    def wait(self, timeout=None):
        return super().wait(1 / TOKENS_A_SECOND)


def many_streams(rig):
    with _proxy(rig) as (upstream, http), ThreadPoolExecutor(STREAMS) as pool:

        def contexts():
            return percentiles([seconds(http.get, "/v1/users/ana/context") for _ in range(300)])

        def tokens():
            while not pause.is_set():
                yield from (event({"content": "word "}), pause)
            yield from streamed("The end.")

        idle, pause = contexts(), _Pause()
        upstream.script = lambda _: Answer(tokens())
        streams = [pool.submit(_to_first_token, http, "/v1", n) for n in range(STREAMS)]
        try:
            wait_until(lambda: len(upstream.seen) == STREAMS, 120, "every stream to start")
            busy = contexts()
        finally:
            pause.set()
        for stream in streams:
            stream.result()
    spread = "p50 {:.1f} ms, p95 {:.1f} ms".format
    work = f"`context` during {STREAMS} streams of {TOKENS_A_SECOND} tokens a second"
    yield Row(work, spread(*busy), f"idle: {spread(*idle)}", busy[0] / idle[0])
