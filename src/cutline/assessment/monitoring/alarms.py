"""The signs that something has changed, with labels and before any have come in.

That no better threshold exists does not mean that all is well: an attack that the model misses
leaves the threshold right and the cost far too high.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.assessment.baseline import Promise, Totals
from cutline.assessment.monitoring.departures import Departure
from cutline.assessment.monitoring.scope import POLICY
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.assessment.performance import Performance
from cutline.core.messages.findings import Finding
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.sample import Sample, flag
from cutline.core.rows.source import Source
from cutline.metrics.estimate import z_score
from cutline.rules.rule import OVERRIDE, Rule

#: An alert rate is far off if it is outside the expected interval widened by this factor, by more
#: than this many standard errors. Less of either warns sooner, and more often for nothing.
_FAR, _CLEAR = 1.25, 3
#: A queue's scores have shifted if this many times more, or fewer, cases reach its cut-off.
_SHIFTED = 2
# Lowering any of these raises an alarm for a smaller change, and more often in a calm month.
# `benchmarks/late_labels.py` measures both.

#: The chance of a false alarm on each figure, shared among the segments (Bonferroni).
_CHANCE = 0.005
#: The least relative change that is worth an alarm.
_MATERIAL = {"cost": 0.1, "positives": 0.15, "alerts": 0.25}
#: So many rows for each alert may differ from the rule, as where a log has rounded its scores.
_STRAY = 0.02


def drift(
    rule: Rule,
    promise: Promise,
    alerts: float,
    cases: float,
    rows: Source,
    design_effect: float = 1.0,
) -> list[Finding]:
    """Say whether the alert rate, or under a capacity the scores, are far from the promise."""
    expected, scale = promise.expected["alerts"], cases / promise.baseline.rows
    low = float(np.nan_to_num(np.fmin(expected.low, expected.value))) * scale / _FAR
    high = float(np.nan_to_num(np.fmax(expected.high, expected.value))) * scale * _FAR
    signs = []
    outside = ((alerts, high), (low, alerts))
    if any(_clearly_over(more / design_effect, less / design_effect) for more, less in outside):
        signs.append(Finding("alert_rate_drift", value=alerts / cases, promised=promise.alert_rate))
    workload = promise.baseline.workload
    if workload is None or workload.cutoff is None:
        return signs
    # Capacity holds a queue's alert rate still, so its scores are watched instead.
    cut = rule.ranking.direction.from_user_units(workload.cutoff)
    *past, everything = rows.total(partial(_past_cut, rule, cut))
    over, reaching = (count / everything * cases for count in past)
    if _clearly_over(over, _SHIFTED * high) or _clearly_over(low / _SHIFTED, reaching):
        signs.append(Finding("score_drift", value=reaching / cases, promised=promise.alert_rate))
    return signs


def _past_cut(rule: Rule, cut: float, rows: Sample) -> Floats:
    """Count the cases over a cut, those that reach it, and all of them."""
    values = rule.assign(rows).values
    weights = rows.row_weights if rows.is_weighted else np.ones(len(values))
    return np.array([weights @ (values > cut), weights @ flag(values, cut), weights.sum()])


def _clearly_over(count: float, other: float) -> bool:
    # The square root of a Poisson count has a standard error of one half (Anscombe 1948).
    return math.sqrt(count) - math.sqrt(max(other, 0)) > _CLEAR / 2


@dataclass(frozen=True)
class _Gap:
    """A total, beside what the promise comes to on as many rows."""

    value: float
    promised: float
    variance: float

    @classmethod
    def of(cls, now: Totals, then: Totals, name: str, delivered: Performance) -> "_Gap":
        growth = now.rows / then.rows
        own, before = (_variance(totals, name) for totals in (now, then))
        if delivered.data.is_clustered:  # The promise's rows are taken to have bunched as much.
            own *= delivered.design_effect(name)
            before = max(before, own / growth)
        # A total that is low by chance also looks steadier than it is.
        variance = max(own, before * growth) + before * growth**2
        return cls(getattr(now, name), getattr(then, name) * growth, variance)

    @property
    def z(self) -> float:
        return (self.value - self.promised) / math.sqrt(self.variance) if self.variance else 0.0

    def is_alarming(self, name: str, tests: int) -> bool:
        material = abs(self.value - self.promised) >= _MATERIAL[name] * abs(self.promised)
        return material and abs(self.z) > z_score(1 - _CHANCE / tests)


def from_labels(
    delivered: Performance,
    promise: Promise,
    departures: Sequence[Departure],
    *,
    figures: Sequence[str],
    only_over: bool,
) -> list[Finding]:
    """Say how the known positives, and some `figures`, are clearly and materially off."""
    departures = [each for each in departures if each.is_over or not only_over]
    # A segment that is named says more than the whole, and either says more than the rate.
    named = [each for each in departures if each.segment is not None] or departures
    figures = [name for name in figures if not (named and name == "positives")]
    changes = _changes(delivered.totals, promise.totals, figures, 1, delivered)
    overall = [each for each in changes if each.facts["side"] == "over" or not only_over]
    return [*(Finding("overall", change=each) for each in overall), *map(_departed, named)]


def _departed(departure: Departure) -> Finding:
    rows = "the passed rows" if departure.only_passed else "the rows"
    if departure.days is not None:
        rows += f" of the last {departure.days:g} days"
    side = "more" if departure.is_over else "fewer"
    change = Finding(
        "departed", rows=rows, side=side, known=departure.known, due=departure.expected
    )
    if departure.segment is None:
        return Finding("overall", change=change)
    return Finding("in_segment", segment=departure.segment, change=change)


def from_scores(watched: Performance, promise: Promise) -> list[Finding]:
    """Say if the alert rate has moved, in all or in a segment. That needs no labels."""
    alerts, cases = float(watched.counts.alerts), float(watched.counts.rows)
    source, effect = watched.data.source, watched.design_effect("alerts")
    found = drift(watched.rule, promise, alerts, cases, source, effect)
    if watched.rule.capacity:  # Its alert rate follows the traffic, and is no sign.
        return [each for each in found if each.kind != "alert_rate_drift"]
    before = promise.history.segments if promise.history else {}
    known = {name: group for name, group in watched.segments.items() if name in before}
    for segment, group in known.items():
        now = Totals.of(group.split, (0.0, 0.0))
        changes = _changes(now, before[segment], ["alerts"], len(known), watched)
        found += [Finding("in_segment", segment=segment, change=each) for each in changes]
    return found


def off_the_rule(watched: Performance, taken: ActionsTaken, own_id: str) -> float:
    """Return how many rows did not get a rule's actions, if more than a stray few did not.

    Where a log names its policies, only the rows of the rule's own count.
    """
    if taken.logged is None or watched.rule.capacity:
        return 0.0
    differing, alerts = watched.data.source.total(partial(_off_the_rule, taken, own_id))
    return float(differing) if differing > _STRAY * alerts else 0.0


def _off_the_rule(taken: ActionsTaken, own_id: str, rows: Sample) -> Floats:
    logged, ruled, weights = taken.chosen(rows), taken.replayed(rows), rows.observations
    if ids := rows.groups.get(POLICY):
        weights = weights * ids.are(own_id)
    if reasons := rows.groups.get("reason"):
        weights = weights * ~reasons.are(OVERRIDE)
    return np.array([weights @ (logged != ruled), weights @ (ruled != taken.needs.default)])


def has_too_few_positives(delivered: Performance, promise: Promise) -> bool:
    """Whether the positive rate is clearly and materially under the promise."""
    gap = _Gap.of(delivered.totals, promise.totals, "positives", delivered)
    return gap.z < 0 and gap.is_alarming("positives", 1)


def _variance(totals: Totals, name: str) -> float:
    if name == "alerts":
        return max(totals.alerts * (1 - totals.alerts / totals.rows), 1)
    return max(totals.positives_variance, 1) if name == "positives" else totals.cost_variance


def _changes(
    now: Totals, then: Totals, names: Sequence[str], tests: int, delivered: Performance
) -> list[Finding]:
    found = []
    for name in names:
        if getattr(now, name) is None or getattr(then, name) is None:
            continue
        gap = _Gap.of(now, then, name, delivered)
        if not gap.is_alarming(name, tests):
            continue
        side = "over" if gap.z > 0 else "under"
        if name == "cost":
            found.append(Finding("cost_changed", side=side, value=gap.value, promised=gap.promised))
        else:
            rates = {"value": gap.value / now.rows, "promised": gap.promised / now.rows}
            found.append(Finding("rate_changed", side=side, rate=name.removesuffix("s"), **rates))
    return found
