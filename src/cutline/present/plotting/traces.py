"""Each kind of trace, as artists."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.transforms import Bbox, TransformedBbox

from cutline.core.numeric.arrays import Floats
from cutline.present.chart import FONT_SIZE, Spec
from cutline.present.plotting.legend import label
from cutline.present.plotting.strokes import colour, stroke, symbol, width
from cutline.present.plotting.text import from_markup, typeset

_BAR_GAP = 0.2
_CENTRED: Spec = {"ha": "center", "va": "center", "in_layout": False}
#: How far a marker at the edge may reach beyond the axes, as a share of their size.
_OVERHANG = 0.04


def numbers(values: Sequence[Any], axis: Spec) -> Floats:
    """Return the places of some values along an axis, with `nan` for a gap."""
    if axis.get("type") == "date":
        # A page shows a time as its own zone's clock does, whatever the offset after it.
        clock = np.array([value[:19] for value in values], dtype="datetime64[s]")
        return np.asarray(date2num(clock), dtype=np.float64)  # type: ignore[no-untyped-call]
    return np.array(values, dtype=float)


def draw_traces(ax: Axes, traces: Sequence[Spec], layout: Spec) -> None:
    """Draw the traces in order. Bars and areas stand on those before them."""
    stacked: Floats | float = 0.0
    for trace in traces:
        if trace["type"] == "waterfall":
            _waterfall(ax, trace, layout)
            continue
        x, y = (numbers(trace[key], layout[f"{key}axis"]) for key in "xy")
        if not (len(x) and len(y)):
            continue
        name = label(trace, layout)
        if trace["type"] == "bar" or "stackgroup" in trace:
            layer = _bars if trace["type"] == "bar" else _area
            layer(ax, trace, layout, (x, y, stacked)).set_label(name)
            stacked = stacked + np.nan_to_num(y)
        elif trace["mode"] == "text":
            _texts(ax, trace, x, y)
        elif "fill" in trace:
            ax.fill(x, y, color=colour(trace["fillcolor"]), linewidth=0, label=name)
        else:
            _line(ax, trace, x, y).set_label(name)


def _line(ax: Axes, trace: Spec, x: Floats, y: Floats) -> Artist:
    look: Spec = {"linestyle": "none", "marker": "none"}
    if "lines" in trace["mode"]:
        look |= stroke(trace["line"])
    if "markers" in trace["mode"]:
        marker = {"color": trace.get("line", {}).get("color")} | trace.get("marker", {})
        look |= {"color": colour(marker["color"])} | symbol(marker, ax.get_facecolor())
    for key in "xy":
        if error := trace.get(f"error_{key}"):
            _whiskers(ax, error, key, x, y)
    (line,) = ax.plot(x, y, **look, in_layout=False)
    if not trace.get("cliponaxis", True):
        line.set_clip_box(TransformedBbox(Bbox.unit().padded(_OVERHANG), ax.transAxes))
    return line


def _whiskers(ax: Axes, error: Spec, along: str, x: Floats, y: Floats) -> None:
    # Matplotlib refuses a negative length, which an estimate outside its own interval has.
    less, more = (np.array(error[key], dtype=float) for key in ("arrayminus", "array"))
    middle, half = {"x": x, "y": y}[along] + (more - less) / 2, (more + less) / 2
    thickness = width(error["thickness"])
    ax.errorbar(
        **{"x": x, "y": y, along: middle, f"{along}err": half},
        fmt="none",
        ecolor=colour(error["color"]),
        elinewidth=thickness,
        capthick=thickness,
        capsize=width(error["width"]) / 2,
    )


def _texts(ax: Axes, trace: Spec, x: Floats, y: Floats) -> None:
    size = rcParams["font.size"] * trace["textfont"]["size"] / FONT_SIZE
    for across, up, text in zip(x, y, trace["text"], strict=True):
        typeset([ax.text(across, up, from_markup(text), size=size, **_CENTRED)])


def _bars(ax: Axes, trace: Spec, layout: Spec, layer: tuple[Floats, Floats, Floats | float]) -> Any:
    x, y, base = layer
    room = np.diff(x).min() if len(x) > 1 else 1
    thickness = room * (1 - layout.get("bargap", _BAR_GAP))
    return ax.bar(x, y, thickness, base, color=colour(trace["marker"]["color"]), linewidth=0)


def _area(ax: Axes, trace: Spec, _: Spec, layer: tuple[Floats, Floats, Floats | float]) -> Any:
    x, y, base = layer
    step = {"hvh": "mid"}[trace["line"]["shape"]]
    fill: Spec = {"step": step, "color": colour(trace["fillcolor"]), "linewidth": 0}
    return ax.fill_between(x, base, base + np.nan_to_num(y), **fill)


def _waterfall(ax: Axes, trace: Spec, layout: Spec) -> None:
    starts, ends, colours, total = [], [], [], 0.0
    for value, measure in zip(trace["x"], trace["measure"], strict=True):
        start, total = {
            "absolute": (0.0, value),
            "relative": (total, total + value),
            "total": (0.0, total),
        }[measure]
        change = "increasing" if value >= 0 else "decreasing"
        kind = change if measure == "relative" else "totals"
        starts.append(start)
        ends.append(total)
        colours.append(colour(trace[kind]["marker"]["color"]))
    rows, thickness = np.arange(len(ends)), 1 - layout["waterfallgap"]
    bars = ax.barh(rows, np.subtract(ends, starts), thickness, starts, color=colours, linewidth=0)
    for bar in bars:
        bar.sticky_edges.x[:] = [0]
    line = stroke(trace["connector"]["line"])
    ax.vlines(ends[:-1], rows[:-1], rows[1:], [line["color"]], linewidth=line["linewidth"])
    ax.set_yticks(rows, list(map(from_markup, trace["y"])))
