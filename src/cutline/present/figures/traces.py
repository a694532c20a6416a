"""The lines, dots and bars that charts are made of."""

from collections.abc import Sequence
from typing import Any

from cutline.metrics.estimate import Estimate
from cutline.present.chart import BLUE, GREY, LINE_WIDTH, ORANGE, Spec


def line(
    name: str, x: Any, y: Any, colour: str = BLUE, *, dash: str = "solid", **more: Any
) -> Spec:
    """Return a line. `shape` makes it a staircase."""
    stroke = {
        "color": colour,
        "width": LINE_WIDTH,
        "dash": dash,
        "shape": more.pop("shape", "linear"),
    }
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": stroke} | more


def reference(name: str, x: Any, y: Any, **more: Any) -> Spec:
    """Return a quiet line to judge the others by."""
    stroke = {"color": GREY, "width": 1.4, "dash": "dot"}
    return line(name, x, y, hoverinfo="skip", **more) | {"line": stroke}


def dots(name: str, x: Any, y: Any, colour: str = ORANGE, symbol: str = "circle") -> Spec:
    """Return markers: solid and large, or in outline for a symbol that ends in "-open"."""
    outline = symbol.endswith("-open")
    edge = {"width": 2, "color": colour if outline else "#ffffff"}
    marker = {"color": colour, "symbol": symbol, "size": 10 if outline else 13, "line": edge}
    trace = {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y}
    return trace | {"marker": marker, "cliponaxis": False}


def whiskers(estimates: Sequence[Estimate]) -> Spec:
    """Return error bars that span each estimate's interval."""
    ends = {
        "array": [estimate.high - estimate.value for estimate in estimates],
        "arrayminus": [estimate.value - estimate.low for estimate in estimates],
    }
    return {"symmetric": False, "color": BLUE, "thickness": 2, "width": 11, **ends}


def bars(name: str, x: Any, y: Any, colour: Any = BLUE, **more: Any) -> Spec:
    """Return bars."""
    return {"type": "bar", "name": name, "x": x, "y": y, "marker": {"color": colour}} | more
