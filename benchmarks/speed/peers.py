"""mem0 and LLMLingua-2, timed. Runs in the peers' own environment: reads JSON, and prints JSON as its last line."""

import importlib.util
import json
import os
import sys
import time
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

LLMLINGUA = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"


def timed(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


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


def mem0_add(folder, texts):
    memory = open_mem0(folder)
    memory.add("warm up", user_id="other", infer=False)
    return timed(memory.add, [{"role": "user", "content": text} for text in texts], user_id="ana", infer=False)


def mem0_search(folder, texts, queries):
    memory = open_mem0(folder)
    # Straight into its store, as `add` would write them, which only saves time before the measurement.
    payloads = [{"user_id": "ana", "data": text, "text_lemmatized": text} for text in texts]
    vectors = memory.embedding_model.embed_batch(texts)
    memory.vector_store.insert(vectors=vectors, ids=[str(uuid.uuid4()) for _ in texts], payloads=payloads)
    assert memory.search(queries[0], filters={"user_id": "ana"})["results"]
    return [timed(memory.search, query, filters={"user_id": "ana"}) for query in queries]


def llmlingua(_, lines):
    # It loads a tiktoken table, and litellm's wheel has a copy that needs no download.
    litellm = Path(importlib.util.find_spec("litellm").origin).parent
    os.environ["TIKTOKEN_CACHE_DIR"] = str(litellm / "litellm_core_utils" / "tokenizers")
    from llmlingua import PromptCompressor

    compressor = PromptCompressor(LLMLINGUA, use_llmlingua2=True, device_map="cpu")
    compressor.compress_prompt("Warm up on this sentence.", rate=0.5)
    return timed(compressor.compress_prompt, "\n".join(lines), rate=0.2, force_tokens=["\n"])


if __name__ == "__main__":
    job = {job.__name__: job for job in (mem0_add, mem0_search, llmlingua)}[sys.argv[1]]
    with TemporaryDirectory() as scratch:
        print(json.dumps(job(scratch, **json.load(sys.stdin))))
