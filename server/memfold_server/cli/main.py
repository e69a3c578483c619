"""The `memfold` command."""

import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from memfold_engine.runtime.process import tune_interpreter
from memfold_schemas.errors import MemfoldError
from memfold_server.cli import compress, evaluate, files, local, memory, operations
from memfold_server.cli.terminal import report


def _show_version(asked: bool) -> None:
    if asked:
        print(f"memfold {version('memfold')}")
        raise typer.Exit


def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version and exit.")] = False,
) -> None:
    """Keeps each user's LLM memory small enough for a prompt."""


def build_app() -> typer.Typer:
    app = typer.Typer(callback=_root, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for commands in (compress, evaluate, local, files, memory, operations):
        commands.register(app)
    return app


def main() -> None:
    # Clustering uses small matrices. More threads do not speed it up, and they waste CPU time on a busy machine.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    tune_interpreter()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output has the same encoding in every locale and on every platform, so memfold can read it back.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        build_app()(prog_name="memfold")
    except MemfoldError as error:
        report(f"memfold: {error}")
        sys.exit(1)
