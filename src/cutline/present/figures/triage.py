"""The charts of a rule with several actions."""

from itertools import cycle
from typing import cast

import numpy as np

from cutline.metrics.disclosure import LEAST_ROWS
from cutline.present.chart import GREY, ORANGE, SERIES, Chart, Spec, labels, tint
from cutline.present.figures.axes import amount_axis, axis, money_axis
from cutline.present.figures.fields import reliability_charts
from cutline.present.figures.matrix import action_colours, action_grid, action_matrix
from cutline.present.figures.traces import dots, line
from cutline.present.wording.names import rounding_remark
from cutline.results.answer import context_of
from cutline.results.triage import Triage
from cutline.rules.bands import Bands

_BINS = 50


def charts(triage: Triage) -> dict[str, Chart]:
    """Return any bands, each class under each action, and what any capacity is worth."""
    found = {"grid": action_grid(triage)} if triage.grid else {}
    found |= {"bands": _bands(triage)} if triage.bands else {}
    found["actions"] = action_matrix(triage)
    if triage.capacity_worth:
        found["capacity"] = _capacity(triage)
    return found | reliability_charts(triage.calibration)


def _bands(triage: Triage) -> Chart:
    curve = context_of(triage).curve(context_of(triage).rule.boundaries)
    cuts, counts = curve.cuts, curve.counts
    low, high = float(cuts[-1]), float(cuts[1])
    if curve.hides_rows:  # Its first step lies above its highest threshold.
        high += high / _BINS - low / _BINS
    edges = np.linspace(high, low, _BINS + 1) if high > low else np.array([high + 0.5, low - 0.5])
    reached = np.searchsorted(-cuts, -edges[1:], side="right") - 1
    x = curve.direction.to_user_units(edges[:-1] / 2 + edges[1:] / 2)
    traces = []
    for name, totals, colour in (("Negative", counts.fp, GREY), ("Positive", counts.tp, ORANGE)):
        sizes = np.diff(totals[reached], prepend=0)
        heights, look = np.where(sizes > 0, sizes, np.nan), {"marker": {"size": 4}}
        traces.append(line(name, x, heights, colour, shape="hvh", mode="lines+markers") | look)
    span = sorted(curve.direction.to_user_units(edges[[0, -1]]).tolist())
    short, colours = labels(triage.actions), action_colours(triage)
    shapes: list[Spec] = [
        {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        | {"line": {"width": 1.5, "color": colours[band.action]}}
        | {"x0": max(curve.shown(band.low), span[0]), "x1": min(curve.shown(band.high), span[1])}
        | {
            "fillcolor": tint(colours[band.action], 0.22),
            "name": short[band.action],
            "showlegend": True,
        }
        for band in triage.bands
    ]
    meaning = "Each shaded band gets one action."
    if context_of(triage).rule.needs.per:
        meaning = (
            "A limited action takes its rows from its shaded band, as far as its places go. The "
            "others in that band get the action on their side of any dotted line."
        )
        overflow = cast(Bands, context_of(triage).rule).fallback[:-1]
        others = context_of(triage).shown(cast(float, s.threshold) for s in overflow)
        upright = {
            "type": "line",
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "name": "If no place",
        }
        upright |= {"line": {"color": GREY, "dash": "dot"}}
        shapes += [upright | {"x0": c, "x1": c, "showlegend": c == others[0]} for c in others]
    if curve.hides_rows:
        meaning += f" Where rows are few, {LEAST_ROWS} or more are drawn at the last one’s score."
    return Chart(
        "The bands over the scores",
        "How many rows of each class have each score, on a scale that shows both. " + meaning,
        traces,
        {
            "xaxis": axis("Score", range=span, hoverformat=".4~g"),
            "yaxis": amount_axis("Rows", type="log", dtick=1),
            "shapes": shapes,
        },
        wide=True,
    )


def _capacity(triage: Triage) -> Chart:
    curves, per, short = (
        triage.capacity_worth,
        context_of(triage).rule.needs.per,
        labels(triage.actions),
    )
    rounded = context_of(triage).rounded
    lines = [
        line(short[action], curve.capacities, rounded(curve.costs), colour, mode="lines+markers")
        for (action, curve), colour in zip(curves.items(), cycle(SERIES))
    ]
    now = [context_of(triage).rule.sizes[action] for action in curves]
    return Chart(
        "Cost against capacity",
        "What these rows would have cost with fewer or more places. Where the line flattens, more "
        "places save nothing." + rounding_remark(context_of(triage)),
        [*lines, dots("Now", now, [triage.cost] * len(now))],
        {
            "xaxis": amount_axis(f"Places per {per}" if per else "Places"),
            "yaxis": money_axis("Total cost"),
        },
    )
