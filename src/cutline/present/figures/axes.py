"""Axes, and choosing what they show."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from cutline.core.numeric.arrays import Floats
from cutline.metrics.curve import Curve
from cutline.present.chart import GREY, OF_MONEY, Spec, labels, tint

#: The settings of an axis on which a difference is judged against zero.
ZERO = {"zeroline": True, "zerolinecolor": GREY, "zerolinewidth": 1.5, "rangemode": "tozero"}
_ROW_HEIGHT = 38
#: More named rows than this make a chart too tall to stand beside another.
FEW_ROWS = 6


def axis(title: str, **more: Any) -> Spec:
    """Return an axis with a faint grid."""
    look = {
        "gridcolor": tint(GREY, 0.18),
        "zeroline": False,
        "ticklabelstandoff": 4,
    }
    return {"title": {"text": title, "standoff": 8}, **look, **more}


def share_axis(title: str, **more: Any) -> Spec:
    """Return an axis from 0% to 100%."""
    return axis(title, **{"range": [-0.02, 1.03], "tickformat": ".0%", "hoverformat": ".1%"} | more)


def amount_axis(title: str, **more: Any) -> Spec:
    """Return an axis of counts."""
    return axis(title, **{"hoverformat": ",.2~f", "separatethousands": True} | more)


def money_axis(title: str, **more: Any) -> Spec:
    """Return an axis of money, whose figures are written in full."""
    return amount_axis(
        title, **{OF_MONEY: True, "automargin": True, "exponentformat": "none"} | more
    )


def named_rows(names: Sequence[str], among: Iterable[str] = ()) -> Spec:
    """Return the layout of one row for each name, from 0 downwards, with the name above its row."""
    short = labels([*among, *names])
    ticks = {"tickvals": list(range(len(names))), "ticktext": [short[name] for name in names]}
    inside = {"ticklabelposition": "inside top", "ticklabelshift": 6, "ticklabeloverflow": "allow"}
    return {
        "yaxis": axis("", range=[len(names) - 0.6, -0.9], **ticks, **inside),
        "height": max(100 + _ROW_HEIGHT * len(names), 170),
        "margin": {"l": 14, "r": 14, "t": 34, "b": 46},
    }


def spanning(values: Iterable[float | None]) -> list[float]:
    """Return a range round some values. Left to itself, Plotly would make room for rows' names.

    >>> spanning([0, 10, None, math.nan])
    [-0.8, 10.8]
    """
    shown = [value for value in values if value is not None and math.isfinite(value)] or [0]
    margin = 0.08 * (max(shown) - min(shown) or abs(shown[0]) or 1)
    return [min(shown) - margin, max(shown) + margin]


def cost_range(cost: Floats, marked: Sequence[float]) -> list[float]:
    """Return an axis that shows the valley, which the cost of flagging everything can dwarf.

    >>> import numpy as np
    >>> cost_range(np.array([200.0, 100.0, 9000.0]), [100.0])
    [92.0, 208.0]
    """
    low = float(cost.min())
    high = float(min(cost.max(), max(cost[0], low + abs(low), *marked)))
    margin = 0.08 * (high - low) or 1
    return [low - margin, high + margin]


def threshold_range(curve: Curve, marked: Sequence[float]) -> list[float]:
    """Return an axis across the scores, short of a long tail that holds few of the positives."""
    direction = curve.direction
    high, low = curve.cuts[[1, -1]].tolist()
    quarter = curve.cuts[curve.counts.recall >= 0.25][:1].tolist()
    reach = max(filter(math.isfinite, [low, *quarter, *map(direction.from_user_units, marked)]))
    if quarter and reach > low:
        high = min(high, low + 4 * (reach - low))
    margin = high / 50 - low / 50 or 0.5
    return sorted(map(direction.to_user_units, (low - margin, high + margin)))
