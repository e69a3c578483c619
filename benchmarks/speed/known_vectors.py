"""Embedding each text once, however many stores are prepared from it. Nothing that is timed uses this."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np


@contextmanager
def remembering(embedder, known):
    """Within the block, the embedder takes a text's vector from `known`, and adds there those that it makes."""
    embed = embedder.embed

    def embed_once(texts):
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.array([known[text] for text in texts])

    with patch.object(embedder, "embed", embed_once):
        yield


def save(known, path):
    np.savez(path, texts=list(known), vectors=list(known.values()))


def read(path):
    with np.load(path) as saved:
        return dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))
