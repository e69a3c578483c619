"""Runs the rows, and prints the table as Markdown."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import erasures, large_events, proxy, reads, runs, writes
from benchmarks.speed.rig import Rig, as_the_command_does
from tests.support.servers import Postgres, Redis

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(writes.producer, writes.intake, writes.searchable, runs.one_user),
        *(reads.recall, reads.context, reads.busy_reads, reads.flat_recall),
        *(proxy.first_token, proxy.many_streams),
        *(runs.flat_run, runs.replaced_notes, large_events.large_event, erasures.erasure),
        *(runs.idle_sweep, runs.first_compression, runs.version_bytes, runs.workers),
    )
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--peers", type=Path, help="the Python of an environment with mem0 and LLMLingua")
    parser.add_argument("--release", type=Path, help="the Python of an environment with memfold 0.1.0")
    parser.add_argument("--history", type=Path, help='JSON Lines; the "events" of its first line are compressed')
    parser.add_argument("--scale", type=float, default=1, help="below 1 for a quick trial, whose figures mean little")
    arguments = parser.parse_args()
    as_the_command_does()
    print("| work | memfold | baseline | ratio |\n| --- | --- | --- | --- |")
    with Postgres() as postgres, Redis() as redis, TemporaryDirectory() as folder:
        rig = Rig(postgres, redis, Path(folder), arguments.peers, arguments.release, arguments.history, arguments.scale)
        for name in arguments.only:
            for row in MEASURES[name](rig):
                ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
                print(f"| {row.work} | {row.ours} | {row.baseline} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
