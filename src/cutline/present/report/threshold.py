"""The controls and the data of a page on which a threshold is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cutline.core.costs import CELLS, Cell
from cutline.core.errors import quote
from cutline.metrics.curve import Curve
from cutline.metrics.sweep import ROUNDING
from cutline.present.figures.drawing import Drawing
from cutline.present.figures.thresholds import MULTIPLES
from cutline.present.report import command
from cutline.present.report.page import Control, Live
from cutline.present.report.render import floats
from cutline.results.context import Context
from cutline.rules.rankings import Ranking

_LIMITS = (
    Control(
        "min_precision", "Minimum precision", "Share of alerts that are real (0–1)", 0, 1, 0.05
    ),
    Control("min_recall", "Minimum recall", "Share of real cases caught (0–1)", 0, 1, 0.05),
    Control("max_alerts", "Maximum alerts", "Over all of these rows", 0, None, 10),
    Control("max_fpr", "Maximum false positive rate", "Share of harmless rows flagged", 0, 1, 0.01),
)


@dataclass(frozen=True)
class Original:
    """How the answer on the first screen was reached."""

    ranking: Ranking
    limits: Mapping[str, float] = field(default_factory=dict)
    maximize: str | None = None
    #: The flags that hold whatever the settings, and those that make just this answer again.
    flags: Sequence[str] = ()
    own_flags: Sequence[str] = ("--exact",)
    #: Whether smoothing alone keeps the threshold from being the cheapest on these rows.
    steadied: bool = False


def live(context: Context, drawing: Drawing, original: Original) -> Live:
    """Return the controls, and the summed counts from which the page answers them."""
    prices = context.prices
    limits = [c for c in _LIMITS if c.name != "max_fpr" or c.name in original.limits]
    costs = [
        _cost(context, "fn", "Cost of a miss"),
        _cost(context, "fp", "Cost of a false alarm"),
    ]
    settings: dict[str, Any] = {"fn": None, "fp": None, "tp": 0, "tn": 0, "threshold": None}
    settings |= {cell: 1 if price is None else price for cell, price in prices.items()}
    settings |= {control.name: original.limits.get(control.name) for control in _LIMITS}
    if original.ranking.costs_used:
        why = ". Fixed, since it sets the order of the rows"
        costs = [replace(control, hint=control.hint + why, locked=True) for control in costs]
    data = {
        "curve": _curve(context, drawing.curve),
        "drawn": drawing.positions,
        "multiples": MULTIPLES,
        "marks": {uid: [*map(drawing.position, m.points)] for uid, m in drawing.named.items()},
        "chosen": next(map(drawing.position, drawing.chosen.points), -1),
        "settings": settings,
        "rules": {
            "rounding": ROUNDING,
            "maximize": original.maximize,
            "breakEven": original.ranking.break_even,
        },
        "words": {"values": f"{original.ranking.noun}s", "onwards": context.direction.onwards},
        "steadied": original.steadied,
        "command": _command(context, original),
    }
    return Live("threshold", [*costs, *limits], data, _thinning(drawing.curve))


def _thinning(curve: Curve) -> str:
    """Say that the page holds only some of the thresholds, and what that means for its answers."""
    if not curve.thinned:
        return ""
    effect = (
        "They include all that can be best."
        if curve.decisive
        else "They include the reported answers, but for other settings the command may find a "
        "slightly better one in between."
    )
    return f"This page is thinned to {len(curve.thresholds) - 1:,} of the thresholds. {effect}"


def _cost(context: Context, cell: Cell, label: str) -> Control:
    if context.origin.costs and context.prices[cell] is None:
        cost = context.origin.costs.cells[cell]
        hint = f"Multiplies each row’s {quote(str(cost)) if cost.is_named else 'own cost'}"
        return Control(cell, label, hint, step=0.1, blank="not set")
    hint = "A real case that is not flagged" if cell == "fn" else "A harmless row that is flagged"
    return Control(cell, label, hint, blank="not set")


def _command(context: Context, original: Original) -> dict[str, Any]:
    origin = context.origin
    cells = origin.costs.cells if origin.costs else {}
    coarse = ["--coarse"] if context.is_coarse else []
    return {
        "words": [*command.reading_words(origin), *coarse, *original.flags],
        "own": original.own_flags,
        "columns": {
            cell: {
                "terms": [[t.column or f"{cell.upper()}_COLUMN", t.times] for t in cost.terms],
                "constant": cost.constant,
            }
            for cell, cost in cells.items()
            if cost.price is None
        },
        "placeholders": command.has_placeholders(origin),
    }


def _curve(context: Context, curve: Curve) -> dict[str, Any]:
    scores = curve.thresholds[1:].tolist()
    short = context.shortened(scores)
    return {
        "sign": curve.direction.turn(1),
        "thresholds": floats(curve.thresholds),
        "short": floats(
            np.array([curve.thresholds[0], *(short.get(score, score) for score in scores)])
        ),
        "counts": {cell: floats(getattr(curve.counts, cell)) for cell in CELLS},
        "money": {cell: floats(sums) for cell, sums in curve.counts.money.items()},
    }
