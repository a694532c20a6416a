"""A chart's two axes: their scales, ranges, titles and grids."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from cutline.present.chart import Spec
from cutline.present.plotting.strokes import colour, width
from cutline.present.plotting.text import from_markup
from cutline.present.plotting.ticks import set_ticks


def set_axis(ax: Axes, along: str, spec: Spec) -> None:
    """Set up the "x" or the "y" axis, before the chart is drawn on it."""
    axis = {"x": ax.xaxis, "y": ax.yaxis}[along]
    if spec.get("type") == "log":
        ax.set(**{f"{along}scale": "log"})
    set_ticks(axis, spec)
    axis.set_label_text(from_markup(spec.get("title", {}).get("text", "")))
    if not spec.get("showgrid", True):
        axis.grid(visible=False)
    if "showline" in spec:
        axis.set_tick_params(length=0)
        ax.spines[["top", "bottom"] if along == "x" else ["left", "right"]].set_visible(False)
    if spec.get("zeroline"):
        look = {"color": colour(spec["zerolinecolor"]), "linewidth": width(spec["zerolinewidth"])}
        {"x": ax.axvline, "y": ax.axhline}[along](0, **look)
    if spec.get("side") == "top":
        ax.xaxis.tick_top()
        ax.xaxis.set_label_position("top")
    if spec.get("tickangle"):
        axis.set_tick_params(labelrotation=-spec["tickangle"])
        for label in axis.get_ticklabels():
            label.set_verticalalignment("center")


def set_range(ax: Axes, along: str, spec: Spec, kept: Sequence[float]) -> None:
    """Give an axis the chart's range, or else that of the data, and keep some places in view."""
    if "range" in spec:
        ends = [10**end if spec.get("type") == "log" else end for end in spec["range"]]
    else:
        ax.autoscale(axis="x" if along == "x" else "y")
        ends = sorted(ax.get_xlim() if along == "x" else ax.get_ylim(), reverse="autorange" in spec)
    held = [*ends, *kept, 0] if "rangemode" in spec else [*ends, *kept]
    ax.set(**{f"{along}lim": sorted([min(held), max(held)], reverse=bool(ends[0] > ends[1]))})


def range_in_use(ax: Axes, along: str) -> Sequence[float]:
    """Return the ends of an axis if it shows anything, here or on axes that share it."""
    shared = ax.get_shared_x_axes() if along == "x" else ax.get_shared_y_axes()
    if not any(each.has_data() for each in shared.get_siblings(ax)):
        return ()
    return ax.get_xlim() if along == "x" else ax.get_ylim()
