"""A line chart as a small SVG. It has no background, and its mid-tone colours read on a light page and a dark one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 720, 64, 696, 48, 328
_LEGEND_TOP, _LEGEND_ROW, _LEGEND_COLUMN = 396, 22, 320
_INK = "#757d87"
_COLOURS = ("#2f81e0", "#d9661f", "#1f9d74", "#b061d6", "#d6457b", "#a38a0a")
# Lines differ in more than colour. Five patterns against six colours make thirty pairs.
_DASHES = ("none", "9 4", "2 4", "12 4 2 4", "5 5")
_MOST_STEPS = 7


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Axis:
    label: str
    format: str = "g"
    """Of the numbers along it, such as `.0%`."""
    includes: Sequence[float] = ()
    """Values to show even if no point reaches them."""
    smallest_step: float = 0


def line_chart(title: str, series: Sequence[Series], x: Axis, y: Axis) -> str:
    """A series of one point is drawn as a dot."""
    points = [point for one in series for point in one.points]
    across = _Scale(x, [point[0] for point in points], _LEFT, _RIGHT)
    up = _Scale(y, [point[1] for point in points], _BOTTOM, _TOP)
    height = _LEGEND_TOP + _LEGEND_ROW * math.ceil(len(series) / 2)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img" font-family="system-ui, sans-serif" font-size="14" '
            f'fill="{_INK}">',
            f"<title>{_plain(title)}</title>",
            _text(_LEFT, 24, title, 'font-size="16" font-weight="600"'),
            *_axes(across, up),
            *_lines(series, across, up),
            "</svg>\n",
        ]
    )


class _Scale:
    """Round numbers that span the values, and where each value falls on the page."""

    def __init__(self, axis: Axis, values: Sequence[float], start: int, end: int) -> None:
        self.axis, self._start, self._end = axis, start, end
        shown = [*values, *axis.includes] or [0]
        low, high = min(shown), max(shown)
        rough = max(((high - low) or abs(high) or 1) / _MOST_STEPS, axis.smallest_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        # Rounded, so that a value a hair past a tick does not add an empty step.
        first, last = math.floor(round(low / step, 2)), math.ceil(round(high / step, 2))
        self.ticks = [number * step for number in range(first, max(last, first + 1) + 1)]

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self._start + share * (self._end - self._start), 1)


def _axes(across: _Scale, up: _Scale) -> Iterator[str]:
    for tick in up.ticks:
        yield f'<path d="M{_LEFT} {up(tick)}H{_RIGHT}" stroke="{_INK}" stroke-opacity="0.3"/>'
        yield _text(_LEFT - 10, up(tick) + 5, format(tick, up.axis.format), 'text-anchor="end"')
    for tick in across.ticks:
        yield f'<path d="M{across(tick)} {_BOTTOM}v5" stroke="{_INK}"/>'
        yield _text(across(tick), _BOTTOM + 22, format(tick, across.axis.format), 'text-anchor="middle"')
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 44, across.axis.label, 'text-anchor="middle"')
    yield _text(-(_TOP + _BOTTOM) / 2, 16, up.axis.label, 'text-anchor="middle" transform="rotate(-90)"')


def _lines(series: Sequence[Series], across: _Scale, up: _Scale) -> Iterator[str]:
    for at, (one, colour, dashes) in enumerate(zip(series, cycle(_COLOURS), cycle(_DASHES))):
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        places = [(across(x), up(y)) for x, y in sorted(one.points)]
        path = " ".join(f"{x},{y}" for x, y in places)
        yield f'<polyline points="{path}" {stroke}/>'
        left, top = _LEFT + at % 2 * _LEGEND_COLUMN, _LEGEND_TOP + at // 2 * _LEGEND_ROW
        if len(places) > 1:
            yield f'<path d="M{left} {top}h40" {stroke}/>'
        yield from (f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>' for x, y in [*places, (left + 20, top)])
        yield _text(left + 48, top + 5, one.label)


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{_plain(text)}</text>'


def _plain(text: str) -> str:
    # XML has no way to write a control code.
    return escape("".join(letter if letter.isprintable() else " " for letter in text))
