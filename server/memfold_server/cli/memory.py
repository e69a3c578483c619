"""Commands on one user's memory, on a running server."""

import json
import re
import sys
from typing import Annotated

import typer

from memfold import Client, Context, InvalidInput, Note
from memfold_schemas.notes import Scalar, Scope
from memfold_server.cli import options
from memfold_server.cli.terminal import one_line, report, show, show_json, show_table

_JSON_SCALAR = re.compile(r'true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?|"[^"\\\x00-\x1f]*"')


def register(app: typer.Typer) -> None:
    for command in (context, recall, versions, diff, rollback, erase):
        app.command()(command)


def context(user: options.User, budget: options.Budget = None, as_json: options.Json = False) -> None:
    """Print a user's memory as it goes into a prompt."""
    with Client() as client:
        reply = client.context(user, budget)
    if as_json:
        return show_json(reply)
    show(reply.text)
    version = "no version yet" if reply.version is None else f"version {reply.version}"
    report(f"{reply.tokens:,} tokens; {version}.")
    return report_omitted(reply)


def report_omitted(reply: Context) -> None:
    omitted = reply.omitted
    if omitted.notes or omitted.events:
        report(f"Did not fit the budget: {omitted.notes:,} notes and {omitted.events:,} events.")
    if omitted.pinned:
        report(f"Pinned, but not there in full: {', '.join(omitted.pinned)}")


def recall(
    user: options.User,
    query: Annotated[str, typer.Argument(help="A question, or words to look for. Leave it out to list events.")] = "",
    budget: options.Budget = None,
    scope: Annotated[Scope, typer.Option(help="What to search.")] = "all",
    since: Annotated[str | None, typer.Option(help="Only from this time on, such as 2025-03-02.")] = None,
    until: Annotated[str | None, typer.Option(help="Only before this time.")] = None,
    conversation: options.Conversation = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only events with this metadata. May be repeated.")
    ] = None,
    top: Annotated[int | None, typer.Option(help="Retrieve at most this many memories.")] = None,
    clusters: Annotated[int | None, typer.Option(help="Merge them into this many groups.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Do not count this query towards salience.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print the notes and events that best answer a query."""
    with Client() as client:
        reply = client.recall(
            user,
            query,
            budget,
            scope=scope,
            since=since,
            until=until,
            conversation=conversation,
            where=_conditions(where or []),
            top=top,
            clusters=clusters,
            dry_run=dry_run,
        )
    if as_json:
        show_json(reply)
    elif reply.text:
        show(reply.text)
    else:
        report("Nothing found.")


def _conditions(given: list[str]) -> dict[str, Scalar] | None:
    """A value is text, unless it is a number, `true` or `false`. Double quotes make those text too."""
    wanted: dict[str, Scalar] = {}
    for key, equals, value in (condition.partition("=") for condition in given):
        if not equals or key in wanted:
            raise InvalidInput("--where takes KEY=VALUE, once for each key.")
        wanted[key] = json.loads(value) if _JSON_SCALAR.fullmatch(value) else value
    return wanted or None


def versions(user: options.User, as_json: options.Json = False) -> None:
    """List a user's versions, newest first."""
    with Client() as client:
        reply = client.versions(user)
    if as_json:
        show_json(reply)
    elif reply.versions:
        show_table(
            ("VERSION", "CREATED", "TRIGGER", "EVENTS", "NOTES", "SOURCE TOKENS", "TOKENS"),
            [
                (v.version, v.created, v.trigger, v.events, v.note_count, v.source_tokens, v.tokens)
                for v in reply.versions
            ],
        )
    else:
        report(f"No versions of {user!r} yet.")


def diff(
    user: options.User,
    before: Annotated[int | None, typer.Argument(min=1, help="By default, the parent of AFTER.")] = None,
    after: Annotated[int | None, typer.Argument(min=1, help="By default, the current version.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show the notes removed and added between two versions."""
    with Client() as client:
        reply = client.diff(user, before, after)
    if as_json:
        return show_json(reply)
    for sign, notes in (("-", reply.removed), ("+", reply.added)):
        for note in notes:
            show(f"{sign} {_line(note)}")
    counts = f"{len(reply.added):,} added, {len(reply.removed):,} removed, {reply.unchanged:,} unchanged"
    return report(f"Version {reply.after} against {reply.before or 'an empty memory'}: {counts}.")


def _line(note: Note) -> str:
    return one_line(f"{note.time:%Y-%m-%d} {note.speaker + ': ' if note.speaker else ''}{note.text}")


def rollback(
    version: Annotated[int, typer.Argument(min=1, help="The version to go back to.")],
    user: options.User,
    as_json: options.Json = False,
) -> None:
    """Make a new version that is a copy of an earlier one."""
    with Client() as client:
        reply = client.rollback(user, version)
    if as_json:
        show_json(reply)
    else:
        show(f"Version {reply.version} is a copy of version {version}.")


def erase(
    user: options.User,
    event: Annotated[str | None, typer.Option(help="Only the event with this id.")] = None,
    conversation: options.Conversation = None,
    yes: options.Yes = False,
) -> None:
    """Erase a user, one conversation or one event, from every version too. This cannot be undone."""
    if event is not None and conversation is not None:
        raise InvalidInput("give --event or --conversation, not both")
    with Client() as client:
        # The options are compared with None, so that an empty shell variable cannot erase the whole user.
        if event is not None:
            confirm(f"Erase event {event!r} of {user!r}?", yes)
            client.erase_event(user, event)
        elif conversation is not None:
            confirm(f"Erase conversation {conversation!r} of {user!r}?", yes)
            client.erase_conversation(user, conversation)
        else:
            confirm(f"Erase everything stored about {user!r}?", yes)
            client.erase_user(user)
    report("Erased.")


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    print(f"{one_line(question)} This cannot be undone. [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InvalidInput("not confirmed, so nothing was changed; answer y, or give --yes")
