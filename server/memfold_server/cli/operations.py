"""The `status` and `dead-letters` commands, which operators use on a running server."""

import json
from typing import Annotated

import typer

from memfold import Client, Event, InvalidInput, Status, Unavailable
from memfold.validation import valid
from memfold_server.cli import options
from memfold_server.cli.files import report_receipt
from memfold_server.cli.memory import confirm
from memfold_server.cli.terminal import report, show, show_json, show_table

Id = Annotated[str, typer.Argument(help="The dead letter's id, as `list` prints it.")]


def register(app: typer.Typer) -> None:
    app.command()(status)
    dead_letters = typer.Typer(help="Stream entries that could not become events.", no_args_is_help=True)
    dead_letters.command("list")(list_dead_letters)
    dead_letters.command()(replay)
    dead_letters.command()(discard)
    app.add_typer(dead_letters, name="dead-letters")


def status(
    user: Annotated[str | None, typer.Option("--user", "-u", help="Show this user's figures instead.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show each component, the backlog and the latest failures. Exits with 1 if a component is failing."""
    with Client() as client:
        reply = client.status() if user is None else client.user(user)
    if as_json:
        show_json(reply)
    elif isinstance(reply, Status):
        _show_status(reply)
    else:
        show_table(("FIGURE", "VALUE"), [(name.replace("_", " "), value) for name, value in reply])
    if isinstance(reply, Status) and (failing := [part.name for part in reply.components if part.state == "failing"]):
        raise Unavailable(f"failing: {', '.join(failing)}")


def _show_status(reply: Status) -> None:
    show_table(("COMPONENT", "STATE", "DETAIL"), [(part.name, part.state, part.detail) for part in reply.components])
    print()
    backlog = [(name.replace("_", " "), value if value is None else round(value)) for name, value in reply.backlog]
    show_table(("BACKLOG", "VALUE"), backlog)
    if reply.failures:
        print()
        rows = [(run.id, run.user, run.created, run.attempts, run.error or run.llm_error) for run in reply.failures]
        show_table(("RUN", "USER", "CREATED", "ATTEMPTS", "ERROR"), rows)


def list_dead_letters(
    limit: Annotated[int | None, typer.Option(min=1, help="The most to list.")] = None,
    cursor: Annotated[str | None, typer.Option(help="Where the last page ended.")] = None,
    as_json: options.Json = False,
) -> None:
    """List dead letters with their reasons. With --json, their payloads too."""
    with Client() as client:
        page = client.dead_letters(limit=limit, cursor=cursor)
    if as_json:
        show_json(page)
    elif page.dead_letters:
        rows = [(letter.id, letter.created, letter.user, letter.reason) for letter in page.dead_letters]
        show_table(("ID", "CREATED", "USER", "REASON"), rows)
    else:
        show("No dead letters.")
    if page.next:
        report(f"There are more: --cursor {page.next}")


def replay(
    id: Id,
    event: Annotated[str | None, typer.Option(metavar="JSON", help="A corrected event to store instead.")] = None,
    as_json: options.Json = False,
) -> None:
    """Try a dead letter again."""
    with Client() as client:
        receipt = client.replay_dead_letter(id, None if event is None else _corrected(event))
    if as_json:
        show_json(receipt)
    report_receipt(receipt)


def _corrected(text: str) -> Event:
    try:
        return valid(Event, json.loads(text))
    except (ValueError, RecursionError, InvalidInput) as error:
        raise InvalidInput(f"--event is not an event in JSON: {error}") from None


def discard(id: Id, yes: options.Yes = False) -> None:
    """Delete a dead letter."""
    confirm(f"Discard dead letter {id!r}?", yes)
    with Client() as client:
        client.discard_dead_letter(id)
    report("Discarded.")
