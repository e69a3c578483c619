"""What an erasure costs other users, in the embedded set-up."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median
from tempfile import mkdtemp

from benchmarks.speed import corpus, known_vectors
from benchmarks.speed.reads import QUERIES, client, prepare
from benchmarks.speed.rig import Row, seconds
from memfold_engine.indexer import sync
from tests.support.engines import Memory
from tests.support.processes import Memfold

EVENTS_EACH, HISTORIES, ROUNDS = 20, 100, 5


def _home_with(rig, users):
    """The users share a few histories, so that few texts are embedded."""
    home = mkdtemp(dir=rig.folder)
    engine = rig.engine(home=home, database_url=None)
    # With the index made first, the users' points need no verifying.
    sync.prepare(engine)
    for n in range(users):
        history = corpus.events(EVENTS_EACH, start=n % HISTORIES * EVENTS_EACH)
        Memory(engine, f"user-{n}").send(event | {"user": f"user-{n}"} for event in history)
    with known_vectors.remembering(engine.embedder, rig.vectors):
        Memory(engine).index()
    engine.close()
    return home


def _reads_during_an_erasure(http, user):
    """The erasure's seconds, then the median and the longest of another user's reads meanwhile."""
    times = []
    with ThreadPoolExecutor(1) as pool:
        erasure = pool.submit(seconds, http.delete, f"/v1/users/{user}")
        while not (times and erasure.done()):
            times.append(seconds(_read, http, len(times)))
    return erasure.result(), median(times), max(times)


def _read(http, n):
    http.get("/v1/users/ana/context")
    http.post("/v1/users/ana/recall", json={"query": QUERIES[n % len(QUERIES)]})


def erasure(rig):
    many, few = ({"MEMFOLD_HOME": _home_with(rig, rig.size(users))} for users in (2000, 200))
    with Memfold.serve(many) as large, Memfold.serve(few) as small, client(large) as first, client(small) as second:
        for http in (first, second):
            prepare(http)
            for n in range(20):  # The index catches up meanwhile.
                _read(http, n)
        rounds = [[_reads_during_an_erasure(http, f"user-{n}") for http in (first, second)] for n in range(ROUNDS)]
    ours, baseline = ([median(figure) for figure in zip(*side, strict=True)] for side in zip(*rounds, strict=True))
    works = (
        "erasing one user among 2,000, embedded",
        "another user's context and recall meanwhile, p50",
        "the slowest of those reads",
    )
    for work, own, other in zip(works, ours, baseline, strict=True):
        yield Row(work, f"{1000 * own:,.0f} ms", f"among 200: {1000 * other:,.0f} ms", own / other)
