"""Charts of how well scores rank: precision-recall, ROC and gains, for one model or several."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

from cutline.present.chart import DASHES, SERIES, Chart, Spec, labels
from cutline.present.figures.axes import amount_axis, share_axis
from cutline.present.figures.drawing import Drawing
from cutline.present.figures.traces import line, reference

Models = Mapping[str, Drawing]


def ranking_charts(models: Models) -> dict[str, Chart]:
    """Return the three charts, for models that scored the same rows."""
    return {
        "precision_recall": _precision_recall(models),
        "roc": _roc(models),
        "gains": _gains(models),
    }


def overlaid(
    models: Models, place: Callable[[Any], tuple[Any, Any]], shape: str = "linear"
) -> list[Spec]:
    """Return each model's line and marks. Where there are several, marks take the line's colour."""
    lines, marks, short = [], [], labels(models)
    for (name, drawing), colour, dash in zip(models.items(), cycle(SERIES), cycle(DASHES)):
        x, y = place(drawing.counts)
        lines.append(line(short[name], x, y, colour, dash=dash, shape=shape))
        markers = drawing.markers(place)
        if len(models) == 1:
            lines[-1] |= {"uid": "curve", "showlegend": False}
        else:
            markers = markers[-1:]
            markers[-1]["marker"]["color"] = colour
            markers[-1] |= {"uid": f"chosen-{len(lines)}", "showlegend": False}
        marks += markers
    return lines + marks


def _precision_recall(models: Models) -> Chart:
    prevalence = next(iter(models.values())).counts.precision[-1]
    return Chart(
        "Precision against recall",
        "Precision is the share of alerts that are real cases. Recall is the share of real cases "
        "that are caught. Nearer the top right is better.",
        [
            reference("Random", [0, 1], [prevalence] * 2),
            *overlaid(models, lambda at: (at.recall, at.precision), "vh"),
        ],
        {"xaxis": share_axis("Recall"), "yaxis": share_axis("Precision")},
    )


def _roc(models: Models) -> Chart:
    return Chart(
        "ROC curve",
        "Recall against the false positive rate: the share of harmless rows that are flagged. "
        "Nearer the top left is better.",
        [reference("Random", [0, 1], [0, 1]), *overlaid(models, lambda at: (at.fpr, at.recall))],
        {"xaxis": share_axis("False positive rate"), "yaxis": share_axis("Recall")},
    )


def _gains(models: Models) -> Chart:
    rows = next(iter(models.values())).counts.alerts[-1]
    return Chart(
        "Cumulative gains",
        "The share of cases caught by working from the riskiest score on. Where the line "
        "flattens, more alerts catch little more.",
        [
            reference("Random", [0, rows], [0, 1]),
            *overlaid(models, lambda at: (at.alerts, at.recall)),
        ],
        {
            "xaxis": amount_axis("Alerts", range=[-0.02 * rows, 1.02 * rows]),
            "yaxis": share_axis("Recall"),
        },
    )
