"""The `import` and `export` commands, which move events between files and a running server."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Literal

import typer

from memfold import Client, Event, InvalidInput, Receipt, Totals, read_events
from memfold.files.writing import write_csv, write_json_lines
from memfold_server.cli import options
from memfold_server.cli.terminal import Output, progress, report, show_json

_CONFLICTS_NAMED = 10


def register(app: typer.Typer) -> None:
    app.command("import")(import_file)
    app.command()(export)


def read_checked(file: str, user: str | None, day_first: bool | None) -> tuple[Iterator[Event], Totals]:
    """Check a whole file, then return its events and its totals."""
    totals = Totals()
    events = read_events(file, user, totals, day_first=day_first)
    with progress() as bars:
        bars.add_task("Reading", total=None)
        first = next(events, None)
    if first is None:
        skipped = f"; skipped: {', '.join(totals.skipped)}" if totals.skipped else ""
        raise InvalidInput(f"{'standard input' if file == '-' else file} holds no events{skipped}")
    return chain([first], events), totals


def import_file(
    file: options.File,
    user: options.FileUser = None,
    restore: Annotated[bool, typer.Option("--restore", help="Accept events that were erased before.")] = False,
    day_first: options.DayFirst = None,
    as_json: options.Json = False,
) -> None:
    """Store a file's events. Importing the same file again adds nothing."""
    with Client() as client:
        # The server is checked first, because reading the file can take minutes.
        client.health()
        events, totals = read_checked(file, user, day_first)
        if totals.unnamed:
            raise InvalidInput(
                f"the file does not say whose events these are ({totals.unnamed:,} of them); give --user"
            )
        report(str(totals))
        with progress() as bars:
            receipt = client.send_many(bars.track(events, totals.events, description="Sending"), restore=restore)
    if as_json:
        show_json(receipt)
    report_receipt(receipt)


def report_receipt(receipt: Receipt) -> None:
    """Report how many events were stored, and raise an error if any conflicted."""
    report(f"Stored {receipt.accepted:,}; {receipt.duplicates:,} already there.")
    if receipt.erased:
        report(f"Left out {receipt.erased:,} erased before; `memfold import --restore` stores them again.")
    if receipt.conflicts:
        ids = ", ".join(receipt.conflicts[:_CONFLICTS_NAMED]) + (", …" if receipt.conflicts[_CONFLICTS_NAMED:] else "")
        raise InvalidInput(
            f"{len(receipt.conflicts):,} not stored, as their ids conflict with events that have other text ({ids}); "
            "give them new ids, or leave the ids out"
        )


def export(
    user: options.User,
    conversation: options.Conversation = None,
    format: Annotated[Literal["jsonl", "csv"], typer.Option(help="Both read back with `memfold import`.")] = "jsonl",
) -> None:
    """Print a user's events, oldest first."""
    write = write_csv if format == "csv" else write_json_lines
    with Client() as client:
        events = client.all_events(user, conversation=conversation)
        if first := next(events, None):
            write(chain([first], events), Output())
        else:
            report(f"No events of {user!r} to export.")
