"""Arguments that several commands share."""

from typing import Annotated

import typer

from memfold_schemas import limits

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A chat export, JSON, CSV, text or a zip; - is standard input.")
]
User = Annotated[str, typer.Option("--user", "-u", help="Whose memory.")]
FileUser = Annotated[
    str | None, typer.Option("--user", "-u", help="Whose events these are. If the file names several users, which one.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Budget = Annotated[int | None, typer.Option(min=0, max=limits.BUDGET_TOKENS, help="The most tokens to print.")]
Conversation = Annotated[str | None, typer.Option(help="Only this conversation.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2025.")
]
