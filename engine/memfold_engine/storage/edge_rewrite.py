"""Copying an Edge shard without its deleted points.

Edge holds Python's global lock while it rewrites a shard, which would stop every request for as long. So this module
runs as a process of its own, and works on a copy while the server goes on searching the original.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import qdrant_edge as edge

_BLOCK_BYTES = 1 << 16
_PAGE_BYTES = 32 << 20
# A cold index is mapped from its files, where the default one is built in memory each time that the shard is opened.
_FIELD_INDEXES: dict[str, edge.KeywordIndexParams | edge.FloatIndexParams] = {
    "shelf": edge.KeywordIndexParams(is_tenant=True, memory=edge.Memory.Cold),
    "time": edge.FloatIndexParams(memory=edge.Memory.Cold),
}


def indexing(field: str) -> edge.UpdateOperation:
    return edge.UpdateOperation.create_field_index(field, _FIELD_INDEXES[field])


def rewrite(shard: Path, copy: Path, sparse: str) -> None:
    """Write the copy. Nothing may change the shard meanwhile. `sparse` names its sparse vector."""
    # The other process runs only this file, which imports nothing of memfold's so that it starts quickly.
    command = [sys.executable, "-P", __file__, str(shard), str(copy), sparse]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(last_line or f"status {done.returncode}")


def _copy_file(source: str, target: str) -> None:
    """Edge's files are mostly holes, and so are their copies."""
    with Path(source).open("rb") as old, Path(target).open("wb") as new:
        while block := old.read(_BLOCK_BYTES):
            if block == bytes(len(block)):
                new.seek(len(block), os.SEEK_CUR)
            else:
                new.write(block)
        new.truncate()
        os.fsync(new.fileno())


def _rewrite_here(shard: str, copy: str, sparse: str) -> None:
    shutil.copytree(shard, copy, copy_function=_copy_file)
    # The server must open the copy quickly. An indexed segment is mapped from its files, where a plain one is read
    # point by point. So every segment is indexed, but with no graph, because searches are exact.
    config = edge.EdgeConfig(
        sparse_vectors={sparse: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=edge.Memory.Cold)},
        id_tracker_memory=edge.Memory.Cold,
        hnsw_config=edge.HnswIndexConfig(m=0, ef_construct=4, full_scan_threshold=10_000, payload_m=0),
        optimizers=edge.EdgeOptimizersConfig(deleted_threshold=1e-9, vacuum_min_vector_number=1, indexing_threshold=1),
    )
    opened = edge.EdgeShard.load(copy, config)
    for field in _FIELD_INDEXES:
        opened.update(indexing(field))
    opened.optimize()
    opened.flush()
    opened.close()
    _read_into_the_cache(Path(copy))


def _read_into_the_cache(shard: Path) -> None:
    """Edge has the system drop its files from memory. The server would wait for the disk while it opens them."""
    # The large pages of payloads and terms are not read on opening.
    for path in (path for path in shard.rglob("*") if path.is_file() and path.stat().st_size != _PAGE_BYTES):
        with path.open("rb") as file:
            while file.read(_BLOCK_BYTES):
                pass


if __name__ == "__main__":
    _rewrite_here(*sys.argv[1:])
