"""The charts of a rule with several actions."""

import math
from collections.abc import Sequence
from itertools import cycle, pairwise
from typing import cast

import numpy as np

from cutline.metrics.curve import Curve
from cutline.metrics.disclosure import LEAST_ROWS
from cutline.present.chart import GREY, ORANGE, SERIES, Chart, Spec, labels, tint
from cutline.present.figures.axes import amount_axis, axis, money_axis
from cutline.present.figures.fields import reliability_charts
from cutline.present.figures.matrix import action_colours, action_grid, action_matrix
from cutline.present.figures.traces import dots, line
from cutline.present.wording.names import rounding_remark
from cutline.results.answer import context_of
from cutline.results.triage import Triage, to_be_saved
from cutline.rules.bands import Bands

_BINS = 50


def charts(triage: Triage) -> dict[str, Chart]:
    """Return any bands, each class under each action, and what any capacity is worth."""
    saved = to_be_saved(triage)
    found = {"grid": action_grid(saved)} if saved.grid else {}
    found |= {"bands": _bands(saved)} if saved.bands else {}
    found["actions"] = action_matrix(saved)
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
    rule = cast(Bands, context_of(triage).rule)
    shapes, meaning = _shaded(triage, curve, span), "Each shaded band gets one action."
    if rule.every_turn:
        meaning = (
            "A frame shows the scores from which a limited action takes its rows, as far as its "
            "places go. Any other row gets the action of its shaded band."
        )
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


def _shaded(triage: Triage, curve: Curve, span: list[float]) -> list[Spec]:
    """Draw the rule as it is described: a frame for each turn, over the bands of the other rows."""
    rule, short = cast(Bands, context_of(triage).rule), labels(triage.actions)
    colours = action_colours(triage)

    def box(action: str, cuts: Sequence[float], inset: float, opacity: float) -> Spec:
        low, high = sorted(curve.shown(curve.direction.to_user_units(cut)) for cut in cuts)
        return {
            "type": "rect",
            "layer": "below",
            "yref": "paper",
            "y0": inset,
            "y1": 1 - inset,
            "x0": min(max(low, span[0]), span[1]),
            "x1": max(min(high, span[1]), span[0]),
            "line": {"width": 2.5 if inset else 1, "color": colours[action]},
            "fillcolor": tint(colours[action], opacity),
            "name": f"{short[action]} (limited)" if inset else short[action],
            "showlegend": True,
        }

    steps = rule.fallback
    ends = [rule.direction.from_user_units(cast(float, step.threshold)) for step in steps[:-1]]
    bands = zip(steps, pairwise([math.inf, *ends, -math.inf]), strict=True)
    turns = [turn for turn in rule.every_turn if not turn.holds]
    return [
        *(box(step.action, cuts, 0, 0.22) for step, cuts in bands),
        *(
            box(turn.action, rule.window(turn)[::2], 0.05 * at, 0.08)
            for at, turn in enumerate(turns, 1)
        ),
    ]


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
    of_the_queue = " This is the queue, and not its live rule." if context_of(triage).live else ""
    return Chart(
        "Cost against capacity",
        "What these rows would have cost with fewer or more places. Where the line flattens, more "
        "places save nothing." + of_the_queue + rounding_remark(context_of(triage)),
        [*lines, dots("Now", now, [triage.cost] * len(now))],
        {
            "xaxis": amount_axis(f"Places per {per}" if per else "Places"),
            "yaxis": money_axis("Total cost"),
        },
    )
