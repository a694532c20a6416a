"""A whole chart on one Axes."""

import warnings
from collections.abc import Sequence

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text

from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import Money
from cutline.present.chart import Chart, literal
from cutline.present.plotting.crowding import narrow_names, spread, spread_ticks, wrap
from cutline.present.plotting.legend import add_legend, label
from cutline.present.plotting.overlay import set_apart
from cutline.present.plotting.room import make_room
from cutline.present.plotting.scales import range_in_use, set_axis, set_range
from cutline.present.plotting.shapes import draw_shape
from cutline.present.plotting.subset import check
from cutline.present.plotting.text import from_markup, typeset
from cutline.present.plotting.ticks import typeset_ticks
from cutline.present.plotting.traces import draw_traces

#: A chart that names its height on a page gets an inch for so many pixels of it.
_PIXELS = 130


def inches_high(chart: Chart, usual: float) -> float:
    """Return the height of a chart's figure: the usual one, or more where it has many rows."""
    return max(usual, float(chart.layout.get("height", 0)) / _PIXELS)


def check_axes(name: object, ax: object) -> None:
    """Refuse an Axes in the place of a figure's name, and anything else in the place of an Axes."""
    if isinstance(name, Axes):
        raise InputError("The figure's name comes first. Give the Axes as ax=.")
    if not isinstance(ax, Axes | None):
        raise InputError(
            f"ax takes one Matplotlib Axes, and this is of type {type(ax).__name__}.\n"
            "Of several subplots, give one, such as ax=axes[0]."
        )


def new_axes(chart: Chart) -> Axes:
    """Return the Axes of a new pyplot figure, which a notebook shows."""
    from matplotlib import pyplot

    width, height = rcParams["figure.figsize"]
    return pyplot.figure(figsize=(width, inches_high(chart, height)), layout="constrained").gca()


def draw(chart: Chart, money: Money, ax: Axes, *, titled: bool = True) -> None:
    """Draw a chart in the style that is in force, beside whatever the axes already show."""
    spec = chart.spec(money)
    check(spec)
    layout, earlier_texts = spec["layout"], len(ax.texts)
    in_use = {along: range_in_use(ax, along) for along in "xy"}
    traces = set_apart(ax, spec["data"])
    for along in "xy":
        set_axis(ax, along, layout[f"{along}axis"])
    draw_traces(ax, traces, layout)
    for shape in layout.get("shapes", ()):
        draw_shape(ax, shape).set_label(label(shape, layout))
    for along in "xy":
        set_range(ax, along, layout[f"{along}axis"], in_use[along])
    title = ax.set_title(from_markup(literal(chart.title))) if titled else None
    with warnings.catch_warnings():
        # A character with no font is warned of when it is rendered, and not at each measuring too.
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        _arrange(ax, title, ax.texts[earlier_texts:])


def _arrange(ax: Axes, title: Text | None, texts: Sequence[Text]) -> None:
    """Fit the words to the axes: first those that depend on its width, and then on its height."""
    across = [ax.xaxis.label, title] if title else [ax.xaxis.label]
    typeset([*across, ax.yaxis.label])
    typeset_ticks(ax.xaxis)
    typeset_ticks(ax.yaxis)
    narrow_names(ax)
    make_room(ax)
    for text in across:
        wrap(text, ax.bbox.width)
    spread_ticks(ax.xaxis)
    add_legend(ax)
    make_room(ax)
    wrap(ax.yaxis.label, ax.bbox.height)
    spread_ticks(ax.yaxis)
    spread(texts)
    make_room(ax)
