"""The `eval` command, which measures how compression affects the answers to the user's own questions."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from memfold import InvalidInput
from memfold_schemas import limits
from memfold_server.cli import options
from memfold_server.cli.terminal import one_line, progress, report, show, show_json, show_table

# The engine's modules load slowly, so only the functions that need them import them.
if TYPE_CHECKING:
    from memfold_engine.evaluation.report import Ratio, Reading, Report, Result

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


File = Annotated[
    str, typer.Argument(metavar="FILE", help="Your questions, LoCoMo or LongMemEval; - is standard input.")
]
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
ByCategory = Annotated[bool, typer.Option("--categories", help="Give the figures for each category of question.")]
Users = Annotated[int | None, typer.Option(min=1, max=1_000_000_000, help="Take only this many users, from the start.")]
UseReader = Annotated[bool, typer.Option("--reader", help="Have the model at MEMFOLD_READER_URL answer the questions.")]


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
    users: Users = None,
    reader: UseReader = False,
    categories: ByCategory = False,
    lost: ListLost = False,
    plot: Plot = None,
    day_first: options.DayFirst = None,
    as_json: options.Json = False,
) -> None:
    """Measure token cut, answer quality and recall latency on your own questions. Needs no server."""
    from memfold_engine.evaluation.reader import Reader
    from memfold_engine.evaluation.report import Target
    from memfold_engine.evaluation.sweep import Sweep, evaluate
    from memfold_engine.settings import load_settings
    from memfold_server.cli.question_files.reading import open_cases

    settings = load_settings()
    targets = [*(Target(budget=tokens) for tokens in budget or []), *(Target(cut=share) for share in cut or [])]
    targets = targets or [Target(budget=settings.target_tokens)]
    sweep = Sweep(targets, prompt_tokens, top, clusters or [None], Reader(settings) if reader else None)
    with open_cases(file, day_first, users) as cases, progress() as bars:
        task = bars.add_task("Evaluating", total=cases.users * (1 + len(targets)))
        found = evaluate(cases, sweep, lambda: bars.advance(task))
    if as_json:
        show_json(found)
    else:
        _show_results(found, categories, lost)
    _report_totals(found)
    if plot:
        _write_plot(found, plot)


def _show_results(found: "Report", with_categories: bool, with_lost: bool) -> None:
    _show_rows([_row(result) for result in found.results])
    if readings := {result.target: result.reader for result in found.results if result.reader}:
        show("\n" + one_line(f"Answers by {found.reader_model}, from the whole history and from the whole context:"))
        _show_rows([{"target": target, "questions": own.questions} | _reading(own) for target, own in readings.items()])
    for result in found.results:
        if with_categories:
            _show_categories(result)
        if with_lost:
            _show_lost(result)


def _show_rows(rows: list[dict[str, object]]) -> None:
    show_table(list(rows[0]), [list(row.values()) for row in rows])


def _show_categories(result: "Result") -> None:
    show(f"\nCategories at {_point(result)}: {len(result.categories)}")
    rows = [
        {"category": category.name, "questions": category.questions}
        | {name: _share(getattr(category, name)) for name in ("before", "after", "default", "context")}
        | (_reading(category.reader) if category.reader else {})
        for category in result.categories
    ]
    if rows:
        _show_rows(rows)


def _show_lost(result: "Result") -> None:
    show(f"\nLost at {_point(result)}: {len(result.lost)}")
    for lost in result.lost:
        unfound = [key for key in lost.missing if key not in lost.dropped]
        details = {"dropped": lost.dropped, "kept but not recalled": unfound, "evidence": lost.evidence}
        show("  " + one_line(f"{lost.user}: {lost.question} → {lost.answer}"))
        show("    " + one_line("; ".join(f"{name}: {', '.join(own)}" for name, own in details.items() if own)))


def _point(result: "Result") -> str:
    return f"{result.target}, K = {result.clusters}" if result.clusters else str(result.target)


def _share(value: float | None) -> str | None:
    return None if value is None else f"{value:.2f}"


def _interval(ratio: "Ratio | None") -> str | None:
    return f"{ratio.value:.2f} ({ratio.low:.2f}-{ratio.high:.2f})" if ratio else None


def _reading(reading: "Reading") -> dict[str, object]:
    declined = f"{_share(reading.declined_history)} → {_share(reading.declined_context)}"
    return {
        "history F1": _share(reading.history),
        "context F1": _share(reading.context),
        "F1 ratio (95%)": _interval(reading.ratio),
        "declined": declined if reading.unanswerable else None,
    }


def _row(result: "Result") -> dict[str, object]:
    return {
        "target": result.target,
        **({"K": result.clusters, "prompt": round(result.prompt_tokens)} if result.clusters else {}),
        "tokens": f"{result.tokens_after:,}",
        "cut": f"{result.cut:.0%}",
        "before": f"{result.before:.2f}",
        "after": f"{result.after:.2f}",
        "ratio (95%)": _interval(result.ratio),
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
        report(f"Questions whose answer has no key term, which only the reader's F1 counts: {found.unscored:,}.")
    if found.unanswerable:
        report(f"Unanswerable questions, which only the reader's `declined` counts: {found.unanswerable:,}.")
    for error in found.llm_errors:
        report(f"Extracts took the LLM's place: {error}")


def _write_plot(found: "Report", path: Path) -> None:
    from memfold_engine.evaluation.plot import plot

    try:
        path.write_text(plot(found), encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
