"""Turning text into vectors, with an ONNX model here or an OpenAI-compatible endpoint."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Protocol, TypeVar

import httpx
import numpy as np

from memfold_engine.models.files import model_file
from memfold_engine.models.tokenizer import Tokenizer
from memfold_engine.settings import Settings, address, reveal
from memfold_engine.values import Vector, unit
from memfold_schemas.errors import Misconfigured, Unavailable

_SETTING = "MEMFOLD_EMBEDDING_MODEL"
_LONGEST_INPUT = 256
# Small batches stay in the CPU's cache, and waste little on padding.
_BATCH_TOKENS = 256
_ENCODED_AT_ONCE = 100
# The default limit of text-embeddings-inference.
_REMOTE_BATCH = 32
# Every model takes this many characters, so a shorter text is not refused for its length.
_SHORTEST_CUT = 64
# llama.cpp and Ollama report a long input as an error of their own.
_TOO_LONG = re.compile(r"too (?:large|long)|context (?:length|size)", re.I)

In = TypeVar("In")
Out = TypeVar("Out")


class TextRefused(Unavailable):
    """The endpoint failed on one text. Only trying a harmless text can tell whether the text is at fault."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vector:
        """One row of unit length for each of one or more texts."""


class OnnxEmbedder:
    def __init__(self, model: str, file: str, pooling: str, threads: int | None) -> None:
        import onnxruntime
        from joblib import cpu_count

        self._pooling = pooling
        self._pieces = Tokenizer(model_file(model, "tokenizer.json", _SETTING), _SETTING).pieces
        self._pieces.enable_truncation(_LONGEST_INPUT)
        options = onnxruntime.SessionOptions()
        # Each thread embeds whole batches. Splitting one batch among threads gained far less, and ONNX Runtime's own
        # threads use the CPU while they wait.
        options.intra_op_num_threads = 1
        self._pool = ThreadPoolExecutor(threads or cpu_count(), "memfold-embed")
        path = model_file(model, file, f"{_SETTING} and MEMFOLD_EMBEDDING_FILE")
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The library's errors share no narrower base.
            raise Misconfigured(f"{_SETTING}: {path} is not an ONNX model") from error
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vector:
        shares = [list(texts[start : start + _ENCODED_AT_ONCE]) for start in range(0, len(texts), _ENCODED_AT_ONCE)]
        pieces = [encoding.ids for share in self._map(self._pieces.encode_batch_fast, shares) for encoding in share]
        order = sorted(range(len(pieces)), key=lambda at: len(pieces[at]))
        vectors = np.concatenate(self._map(self._run, list(_batches([pieces[at] for at in order]))))
        return unit(vectors[np.argsort(order)])

    def _map(self, step: Callable[[In], Out], inputs: Sequence[In]) -> list[Out]:
        # A single input is usually a recall query, so it does not wait behind an import's batches.
        return list(self._pool.map(step, inputs)) if inputs[1:] else [step(inputs[0])]

    def _run(self, batch: list[list[int]]) -> Vector:
        ids = np.zeros((len(batch), len(batch[-1])), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, pieces in enumerate(batch):
            ids[row, : len(pieces)] = pieces
            mask[row, : len(pieces)] = 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        pooled: Vector = states[:, 0] if self._pooling == "cls" else np.einsum("btd,bt->bd", states, mask.astype("f4"))
        return pooled


def _batches(shortest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for pieces in shortest_first:
        if batch and (len(batch) + 1) * len(pieces) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(pieces)
    yield batch


class RemoteEmbedder:
    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._where = f"the embedding server at {address(url)}"
        self._model = model
        self._http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=30)

    def embed(self, texts: Sequence[str]) -> Vector:
        starts = range(0, len(texts), _REMOTE_BATCH)
        rows = [row for start in starts for row in self._request(list(texts[start : start + _REMOTE_BATCH]))]
        return unit(np.array(rows, dtype=np.float32))

    def _request(self, texts: list[str]) -> list[list[float]]:
        """Endpoints do not state their limits, so a refused batch is halved, and so is a text that may be too long."""
        reply = self._post(texts)
        if reply.is_success:
            return self._rows(reply, len(texts))
        if middle := len(texts) // 2:
            return self._request(texts[:middle]) + self._request(texts[middle:])
        (text,) = texts
        if len(text) > _SHORTEST_CUT and (reply.is_client_error or _TOO_LONG.search(reply.text)):
            return self._request([text[: len(text) // 2]])
        raise TextRefused(f"{reply.status_code} from {self._where}.")

    def _post(self, texts: list[str]) -> httpx.Response:
        """Send one request. Raise if it fails for a reason that the texts cannot have caused."""
        try:
            reply = self._http.post("embeddings", json={"model": self._model, "input": texts})
        except httpx.RequestError as error:
            raise Unavailable(f"Cannot reach {self._where}. Start it, or correct MEMFOLD_EMBEDDING_URL.") from error
        if reply.status_code in (401, 403, 404, 405) or reply.is_redirect:
            raise Misconfigured(
                f"{reply.status_code} from {self._where}. Check MEMFOLD_EMBEDDING_URL, _MODEL and _API_KEY."
            )
        if not reply.is_success and reply.status_code not in (400, 413, 422, 424, 500):
            raise Unavailable(f"{reply.status_code} from {self._where}.")
        return reply

    def _rows(self, reply: httpx.Response, count: int) -> list[list[float]]:
        try:
            by_index = {row["index"]: row["embedding"] for row in reply.json()["data"]}
            return [by_index[index] for index in range(count)]
        except (ValueError, KeyError, TypeError):
            raise Unavailable(f"The reply of {self._where} does not hold a vector for each text.") from None


_load_onnx = cache(OnnxEmbedder)


def load_embedder(settings: Settings) -> Embedder:
    if settings.embedding_url:
        return RemoteEmbedder(settings.embedding_url, settings.embedding_model, reveal(settings.embedding_api_key))
    return _load_onnx(settings.embedding_model, settings.embedding_file, settings.embedding_pooling, settings.threads)
