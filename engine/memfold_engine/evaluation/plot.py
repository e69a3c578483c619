"""A report as a chart: quality against the cut or, if several were tried, against the number of clusters."""

from memfold_engine.evaluation.chart import Axis, Series, line_chart
from memfold_engine.evaluation.report import Report

_QUALITY = Axis("Share of key terms in the prompt", ".1f", includes=(0, 1))


def plot(report: Report) -> str:
    title = f"Answer quality on {report.questions:,} question{'' if report.questions == 1 else 's'}"
    if len({result.clusters for result in report.results}) > 1:
        return line_chart(title, _by_clusters(report), Axis("Clusters (K)", smallest_step=1), _QUALITY)
    return line_chart(title, _by_cut(report), Axis("Tokens cut", ".0%", smallest_step=0.01), _QUALITY)


def _by_cut(report: Report) -> list[Series]:
    return [
        Series("After: recall over notes", [(result.cut, result.after) for result in report.results]),
        Series("Before: recall over events", [(result.cut, result.before) for result in report.results]),
        Series("Default: recall over both", [(result.cut, result.default) for result in report.results]),
        Series("The whole context", [(result.cut, result.context) for result in report.results]),
    ]


def _by_clusters(report: Report) -> list[Series]:
    series = []
    for target in dict.fromkeys(result.target for result in report.results):
        own = [(result.clusters or 0, result) for result in report.results if result.target == target]
        series.append(Series(f"After: notes, {target}", [(k, result.after) for k, result in own]))
        series.append(Series(f"Default: both, {target}", [(k, result.default) for k, result in own]))
    return [*series, Series("Before: events, not merged", [(k, result.before) for k, result in own])]
