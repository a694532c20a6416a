"""Counts in a table of boxes, such as the confusion matrix."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from cutline.present.chart import BLUE, GREY, ORANGE, SERIES, Chart, Spec, labels, tint
from cutline.present.wording.grid import GRID, cell_text, grid_labels
from cutline.present.wording.names import count, writers
from cutline.results.answer import context_of
from cutline.results.points import OperatingPoint
from cutline.results.triage import Triage

#: Each outcome's name, column, row and colour.
_CELLS = {
    "tp": ("caught", 0, 1, tint(BLUE, 0.24)),
    "fn": ("missed", 1, 1, tint(ORANGE, 0.24)),
    "fp": ("false alarms", 0, 0, tint(ORANGE, 0.12)),
    "tn": ("rightly passed", 1, 0, tint(GREY, 0.14)),
}
_TITLE = "Where every row ends up"


def matrix(point: OperatingPoint | None) -> Chart:
    """Return the four outcomes at a point, or their empty boxes."""
    figures = [count(getattr(point, cell)) if point else "–" for cell in _CELLS]
    names = [f"{name} ({cell.upper()})" for cell, (name, *_) in _CELLS.items()]
    boxes = [(x, y, colour) for _, x, y, colour in _CELLS.values()]
    across = _side(["Flagged", "Not flagged"])
    return Chart(
        _TITLE,
        "The confusion matrix: real cases and harmless rows, by whether they raise an alert.",
        [_texts(boxes, figures, 0.06, 24) | {"uid": "cells"}, _texts(boxes, names, -0.17, 12)],
        _layout(boxes, across, _side(["Harmless", "Real case"], tickangle=-90)),
        is_blank=point is None,
    )


def action_matrix(triage: Triage) -> Chart:
    """Return the rows of each class under each action."""
    classes, write = context_of(triage).rule.needs.classes, writers(context_of(triage))[0]
    counts = np.array([[own.counts[name] for name in classes] for own in triage.actions.values()])
    shades = 0.06 + 0.4 * counts / np.maximum(counts.sum(axis=0), 1e-300)
    boxes = [(x, y, tint(BLUE, round(shade, 3))) for (y, x), shade in np.ndenumerate(shades)]
    across, down = (
        _side(list(labels(names, 16).values()), title={"text": title}, automargin=True)
        for title, names in (("True class", classes), ("Action", triage.actions))
    )
    return Chart(
        _TITLE,
        "The rows of each class, by the action that they get. A bluer box has more of its class.",
        [_texts(boxes, list(map(write, counts.flat)), 0, 16 if max(counts.shape) <= 6 else 9)],
        _layout(boxes, across, down | {"range": down["range"][::-1]}),
        wide=not (triage.capacity_worth or triage.calibration),
    )


def action_grid(triage: Triage) -> Chart:
    """Return the action at each score and amount."""
    scores, amounts = grid_labels(triage)
    colours, texts = action_colours(triage), labels(map(cell_text, triage.grid), 18)
    texts = {name: re.sub(r" (?=\d+&#37;$)", "<br>", text) for name, text in texts.items()}
    boxes = [
        (
            list(amounts).index(cell.amount),
            list(scores).index(cell.score),
            tint(colours[cell.action], round(0.34 * cell.shares[cell.action], 2)),
        )
        for cell in triage.grid
    ]
    across, down = (
        _side(list(labels(names.values()).values()), automargin=True) for names in (amounts, scores)
    )
    down |= {"range": down["range"][::-1], "title": {"text": "Score", "standoff": 10}}
    caption = "The action at a few scores and amounts."
    if context_of(triage).rule.sizes:
        caption = "What most of these rows really got, once the places were given out."
    return Chart(
        GRID,
        caption,
        [_texts(boxes, [texts[cell_text(cell)] for cell in triage.grid], 0, 10)],
        _layout(boxes, across, down) | {"height": 70 + 32 * len(scores)},
        wide=True,
    )


def action_colours(triage: Triage) -> dict[str, str]:
    """Give the mildest action grey, and each other one a hue of its own."""
    others = [action for action in triage.actions if action != context_of(triage).rule.default]
    return {context_of(triage).rule.default: GREY, **dict(zip(others, cycle(SERIES)))}


def _layout(boxes: Sequence[tuple[int, int, str]], across: Spec, down: Spec) -> Spec:
    shapes = [
        {"type": "rect", "x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.475, "y1": y + 0.475}
        | {"fillcolor": colour, "line": {"width": 0}, "layer": "below"}
        for x, y, colour in boxes
    ]
    return {
        "xaxis": across | {"side": "top"},
        "yaxis": down,
        "shapes": shapes,
        "showlegend": False,
        "margin": {"l": 30, "r": 4, "t": 30, "b": 8},
    }


def _texts(boxes: Sequence[tuple[int, int, str]], texts: list[str], lift: float, size: int) -> Spec:
    return {
        "type": "scatter",
        "mode": "text",
        "x": [x for x, _, _ in boxes],
        "y": [y + lift for _, y, _ in boxes],
        "text": texts,
        "textfont": {"size": size},
        "hoverinfo": "skip",
    }


def _side(names: list[str], **more: Any) -> Spec:
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    bare = {"showgrid": False, "showline": False, "zeroline": False, "fixedrange": True}
    return {"range": [-0.5, len(names) - 0.5], **ticks, **bare, **more}
