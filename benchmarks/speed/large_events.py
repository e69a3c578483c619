"""How the cost of one event grows with its size."""

import base64
import random
import time
import zlib
from statistics import median
from unittest.mock import patch

import numpy as np
import wordfreq

from benchmarks.speed import corpus
from benchmarks.speed.rig import Row
from memfold_engine.text.caches import clear_text_caches
from memfold_engine.values import unit
from tests.support.engines import Memory

SMALL, LARGE = 100_000, 2**20


def _prose(rng, size):
    start = rng.randrange(10**6)
    return "\n\n".join(" ".join(e["text"] for e in corpus.events(5, start=start + 5 * n)) for n in range(size // 400))


def _table(rng, size):
    words = wordfreq.top_n_list("en", 12_000)[300:]
    rows = (f"| {n} | {' | '.join(rng.sample(words, 2))} | {rng.randrange(10**5) / 100} |" for n in range(size // 25))
    return "\n".join(("| id | item | place | price |", "| --- | --- | --- | --- |", *rows))


def _base64(rng, size):
    return base64.b64encode(rng.randbytes(size)).decode()


def _chinese(rng, size):
    words = wordfreq.top_n_list("zh", 5000)
    return "".join("".join(rng.choices(words, k=rng.randint(5, 14))) + rng.choice("，。。") for _ in range(size // 30))


KINDS = {"prose": _prose, "a table": _table, "base64": _base64, "Chinese": _chinese}


def _random_vectors(dimensions):
    """The embedder's cost is the same for each passage, and is so large that it would hide the growth of the rest."""

    def embed(texts):
        drawn = [np.random.default_rng(zlib.crc32(text.encode())).normal(1, 1, dimensions) for text in texts]
        return unit(np.array(drawn))

    return embed


def large_event(rig):
    engine = rig.engine()

    def cpu_seconds(kind, size, seed=0):
        text = KINDS[kind](random.Random(f"{size} {seed}"), size).encode()[:size].decode(errors="ignore")
        memory = Memory(engine, f"{kind} {size} {seed}")
        clear_text_caches()
        engine.tokenizer.forget_words()
        started = time.process_time()
        memory.say(text, role="user")
        memory.compress()
        return time.process_time() - started

    for kind in KINDS:
        with patch.object(engine.embedder, "embed", _random_vectors(len(engine.model.probe))):
            cpu_seconds(kind, 5000)  # Loads the language's word lists.
            before, ours, after = (cpu_seconds(kind, rig.size(size), n) for n, size in enumerate((SMALL, LARGE, SMALL)))
        baseline = median((before, after))
        work = f"one 1 MiB event of {kind}, to a version, without the embedder"
        yield Row(work, f"{ours:.1f} s of CPU", f"100 KB: {baseline:.2f} s", ours / baseline)
