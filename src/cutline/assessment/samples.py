"""Planning a rule's holdout and audit, and what they cost."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.labels.losses import unknown_amounts
from cutline.assessment.performance import Performance
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.money.costs import TWO_ACTIONS, TWO_CLASSES
from cutline.core.money.expressions import CostExpression
from cutline.core.numeric.arrays import Floats, Integers, ratio, sums_by
from cutline.core.output.result import Result
from cutline.core.rows.origin import Origin
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.fitting.actions import mean_costs
from cutline.fitting.calibration import rough_calibrator
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.rules.logged import Logged, LogPlan, Sampling
from cutline.rules.rankings import ByScore
from cutline.rules.rule import Needs, forced_actions
from cutline.rules.threshold import Threshold

Reason = Literal["holdout", "audit"]
REASONS: tuple[Reason, ...] = ("holdout", "audit")
# `benchmarks/loop.py` measures the errors that these give, against an even sample's.
#: No row's chance is under this part of the share, so that none stands for too many.
LEAST_PART = 0.25
#: This part of the mean price is added to each, so that free rows do not take the whole sample.
_SOFTENING = 0.25
#: Merits are pooled in so many bins for each factor of e, from e^-50 to e^50.
_BINS, _REACH = 50, 50


@dataclass(frozen=True)
class SampleSize(Result):
    """What one action's sample would hold on these rows, and how many rows a review needs."""

    reason: Reason
    share: float
    rows: float
    positives: float
    rows_needed: float


def shares_of(origin: Origin, needs: Needs) -> dict[str, tuple[Reason, float]]:
    """Return the reason and the share of each action's sample, as the user gave them."""
    default, found = needs.actions[needs.default], {}
    for reason in (each for each in REASONS if each in origin.options):
        given = origin.options[reason]
        if not isinstance(given, Mapping) and (reason == "audit" or len(needs.actions) == 2):
            given = {default if reason == "audit" else needs.actions[1 - needs.default]: given}
        allowed = [a for a in needs.actions if (a == default) == (reason == "audit")]
        if not isinstance(given, Mapping) or not set(given) <= set(allowed):
            example = "" if needs.actions == TWO_ACTIONS else f"{allowed[-1]}="
            raise InputError(
                f"{option(reason)} must give a share of the rows that get "
                f"{listing(map(quote, allowed), 'or')}, as in {example}0.05."
            )
        for action, share in given.items():
            found[action] = reason, checks.share(reason, share, ends=False)
    return found


def plan_of(own: Performance) -> LogPlan | None:
    """Return the plan that was asked for, with each sample scaled to its share of these rows."""
    data = own.data
    plan = LogPlan(overrides=data.has_overrides)
    if not (shares := shares_of(data.origin, own.rule.needs)):
        return plan if plan.overrides else None
    plan = replace(plan, calibration=rough_calibrator(data))
    samples = {action: _sampling(own, plan, action, *each) for action, each in shares.items()}
    return replace(plan, samples=samples)


def sizes(own: Performance, plan: LogPlan) -> dict[str, SampleSize]:
    """Return what each of a plan's samples holds."""
    found, logged = {}, Logged(own.rule, plan)
    for action, sampling in plan.samples.items():

        def drawn(rows: Sample, sampling: Sampling = sampling) -> Floats:
            chances = rows.row_weights * logged.propensities(sampling, rows)
            return np.array([chances.sum(), chances @ rows.positive_shares])

        rows, positives = _rows_of(own, action).total(drawn).tolist()
        # A sample with next to no positives says as much by their absence.
        needed = own.data.rows * FEW_POSITIVES / max(positives, rows / 100) if rows else math.inf
        found[action] = SampleSize(sampling.reason, sampling.share, rows, positives, needed)
    return found


def cost_of_a_check(data: ScoredData, needs: Needs) -> float:
    """Return what it costs to audit a row: what the cheapest alert adds to a negative's cost."""
    means, default = mean_costs(data, needs.actions), needs.actions[needs.default]
    return max(min(means[a][0] for a in needs.actions if a != default) - means[default][0], 0)


def sample_cost(own: Performance, plan: LogPlan, seed: int) -> Estimate | None:
    """Return what a plan's samples should add to a rule's cost.

    A row that is let through costs what the default action does, and an audit what a check does.
    """
    data, needs, rule = own.data, own.rule.needs, Logged(own.rule, plan)
    if not (plan.samples and data.origin.costs):
        return None
    actions, default = _free_actions(own), needs.actions[needs.default]
    check = cost_of_a_check(data, needs)

    def charged(rows: Sample) -> Sample:
        given, extra = actions(rows), np.zeros((2, len(rows)))
        for action, sampling in plan.samples.items():
            some = np.flatnonzero(given == needs.actions.index(action))
            drawn = rows[some]
            pairs = zip(drawn.action_costs(default), drawn.action_costs(action), strict=True)
            costs = [passed - usual if action != default else check for passed, usual in pairs]
            extra[:, some] = [rule.propensities(sampling, drawn) * cost for cost in costs]
        return rows.priced({"tp": 0.0, "fp": 0.0, "fn": extra[1], "tn": extra[0]})

    priced = data.recast(data.source.map(charged))
    return _Charges(Threshold(ByScore.for_rows(data.origin)), priced).estimates(
        ["cost"], data.resampling(seed)
    )["cost"]


class _Charges(Performance):
    """Rows that are all passed, each at a price of its own."""

    @property
    def costs_vary(self) -> bool:
        return True


def _sampling(
    own: Performance, plan: LogPlan, action: str, reason: Reason, share: float
) -> Sampling:
    from scipy.optimize import brentq

    sampling = replace(Sampling(reason, share, share), **_prices(own, action, reason))
    rows, to_user_units = _rows_of(own, action), own.data.direction.to_user_units

    def spent(some: Sample) -> Floats:
        prices = sampling.price(plan.calibration(to_user_units(some.scores)), some.amounts)
        return np.array([some.row_weights.sum(), np.sum(some.row_weights * prices)])

    size, price = rows.total(spent).tolist()
    if not size:  # Nothing is known of its rows, so all are drawn alike.
        return sampling
    sampling = replace(
        sampling, least=LEAST_PART * share, softening=_SOFTENING * price / size or 1.0
    )

    def binned(some: Sample) -> Floats:
        merits = sampling.merit(plan.calibration(to_user_units(some.scores)), some.amounts)
        bins = (_BINS * (np.log(merits).clip(-_REACH, _REACH) + _REACH)).astype(np.intp)
        sums = partial(sums_by, bins, size=2 * _BINS * _REACH + 1)
        return np.array([sums(some.row_weights), sums(some.row_weights * merits)])

    weights, totals = rows.total(binned)
    merits = np.nan_to_num(ratio(totals, weights))

    def excess(power: float) -> float:
        chances = replace(sampling, scale=math.exp(power)).propensity(merits)
        return float(weights @ chances / size - share)

    return replace(sampling, scale=math.exp(brentq(excess, -2 * _REACH, 2 * _REACH)))


def _prices(own: Performance, action: str, reason: Reason) -> dict[str, Any]:
    """Return the extra cost of letting a row through, by columns if a log will have them."""
    costs, needs = own.data.origin.costs, own.rule.needs
    if reason == "audit" or costs is None:
        return {}
    default = needs.actions[needs.default]
    columns = own.data.origin.columns
    is_named = columns.get("key", columns.get("score")) and all(cost.is_named for *_, cost in costs)
    # An amount that only an outcome shows comes too late to draw by.
    if is_named and needs.classes == TWO_CLASSES and not unknown_amounts(own.data):
        extra = [costs.actions[default][c].less(costs.actions[action][c]) for c in TWO_CLASSES]
    else:
        means = mean_costs(own.data, (default, action))
        extra = [CostExpression(float(c)) for c in np.subtract(means[default], means[action])]
    return {"if_negative": extra[0], "if_positive": extra[1]}


def _free_actions(own: Performance) -> Callable[[Sample], Integers]:
    """Give the position of each row's action, or -1 where it is forced."""
    actions, names = own.row_actions, own.rule.needs.actions
    return lambda rows: np.where(forced_actions(rows, names) < 0, actions(rows), -1)


def _rows_of(own: Performance, action: str) -> Source:
    """Return the rows that a rule itself gives an action."""
    actions, position = _free_actions(own), own.rule.needs.actions.index(action)
    return own.data.source.map(lambda rows: rows[np.flatnonzero(actions(rows) == position)])
