"""The controls and the data of a page on which a threshold is chosen."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cutline.core.messages.numbers import typed
from cutline.core.money.costs import CELLS, Cell
from cutline.core.money.expressions import LARGEST
from cutline.fitting.goal import LIMITS
from cutline.metrics.curve import Curve
from cutline.metrics.sweep import ROUNDING
from cutline.present.controls.command import command, named_costs
from cutline.present.controls.packing import floats
from cutline.present.document import Control, Live
from cutline.present.figures.drawing import Drawing
from cutline.present.figures.thresholds import MULTIPLES
from cutline.present.wording.cards import party_of
from cutline.present.wording.names import coarser_curve
from cutline.present.wording.points import OUTCOMES
from cutline.results.answer import context_of
from cutline.results.context import Context
from cutline.results.decision import Decision
from cutline.results.fields import fields_of
from cutline.results.points import OperatingPoint
from cutline.rules.rankings import AnyRanking
from cutline.rules.rule import Rule
from cutline.rules.threshold import Threshold

#: Every page has these limits. Any other gets a control where the answer was made with it.
_USUAL = ("min_precision", "min_recall", "max_alerts")
_HINTS = {
    "min_precision": "Share of alerts that are real, as 0.5 or 50%",
    "min_recall": "Share of real cases caught",
    "max_alerts": "Over all of these rows",
}
_COSTS: dict[Cell, tuple[str, str]] = {
    "fn": ("Cost of a miss", "A real case that is not flagged"),
    "fp": ("Cost of a false alarm", "A harmless row that is flagged"),
    "tp": ("Cost of a hit", "A real case that is flagged"),
    "tn": ("Cost of a correct pass", "A harmless row that is not flagged"),
}
_MEASURES = (*CELLS, "alerts", "precision", "recall", "fpr")
_MOVING = ("cost", "tradeoff", "confusion", "precision_recall", "roc", "gains", "cost_ratio")


@dataclass(frozen=True)
class Original:
    """How the answer on the first screen was reached."""

    ranking: AnyRanking
    limits: Mapping[str, float] = field(default_factory=dict)
    maximize: str | None = None
    #: The flags that hold whatever the settings, and any that make just this answer again.
    flags: Sequence[str] = ()
    own_flags: Sequence[str] | None = None
    is_smoothed: bool = False
    #: The fields whose tables it shows.
    shown: Sequence[str] = ()
    #: The limits for which a guarantee was asked, and those that an agreed threshold fails.
    guaranteed: Sequence[str] = ()
    broken: Sequence[str] = ()
    #: The threshold if that was agreed, and what the one in use today does.
    threshold: float | None = None
    today: OperatingPoint | None = None
    #: What it risks on new data, where the costs hold ranges.
    regret: float | None = None
    #: Gives a rule the holdout, the audit and the overrides that the page's command would.
    logged: Callable[[Rule], Rule] = lambda rule: rule


def threshold_controls(context: Context, drawing: Drawing, original: Original) -> Live:
    """Return the controls, and the summed counts from which the page answers them."""
    curve, ranking = drawing.curve, original.ranking
    limits = [name for name in LIMITS if name in _USUAL or name in original.limits]
    controls = [
        *_costs(context, curve, original),
        *(_limit(name, original.limits.get(name)) for name in limits),
        _threshold(original.threshold),
    ]
    measures = {*_MEASURES, *(LIMITS[name].metric.name for name in limits)}
    flags = ["--coarse"] if context.is_coarse else []
    flags += original.flags
    flags += [word for name in original.shown for word in ("--show", name)]
    data = {
        "curve": _curve(context, curve, sorted(measures | {original.maximize or "recall"})),
        "drawn": drawing.positions,
        "multiples": MULTIPLES,
        "marks": {
            uid: [drawing.position(point) for point in mark.points if drawing.holds(point)]
            for uid, mark in drawing.named.items()
        },
        "limits": {name: _meaning(name) for name in limits},
        "rules": {
            "rounding": ROUNDING,
            "maximize": original.maximize,
            "breakEven": ranking.break_even,
            "isExact": curve.decisive and not context.is_coarse,
            "isEstimated": context.is_estimated,
            "wholeFrom": context.money.whole_from,
        },
        "original": _original(context, drawing, original),
        "columns": _columns(context),
        "outcomes": OUTCOMES,
        "basis": _basis(context, original, controls),
        **_descriptions(context, original),
    }
    sentences = {
        "money": "{amount}".join(context.money.affixes),
        "currency": context.money.currency or "",
    }
    remark = coarser_curve(context, "thresholds") if curve.hides_rows else _thinning(curve)
    start = command("decide", context.origin, flags)
    return Live("threshold", controls, start, data, _MOVING, sentences, remark)


def _descriptions(context: Context, original: Original) -> dict[str, Any]:
    """Return the policy's words before and after any threshold, and those for flagging nothing."""
    some, nothing = (
        original.logged(Threshold(original.ranking, threshold)).describe(
            context.origin.columns, lambda _: "\0"
        )
        for threshold in (0, None)
    )
    return {"around": some.split("\0", 1), "nothing": nothing}


def _original(context: Context, drawing: Drawing, original: Original) -> dict[str, Any]:
    def placed(point: OperatingPoint) -> dict[str, Any]:
        figures = {name: getattr(point, name) for name in (*_MEASURES, "cost")}
        threshold, is_mean = point.threshold, not drawing.holds(point)
        if original.threshold is None:
            threshold = context.shortened([threshold]).get(threshold, threshold)
        else:
            threshold = original.threshold
        place = {"position": drawing.position(point), "threshold": threshold, "isMean": is_mean}
        return figures | place

    today = None
    if point := original.today:
        # On a ranking by cost it has no position, but then the costs cannot change either.
        position = None if original.ranking.costs_used else drawing.position(point)
        today = {"threshold": typed(point.threshold), "position": position, "cost": point.cost}
    return {
        "point": next(map(placed, drawing.chosen.points), None),
        "today": today,
        "best": next(map(drawing.position, drawing.best or drawing.chosen.points), None),
        "flags": original.own_flags,
        "isSmoothed": original.is_smoothed,
        "guaranteed": original.guaranteed,
        "broken": original.broken,
        "regret": original.regret,
    }


def _basis(context: Context, original: Original, controls: Sequence[Control]) -> str:
    """Say what the settings are settings of, so that an address means the same on a new page."""
    column = context.origin.columns["score"] or "values"
    parts = [f"{original.ranking.noun} {context.direction.onwards} ({column})"]
    for control in controls:
        if control.locked or control.unit:
            fixed = control.text if control.locked else ""
            parts.append(f"{control.name} {fixed}{control.unit}")
    return "; ".join(parts)


def _costs(context: Context, curve: Curve, original: Original) -> list[Control]:
    costs, controls = named_costs(context.origin), []
    by_money = "min_value_recall" in original.limits
    # Without its costs, a command would read other columns, and so might leave out other rows.
    needed = by_money or any(cost.terms for cost in costs.values())
    for cell, (label, hint) in _COSTS.items():
        cost = costs.get(cell)
        if cell in ("tp", "tn") and (cost is None or str(cost) == "0"):
            continue
        text, unit, most = "", "", LARGEST
        if cost and cost.price is not None:
            text = str(cost) if cost.ranges else typed(cost.price)
        elif cost:
            is_column = str(cost) == cost.terms[0].column
            text, unit = "1", f"× {cost}" if is_column else f"× ({cost})"
            most = float(f"{LARGEST / max(np.abs(curve.counts.money[cell]).max(), 1):.0e}") / 10
        control = Control(
            cell,
            f"{label}, in {currency}"
            if (currency := context.money.currency) and not unit
            else label,
            hint,
            "money",
            text,
            f"Enter a number{'' if unit else ' or a range like 2..9'}, no larger than {most:g}.",
            -most,
            most,
            step=0.1 if unit else 1,
            blank="" if needed or cell in ("tp", "tn") else "not set",
            unit=unit,
        )
        if original.ranking.costs_used:
            control = replace(control, hint="Fixed: it sets the order of the rows", locked=True)
        elif cell == "fn" and by_money:
            refusal = f"Enter a number above 0, and no larger than {most:g}."
            control = replace(control, least=1 / LARGEST, refusal=refusal)
        controls.append(control)
    return controls


def _limit(name: str, value: float | None) -> Control:
    limit = LIMITS[name]
    label = f"{'Minimum' if limit.is_floor else 'Maximum'} {limit.metric.label}"
    hint = _HINTS.get(name, f"Share {limit.metric.plainly}")
    text = "" if value is None else typed(value)
    if limit.metric.is_amount:
        refusal = "Enter a number, 0 or more."
        return Control(name, label, hint, "count", text, refusal, 0, step=10, blank="no limit")
    refusal = "Enter a share from 0 to 1, or from 0% to 100%."
    return Control(name, label, hint, "share", text, refusal, 0, 1, 0.01, "no limit")


def _threshold(given: float | None) -> Control:
    text = ""
    if given is not None:
        text = typed(given) if np.isfinite(given) else "none"
    hint = "Or drag. A new cost or limit clears it."
    refusal = "Enter a number, or “none” to flag nothing."
    return Control(
        "threshold", "Agreed threshold", hint, "threshold", text, refusal, blank="not set"
    )


def _meaning(name: str) -> dict[str, Any]:
    limit = LIMITS[name]
    return {
        "measure": limit.metric.name,
        "isFloor": limit.is_floor,
        "isAmount": limit.metric.is_amount,
        "label": limit.label,
        "asks": re.sub(r"1(00%)?", "{value}", limit.asks(1), count=1),
        "party": party_of(name),
    }


def _thinning(curve: Curve) -> str:
    """Say that the page holds only some of the thresholds, and what that means for its answers."""
    if not curve.thinned:
        return ""
    effect = (
        "They include round ones, and all that can be best."
        if curve.decisive
        else "They include the reported answers, but for other settings the command may find a "
        "slightly better one in between."
    )
    return f"This page is thinned to {len(curve.thresholds) - 1:,} of the thresholds. {effect}"


def _columns(context: Context) -> dict[Cell, Any]:
    return {
        cell: {
            "terms": [[term.column, term.times] for term in cost.terms],
            "constant": cost.constant,
        }
        for cell, cost in named_costs(context.origin).items()
        if cost.terms
    }


def _curve(context: Context, curve: Curve, measures: Sequence[str]) -> dict[str, Any]:
    short = {} if curve.hides_rows else context.shortened(curve.thresholds[1:].tolist())
    money, figures = curve.counts.money, {name: getattr(curve.counts, name) for name in measures}
    if "value_recall" in figures and "fn" in curve.errors:
        # The least that it can be, so that a floor which the page meets is met by its command.
        figures["value_recall"] = figures["value_recall"] - curve.errors["fn"] / abs(money["fn"][0])
    return {
        "sign": curve.direction.to_user_units(1),
        "thresholds": floats(curve.thresholds),
        "short": floats(np.array([short.get(each, each) for each in curve.thresholds.tolist()])),
        "measures": {name: floats(values) for name, values in figures.items()},
        "money": {cell: floats(money[cell]) for cell in CELLS if cell in money},
        "errors": {cell: floats(values) for cell, values in curve.errors.items()},
        "thinned": curve.thinned,
        "hidesRows": curve.hides_rows,
    }


def original_of(decision: Decision) -> Original:
    """Return how a decision was reached."""
    goal, seed = context_of(decision).goal, context_of(decision).seed
    agreed, today = decision.adoption, decision.current
    own = ["--threshold", typed(decision.threshold)] if agreed else []
    own += ["--exact"] if goal.exact else []
    own += ["--confidence", typed(goal.confidence)] if goal.confidence else []
    flags = ["--rank-by", decision.rank_by] if decision.rank_by != "score" else []
    flags += ["--seed", str(seed)] if seed else []
    flags += ["--current", typed(today.threshold)] if today else []
    return Original(
        context_of(decision).rule.ranking,
        goal.limits,
        goal.maximize,
        flags,
        own,
        shown=fields_of(decision).shown,
        threshold=decision.threshold if agreed else None,
        today=today,
        regret=decision.worst_regret,
        logged=context_of(decision).logged,
        is_smoothed=goal.smoothed and not agreed,
        guaranteed=list(goal.rates) if goal.confidence else [],
        broken=agreed.broken if agreed else (),
    )
