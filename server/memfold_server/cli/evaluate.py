"""The `eval` command, which measures how compression affects the answers to the user's own questions."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from memfold import Event, InvalidInput, Totals, read_events
from memfold.files.dates import read_time
from memfold.files.identity import Identities
from memfold.files.json_records import json_records
from memfold.files.reading import errors_named_by
from memfold.files.sources import open_texts
from memfold.files.turns import NewChat, Place, Turn
from memfold.validation import valid, valid_name
from memfold_schemas import limits
from memfold_schemas.events import storable
from memfold_server.cli import options
from memfold_server.cli.terminal import one_line, progress, report, show, show_json, show_table

# The engine's modules load slowly, so only the functions that need them import them.
if TYPE_CHECKING:
    from memfold_engine.evaluation.questions import Case, Question
    from memfold_engine.evaluation.report import Report, Result

_SWEPT = ("--budget", "--cut", "--clusters")
_NUMBER = re.compile(r"[\d.,]+%?")


def _shares(cuts: list[float] | None) -> list[float] | None:
    if not all(0 <= cut < 1 for cut in cuts or []):
        raise typer.BadParameter("must be at least 0 and under 1; for 80%, write 0.8")
    return cuts


def _svg_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise typer.BadParameter("must end in .svg")
    if path and not path.parent.is_dir():
        raise typer.BadParameter("its folder does not exist")
    return path


File = Annotated[str, typer.Argument(metavar="FILE", help="JSON with user, events and questions; - is standard input.")]
Budgets = Annotated[
    list[int] | None,
    typer.Option(min=1, max=limits.BUDGET_TOKENS, help="Tokens to compress to, one or more. Default: the target."),
]
Cuts = Annotated[list[float] | None, typer.Option(callback=_shares, help="Shares of tokens to cut, such as 0.6 0.8.")]
Top = Annotated[int | None, typer.Option(min=1, max=500, help="Retrieve at most this many memories.")]
Clusters = Annotated[list[int] | None, typer.Option(min=1, max=100, help="Groups to merge them into, one or more.")]
PromptTokens = Annotated[int, typer.Option(min=1, max=limits.BUDGET_TOKENS, help="The budget of each recall.")]
Plot = Annotated[Path | None, typer.Option(callback=_svg_file, dir_okay=False, help="Draw the sweep in an SVG file.")]
ListLost = Annotated[bool, typer.Option("--lost", help="List the questions that compression made worse.")]


class _SweepCommand(TyperCommand):
    """Reads `--cut 0.6 0.8` as `--cut 0.6 --cut 0.8`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for argument in args:
            if len(spelt) > 1 and spelt[-2] in _SWEPT and _NUMBER.fullmatch(argument):
                spelt.append(spelt[-2])
            spelt.append(argument)
        return super().parse_args(ctx, spelt)


def register(app: typer.Typer) -> None:
    app.command("eval", cls=_SweepCommand)(evaluate_file)


def evaluate_file(
    file: File,
    budget: Budgets = None,
    cut: Cuts = None,
    top: Top = None,
    clusters: Clusters = None,
    prompt_tokens: PromptTokens = 512,
    lost: ListLost = False,
    plot: Plot = None,
    day_first: options.DayFirst = None,
    as_json: options.Json = False,
) -> None:
    """Measure token cut, answer quality and recall latency on your own questions. Needs no server."""
    cases = read_cases(file, day_first)
    from memfold_engine.evaluation.report import Target
    from memfold_engine.evaluation.sweep import Sweep, evaluate
    from memfold_engine.settings import load_settings

    targets = [*(Target(budget=tokens) for tokens in budget or []), *(Target(cut=share) for share in cut or [])]
    targets = targets or [Target(budget=load_settings().target_tokens)]
    with progress() as bars:
        task = bars.add_task("Evaluating", total=len(cases) * (1 + len(targets)))
        found = evaluate(cases, Sweep(targets, prompt_tokens, top, clusters or [None]), lambda: bars.advance(task))
    if as_json:
        show_json(found)
    else:
        _show_results(found.results, lost)
    _report_totals(found)
    if plot:
        _write_plot(found, plot)


def read_cases(file: str, day_first: bool | None) -> list["Case"]:
    """Read and check the whole file, so that a mistake on its last line is reported before the slow work starts."""
    place = Place("standard input" if file == "-" else file)
    with errors_named_by(place):
        cases = [
            _case(record, Path(file).parent, day_first)
            for text in open_texts(file, place, Totals())
            for record in json_records(text, place)
            if not isinstance(record, NewChat)
        ]
    if not cases:
        raise InvalidInput(f"{place.file} holds no questions")
    return cases


def _case(record: object, folder: Path, day_first: bool | None) -> "Case":
    from memfold_engine.evaluation.questions import Case

    if not isinstance(record, dict):
        raise InvalidInput("expected an object with user, events and questions")
    if absent := [name for name in ("user", "events", "questions") if record.get(name) is None]:
        raise InvalidInput(f"{absent[0]}: is missing; each record needs user, events and questions")
    user, given = valid_name("user", record["user"]), record["events"]
    questions = _questions(record["questions"])
    if isinstance(given, str):
        try:
            events = list(read_events(folder / storable(given), user, day_first=day_first))
        except InvalidInput as error:
            raise InvalidInput(f"events: {error}") from None
    else:
        events = _events(given, user, day_first)
    if not events:
        raise InvalidInput("events: there are none")
    return Case(user, events, questions)


def _questions(given: object) -> list["Question"]:
    from memfold_engine.evaluation.questions import Question

    if not isinstance(given, list) or not given:
        raise InvalidInput("questions: must be a list of one or more questions")
    questions = []
    for at, fields in enumerate(given):
        try:
            questions.append(valid(Question, fields))
        except InvalidInput as error:
            raise InvalidInput(f"questions[{at}]: {error}") from None
    return questions


def _events(given: object, user: str, day_first: bool | None) -> list[Event]:
    if not isinstance(given, list):
        raise InvalidInput("events: must be a list, or the name of a file")
    identities, drafts = Identities(), []
    for at, fields in enumerate(given):
        try:
            if not isinstance(fields, dict):
                raise InvalidInput("must be an object")
            draft = identities.draft(Turn({"user": user, **fields, "time": read_time(fields.get("time"), day_first)}))
            if draft.user not in (None, user):
                raise InvalidInput("user: differs from the user of the record")
        except InvalidInput as error:
            raise InvalidInput(f"events[{at}]: {error}") from None
        drafts.append(draft)
    return [identities.finish(draft) for draft in drafts]


def _show_results(results: list["Result"], with_lost: bool) -> None:
    rows = [_row(result) for result in results]
    show_table(list(rows[0]), [list(row.values()) for row in rows])
    for result in results if with_lost else []:
        show(f"\nLost at {result.target}{f', K = {result.clusters}' if result.clusters else ''}: {len(result.lost)}")
        for lost in result.lost:
            unfound = [key for key in lost.missing if key not in lost.dropped]
            details = {"dropped": lost.dropped, "kept but not recalled": unfound, "evidence": lost.evidence}
            show("  " + one_line(f"{lost.user}: {lost.question} → {lost.answer}"))
            show("    " + one_line("; ".join(f"{name}: {', '.join(own)}" for name, own in details.items() if own)))


def _row(result: "Result") -> dict[str, object]:
    ratio = result.ratio
    return {
        "target": result.target,
        **({"K": result.clusters, "prompt": round(result.prompt_tokens)} if result.clusters else {}),
        "tokens": f"{result.tokens_after:,}",
        "cut": f"{result.cut:.0%}",
        "before": f"{result.before:.2f}",
        "after": f"{result.after:.2f}",
        "ratio (95%)": ratio and f"{ratio.value:.2f} ({ratio.low:.2f}-{ratio.high:.2f})",
        "default": f"{result.default:.2f}",
        "context": f"{result.context:.2f}",
        "lost": len(result.lost),
        "p50 ms": f"{result.p50_ms:.0f}",
        "p95 ms": f"{result.p95_ms:.0f}",
    }


def _report_totals(found: "Report") -> None:
    report(
        f"Users: {found.users:,}. Questions: {found.questions:,}. The whole history has "
        f"{found.results[0].tokens_before:,} tokens and {found.history:.0%} of the key terms."
    )
    if found.unscored:
        report(f"Questions left out because their answer has no key term: {found.unscored:,}. Give them keywords.")
    for error in found.llm_errors:
        report(f"Extracts took the LLM's place: {error}")


def _write_plot(found: "Report", path: Path) -> None:
    from memfold_engine.evaluation.plot import plot

    try:
        path.write_text(plot(found), encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
