"""Telling a chart's lines from those that an earlier chart left on the same axes."""

from collections.abc import Sequence
from itertools import chain, count, cycle

from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from cutline.present.chart import SERIES, Spec
from cutline.present.plotting.legend import HIDDEN, label


def set_apart(ax: Axes, traces: Sequence[Spec]) -> Sequence[Spec]:
    """Return the traces in other colours and under numbered names, if a line's colour is taken.

    The earlier line then needs its name too, and is given to the legend if it was not there.
    """
    taken = {to_hex(line.get_color()) for line in ax.lines}
    own = [trace["line"]["color"] for trace in traces if "lines" in trace.get("mode", "")]
    clashes = [colour for colour in SERIES if colour in own and colour in taken]
    if not clashes:
        return traces
    free = [colour for colour in SERIES if colour not in taken and colour not in own]
    moved = dict(zip(clashes, chain(free, cycle(SERIES)), strict=False))
    hidden = {HIDDEN + trace["name"] for trace in traces if _is_moved(trace, moved)}
    for line in ax.lines:
        if line.get_label() in hidden and line.get_linestyle() != "None":
            line.set_label(str(line.get_label()).removeprefix(HIDDEN))
    labels = set(ax.get_legend_handles_labels()[1])
    number = next(
        number
        for number in count(2)
        if labels.isdisjoint(
            label(_numbered(trace, number) | {"showlegend": True}, {}) for trace in traces
        )
    )
    return [_recoloured(trace, moved, number) for trace in traces]


def _is_moved(trace: Spec, moved: dict[str, str]) -> bool:
    return "lines" in trace.get("mode", "") and trace["line"]["color"] in moved


def _numbered(trace: Spec, number: int) -> Spec:
    return trace | {"name": f"{trace.get('name')} ({number})"}


def _recoloured(trace: Spec, moved: dict[str, str], number: int) -> Spec:
    """Move a line to its new colour. Marks take their line's, or else the first line's."""
    if _is_moved(trace, moved):
        line = trace["line"] | {"color": moved[trace["line"]["color"]]}
        return _numbered(trace, number) | {"line": line, "showlegend": True}
    if trace.get("mode") == "markers":
        colour = moved.get(trace["marker"]["color"], next(iter(moved.values())))
        return _numbered(trace, number) | {"marker": trace["marker"] | {"color": colour}}
    return trace
