"""The confusion matrix as a chart."""

from cutline.present.figures.chart import BLUE, GREY, ORANGE, Chart, Spec, tint
from cutline.present.wording.names import count
from cutline.results.points import OperatingPoint

#: Each outcome's name, column, row and colour.
_CELLS = {
    "tp": ("caught", 0, 1, tint(BLUE, 0.24)),
    "fn": ("missed", 1, 1, tint(ORANGE, 0.24)),
    "fp": ("false alarms", 0, 0, tint(ORANGE, 0.12)),
    "tn": ("rightly passed", 1, 0, tint(GREY, 0.14)),
}


def matrix(point: OperatingPoint | None) -> Chart:
    """Return the four outcomes at a point, or their empty boxes."""
    figures = [count(getattr(point, cell)) if point else "–" for cell in _CELLS]
    names = [f"{name} ({cell.upper()})" for cell, (name, *_) in _CELLS.items()]
    boxes = [
        {"type": "rect", "x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.475, "y1": y + 0.475}
        | {"fillcolor": colour, "line": {"width": 0}, "layer": "below"}
        for _, x, y, colour in _CELLS.values()
    ]
    return Chart(
        "Where every row ends up",
        "The confusion matrix: real cases and harmless rows, by whether they raise an alert.",
        [_texts(figures, 0.06, 24) | {"uid": "cells"}, _texts(names, -0.17, 12)],
        {
            "xaxis": _sides(["Flagged", "Not flagged"]) | {"side": "top"},
            "yaxis": _sides(["Harmless", "Real case"]) | {"tickangle": -90},
            "shapes": boxes,
            "showlegend": False,
            "margin": {"l": 30, "r": 4, "t": 30, "b": 8},
        },
    )


def _texts(texts: list[str], lift: float, size: int) -> Spec:
    return {
        "type": "scatter",
        "mode": "text",
        "x": [x for _, x, _, _ in _CELLS.values()],
        "y": [y + lift for _, _, y, _ in _CELLS.values()],
        "text": texts,
        "textfont": {"size": size},
        "hoverinfo": "skip",
    }


def _sides(names: list[str]) -> Spec:
    bare = {"showgrid": False, "zeroline": False, "fixedrange": True}
    return {"range": [-0.5, 1.5], "tickvals": [0, 1], "ticktext": names, **bare}
