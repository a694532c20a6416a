"""A chart as a small, still SVG, for a notebook that should not have to carry plotly.js."""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.numbers import typed
from cutline.present.figures.chart import GREY, Chart, Spec

_WIDTH, _HEIGHT = 440, 250
_ROWS = 14
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 410, 8, 210


@dataclass(frozen=True)
class Sketch:
    """A chart's title, its SVG, and the names in its legend with their colours."""

    title: str
    svg: str
    legend: list[tuple[str, str]]


def can_sketch(chart: Chart) -> bool:
    """Whether a chart is just lines, dots and bars, on plain axes of numbers or dates."""
    x, y = chart.layout["xaxis"], chart.layout["yaxis"]
    plain = "ticktext" not in x and y.get("type") != "log" and len(y.get("ticktext", ())) <= _ROWS
    # A sketch has no whiskers, and a difference without its range would mislead.
    plain = plain and not any("error_x" in trace for trace in chart.traces)
    is_empty = not any(len(trace["y"]) > 1 for trace in chart.traces)
    return (
        plain
        and not is_empty
        and all(trace["type"] in ("scatter", "bar") for trace in chart.traces)
    )


def sketch(chart: Chart) -> Sketch:
    """Draw a chart that `can_sketch`."""
    spec = chart.spec()
    layout, traces = spec["layout"], [trace for trace in spec["data"] if trace["x"] and trace["y"]]
    is_dated = layout["xaxis"].get("type") == "date"
    xs = [_numbers(trace["x"], is_dated) for trace in traces]
    ys, bases, stacked = [], [], None
    for trace in traces:
        y, base = _numbers(trace["y"]), None
        if trace["type"] == "bar" or "stackgroup" in trace:
            base = np.zeros(len(y)) if stacked is None else stacked
            y = stacked = base + np.nan_to_num(y)
        ys.append(y)
        bases.append(base)
    bar = 0.0 if stacked is None else float(min(np.diff(xs[0]), default=1))
    x = _Scale.of(layout["xaxis"], [*xs, xs[0] - bar / 2, xs[0] + bar / 2], _LEFT, _RIGHT)
    y_scale = _Scale.of(layout["yaxis"], [*ys, np.zeros(int(stacked is not None))], _BOTTOM, _TOP)
    marks = []
    for trace, at, top, base in zip(traces, xs, ys, bases, strict=True):
        if base is None:
            marks.append(_curve(trace, x(at), y_scale(top)))
        else:
            marks.append(_bars(trace, x(at), y_scale(base), y_scale(top), x.length(bar)))
    window = f"{_LEFT} 0 {_RIGHT - _LEFT} {_BOTTOM}"
    svg = (
        f'<svg role="img" aria-label="{html.escape(chart.title)}" width="{_WIDTH}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" style="max-width:100%" font-size="11" '
        f'fill="currentColor">{"".join(_axes(layout, x, y_scale))}<svg x="{_LEFT}" '
        f'width="{_RIGHT - _LEFT}" height="{_BOTTOM}" viewBox="{window}">{"".join(marks)}'
        "</svg></svg>"
    )
    named = [trace for trace in traces if trace.get("showlegend", True)]
    return Sketch(chart.title, svg, [(html.unescape(t["name"]), _colour(t)) for t in named])


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start: float
    end: float

    @classmethod
    def of(cls, axis: Spec, values: list[Floats], start: float, end: float) -> "_Scale":
        every = np.concatenate(values)
        shown = every[np.isfinite(every)].tolist() or [0.0]
        margin = (max(shown) - min(shown)) / 30 or 0.5
        low, high = axis.get("range", (min(shown) - margin, max(shown) + margin))
        return cls(low, high, start, end)

    def length(self, span: Any) -> Any:
        return span / (self.high - self.low) * (self.end - self.start)

    def __call__(self, values: Any) -> Any:
        return np.clip(self.start + self.length(values - self.low), -1e5, 1e5)

    def ticks(self, axis: Spec) -> list[tuple[float, str]]:
        if names := axis.get("ticktext"):
            return list(zip(self(_numbers(axis["tickvals"])), names, strict=True))
        if dates := axis.get("tickvals"):
            return list(zip(self(_numbers(dates, True)), (d[:10] for d in dates), strict=True))
        least = (self.high - self.low) / 6
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        values = [float(f"{step * each:.12g}") for each in steps]
        style = "{:.0%}" if axis.get("tickformat") else "{:,.0f}" if step >= 1 else ""
        return [(self(value), style.format(value) or typed(value)) for value in values]


def _numbers(values: list[Any], is_dated: bool = False) -> Floats:
    return np.array(values, dtype="datetime64[s]" if is_dated else float).astype(float)


def _colour(trace: Spec) -> str:
    return str(trace.get("fillcolor") or (trace.get("line") or trace["marker"])["color"])


def _axes(layout: Spec, x: _Scale, y: _Scale) -> Iterator[str]:
    for place, text in x.ticks(layout["xaxis"]):
        yield f'<text x="{place:.0f}" y="{_BOTTOM + 15}" text-anchor="middle">{text}</text>'
    for place, text in y.ticks(layout["yaxis"]):
        yield f'<path d="M{_LEFT} {place:.0f}H{_RIGHT}" stroke="{GREY}" opacity=".25"/>'
        if "ticktext" in layout["yaxis"]:
            yield f'<text x="0" y="{place - 2:.0f}">{text}</text>'
        else:
            yield f'<text x="{_LEFT - 5}" y="{place + 4:.0f}" text-anchor="end">{text}</text>'
    across, up = (layout[axis]["title"]["text"] for axis in ("xaxis", "yaxis"))
    yield f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 6}" text-anchor="middle">{across}</text>'
    turned = f'transform="rotate(-90)" x="{-_BOTTOM / 2}" y="10"'
    yield f'<text {turned} text-anchor="middle">{up}</text>'


def _bars(trace: Spec, x: Floats, bottom: Floats, top: Floats, width: float) -> str:
    path = "".join(f"M{a:.1f} {b:.1f}V{c:.1f}" for a, b, c in zip(x, bottom, top, strict=True))
    return (
        f'<path d="{path}" stroke="{_colour(trace)}" stroke-width="{max(0.8 * width, 0.5):.1f}"/>'
    )


def _curve(trace: Spec, x: Floats, y: Floats) -> str:
    colour, path, parts = _colour(trace), "", []
    places = zip(x.round().tolist(), y.round().tolist(), strict=False)
    step = {"hv": "H{:g}V{:g}", "vh": "V{1:g}H{0:g}"}.get(
        trace.get("line", {}).get("shape"), "L{:g} {:g}"
    )
    for is_known, group in groupby(places, lambda place: math.isfinite(sum(place))):
        run = list(group) if is_known else []
        path += "".join("M{} {}".format(*place) for place in run[:1])
        path += "".join(step.format(*b) for a, b in pairwise(run) if a != b)
        marker = trace.get("marker", {})
        edge = marker.get("color", colour)
        fill = "none" if marker.get("symbol", "").endswith("-open") else edge
        look = f'r="{marker.get("size", 5) / 2.5}" fill="{fill}" stroke="{edge}"'
        parts += [
            f'<circle cx="{a}" cy="{b}" {look}/>' for a, b in run if "markers" in trace["mode"]
        ]
    if "fill" in trace:
        parts.append(f'<path d="{path}" fill="{colour}"/>')
    if "lines" in trace["mode"]:
        dashes = "" if trace["line"]["dash"] == "solid" else ' stroke-dasharray="5 3"'
        parts.append(f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.6"{dashes}/>')
    return "".join(parts)
