"""The `compress` command, which compresses one file without a server."""

from typing import Annotated

import typer

from memfold import Context, InvalidInput, Run, VersionDetail
from memfold.files.reading import list_users
from memfold_schemas import limits
from memfold_server.cli import options
from memfold_server.cli.files import read_checked
from memfold_server.cli.memory import report_omitted
from memfold_server.cli.terminal import progress, report, show, show_json

Target = Annotated[int | None, typer.Option(min=1, max=limits.BUDGET_TOKENS, help="The tokens to compress to.")]


def register(app: typer.Typer) -> None:
    app.command()(compress)


def compress(
    file: options.File,
    budget: Target = None,
    user: options.FileUser = None,
    day_first: options.DayFirst = None,
    as_json: options.Json = False,
) -> None:
    """Compress one file and print the memory. Needs no server, and keeps nothing."""
    events, totals = read_checked(file, user, day_first)
    if user is None and len(totals.users) > 1:
        raise InvalidInput(f"the file holds {list_users(totals)}; choose one with --user")
    report(str(totals))
    llm_errors: set[str] = set()
    with progress() as bars:
        task = bars.add_task("Compressing", total=totals.events)

        def on_progress(run: Run) -> None:
            bars.update(task, completed=run.events_done, total=run.events_total or totals.events)
            llm_errors.update([run.llm_error] if run.llm_error else [])

        from memfold_engine.evaluation.temporary_store import compress_events

        context, version = compress_events(events, budget, on_progress)
    if as_json:
        show_json(context)
    else:
        show(context.text)
    for error in sorted(llm_errors):
        report(f"Extracts took the LLM's place: {error}")
    _report_result(context, version)


def _report_result(context: Context, version: VersionDetail) -> None:
    if version.topics:
        report("Topics: " + "; ".join(f"{topic.label} ({topic.note_count})" for topic in version.topics))
    before, after = version.source_tokens, context.tokens
    cut = f" ({1 - after / before:.0%} fewer)" if after < before else ""
    report(f"Tokens: {before:,} before, {after:,} after{cut}, in {len(context.notes):,} notes.")
    report_omitted(context)
