"""What a decision says."""

import math

from cutline.core.errors import listing, option
from cutline.core.numbers import amount, percent, rough, share, typed
from cutline.fitting.limits import LIMITS
from cutline.metrics.estimate import ranged
from cutline.metrics.registry import METRICS
from cutline.present.document import Section, Table
from cutline.present.wording import points
from cutline.present.wording.calibration import calibration_section
from cutline.present.wording.labels import labels_section
from cutline.present.wording.names import NAMES, writer
from cutline.present.wording.points import Thresholds
from cutline.results.decision import Decision


def sections(decision: Decision) -> list[Section]:
    """Return the rule and its future, then the limits and how much the details matter."""
    shown = [decision.threshold, decision.file_optimum.threshold, *decision.good_thresholds]
    text = points.thresholds_of(decision.context, shown)
    return [
        headline(decision, text),
        labels_section(decision.labels),
        limits(decision),
        _robustness(decision, text),
        calibration_section(decision.calibration),
        points.segments_section(decision.segments, "under this rule"),
    ]


def headline(decision: Decision, text: Thresholds) -> Section:
    point, cost = decision.point, decision.expected_cost
    rule = decision.rule.describe(decision.context.origin.columns, text.__getitem__)
    lines = [f"{rule}: {points.catch(point, decision.context.is_estimated)}."]
    if cost:
        lines.append(
            f"On as many new rows, expect it to cost {rough(cost.value)} ({ranged(cost, rough)})."
        )
    expected = {
        "cost": cost,
        "precision": decision.expected_precision,
        "recall": decision.expected_recall,
        "alerts": decision.expected_alerts,
    }
    rows = [
        [
            name,
            METRICS[name].write(getattr(point, name)),
            writer(name)(estimate.value),
            ranged(estimate, writer(name)),
        ]
        for name, estimate in expected.items()
        if estimate
    ]
    return Section(
        None,
        [
            *lines,
            Table(["", "on these rows", "on new data", "95% interval"], rows),
            *["Precision is undefined where nothing is flagged."] * (not point.alerts),
            points.data_sentence(decision.context),
            *points.ranking_hint(decision.expected_loss_saving),
        ],
    )


def limits(decision: Decision) -> Section:
    goal = decision.goal
    lines = []
    for limit, value in goal.limits.items():
        name = f"The {NAMES[limit]} of {typed(value)}"
        if limit not in decision.binding:
            lines.append(f"{name} is met without moving the threshold.")
        elif goal.maximize:
            figure = share(decision.limit_prices[limit])
            lines.append(f"{name} binds, and takes {figure} off {goal.maximize}.")
        else:
            price = decision.limit_prices[limit]
            figure = amount(price) if goal.exact else f"about {rough(price)}"
            lines.append(f"{name} binds, and adds {figure} to the cost.")
    for limit, chance in decision.miss_chances.items():
        measure = LIMITS[limit].metric.label
        odds = "under 1%" if chance < 0.01 else f"about {percent(round(chance, 2))}"
        side = "under" if LIMITS[limit].is_floor else "over"
        lines.append(
            f"The chance that {measure} on new data is {side} "
            f"{typed(goal.limits[limit])} is {'over 99%' if chance > 0.99 else odds}."
        )
    if max(decision.miss_chances.values(), default=0) > 0.05:
        lines.append(f"For a guarantee, add {option('confidence', 0.95)}.")
    if goal.confidence is not None:
        held = listing(f"the {NAMES[limit]}" for limit in goal.rates)
        verb = "holds" if len(goal.rates) == 1 else "hold together"
        lines.append(
            f"With {goal.confidence * 100:g}% confidence, {held} {verb} on the population. This "
            "assumes that rows are independent, that the model was not trained on them, and that "
            "new data is like them."
        )
    return Section("What do the limits do?", lines)


def _robustness(decision: Decision, text: Thresholds) -> Section:
    low, high = decision.good_thresholds
    span = f"from {text[low]} to {text[high]}"
    if high == math.inf:
        span = f"from {text[low]} upwards"
    elif low == -math.inf:
        span = f"up to {text[high]}"
    lines: list[str | Table] = [
        f"Thresholds {span} should be about as good: within 5%."
        if low < high
        else "No other threshold on these rows is within 5% of this one."
    ]
    if decision.good_cost_ratios:
        lines.append(f"It stays within 5% of the best {_ratios(*decision.good_cost_ratios)}.")
    if not decision.goal.maximize and any(
        decision.context.prices[cell] != 0 for cell in ("tp", "tn")
    ):
        lines.append(
            "The 5% is of what the errors cost, counting a miss against a hit, and a false alarm "
            "against a correct pass."
        )
    if decision.file_optimum.threshold != decision.threshold:
        named = [("chosen", decision.point), ("best on these rows", decision.file_optimum)]
        ranking = decision.rule.ranking
        basis = "on a smoothed cost curve" if ranking.break_even is None else f"on {ranking.noun}s"
        lines += [
            points.points_table(named, text),
            f"The best on these rows owes part of its lead to luck, so the choice is made {basis}. "
            f"To take it anyway, add {option('exact', True)}.",
        ]
    return Section("How much does the exact threshold matter?", lines)


def _ratios(low: float, high: float) -> str:
    if high == math.inf:
        span = f"at least {rough(low)}" if low else None
    else:
        span = f"{rough(low)} to {rough(high)}" if low else f"at most {rough(high)}"
    return f"while a miss costs {span} times a false alarm" if span else "whatever a miss costs"
