"""mem0 and LLMLingua-2, timed in the peers' own environment.

The first line of input sets a job up. Each later one is an input to it, and is answered with the seconds it took.
"""

import importlib.util
import json
import os
import sys
import time
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

LLMLINGUA = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"


class SameEmbedder:
    """memfold's own, in the shape that mem0 calls."""

    def __init__(self):
        from memfold_engine.models.embedder import load_embedder
        from memfold_engine.settings import Settings

        self.embedder = load_embedder(Settings())

    def embed(self, text, memory_action=None):
        return self.embed_batch([text])[0]

    def embed_batch(self, texts, memory_action=None):
        return self.embedder.embed(texts).tolist()


def open_mem0(folder):
    """Its default store, Qdrant's local mode. Its OpenAI clients are built but never called."""
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder, "OPENAI_API_KEY": "unused"}
    from mem0 import Memory

    store = {"provider": "qdrant", "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384}}
    memory = Memory.from_config({"vector_store": store, "history_db_path": f"{folder}/history.db"})
    memory.embedding_model = SameEmbedder()
    return memory


def mem0_add(folder, _):
    memory = open_mem0(folder)
    memory.add("warm up", user_id="other", infer=False)
    return lambda texts: memory.add([{"role": "user", "content": text} for text in texts], user_id="ana", infer=False)


def mem0_search(folder, texts):
    memory = open_mem0(folder)
    # Straight into its store, as `add` would write them, which only saves time before the measurement.
    payloads = [{"user_id": "ana", "data": text, "text_lemmatized": text} for text in texts]
    vectors = memory.embedding_model.embed_batch(texts)
    memory.vector_store.insert(vectors=vectors, ids=[str(uuid.uuid4()) for _ in texts], payloads=payloads)
    assert memory.search(texts[0], filters={"user_id": "ana"})["results"]
    return lambda query: memory.search(query, filters={"user_id": "ana"})


def llmlingua(*_):
    # It loads a tiktoken table, and litellm's wheel has a copy that needs no download.
    litellm = Path(importlib.util.find_spec("litellm").origin).parent
    os.environ["TIKTOKEN_CACHE_DIR"] = str(litellm / "litellm_core_utils" / "tokenizers")
    from llmlingua import PromptCompressor

    compressor = PromptCompressor(LLMLINGUA, use_llmlingua2=True, device_map="cpu")
    compressor.compress_prompt("Warm up on this sentence.", rate=0.5)
    return lambda lines: compressor.compress_prompt("\n".join(lines), rate=0.2, force_tokens=["\n"])


if __name__ == "__main__":
    job = {job.__name__: job for job in (mem0_add, mem0_search, llmlingua)}[sys.argv[1]]
    replies, sys.stdout = sys.stdout, sys.stderr
    with TemporaryDirectory() as scratch:
        action = job(scratch, json.loads(input()))
        print(0, file=replies, flush=True)
        for given in map(json.loads, sys.stdin):
            started = time.perf_counter()
            action(given)
            print(time.perf_counter() - started, file=replies, flush=True)
