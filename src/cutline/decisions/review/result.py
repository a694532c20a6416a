"""Promised against delivered, and whether to keep the policy or revise it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cutline.core.errors import InfeasibleError, option
from cutline.core.result import Answer, Result, plain
from cutline.decisions.decision import Decision
from cutline.decisions.evidence import Evidence
from cutline.decisions.goal import Goal, is_floor, measure_of
from cutline.decisions.policy.application import overdue
from cutline.decisions.policy.policy import Policy, renewed
from cutline.decisions.queue.periods import stacked
from cutline.decisions.queue.result import Queue, period_column
from cutline.decisions.queue.rule import QueueRule
from cutline.decisions.review import trial as trials
from cutline.decisions.review.change import Change, rows_of, split
from cutline.decisions.review.trial import Trial
from cutline.metrics.points import Estimate, OperatingPoint
from cutline.metrics.segments import FEW_POSITIVES
from cutline.metrics.sweep import frame

if TYPE_CHECKING:
    import polars as pl

#: A saving is material from this share of what the policy's errors cost.
MATERIAL_SAVING = 0.05
#: A limit is materially broken by this share of itself; a rate also by two points.
MATERIAL_BREACH, MATERIAL_POINTS = 0.1, 0.02
#: A rate is far below its promise at this share of it.
_FAR = 0.75


@dataclass(frozen=True)
class LimitCheck(Result):
    """How a limit fared. It is `broken` only if the breach is material, and clear at 98%."""

    limit: float
    delivered: Estimate
    met: bool
    broken: bool


@dataclass(frozen=True, eq=False, repr=False)
class Review(Answer):
    """How a policy did on new rows. Costs are the new ones, where any were given."""

    verdict: Literal["keep", "revise"]
    #: Why to revise. Empty where the verdict is to keep.
    reasons: tuple[str, ...]
    #: What was expected, on the policy's own number of rows, and what these rows gave.
    promised: Mapping[str, Estimate]
    delivered: OperatingPoint
    limits: Mapping[str, LimitCheck]
    #: What a fresh decision would gain, with a 98% interval, and in which measure.
    saving: Estimate | None
    saving_in: str
    change: Change | None
    overdue: bool
    notes: tuple[str, ...]
    _policy: Policy
    _evidence: Evidence
    _trial: Trial

    @property
    def fresh(self) -> Decision | Queue | None:
        """The decision that these rows would give, if any meets the limits."""
        return self._trial.fresh

    @cached_property
    def periods(self) -> "pl.DataFrame | None":
        """The policy's operating point in each period, where rows have times."""
        periods = self._trial.periods
        if not periods:
            return None
        table = frame(stacked(list(periods.values())), np.zeros(len(periods))).drop("threshold")
        return table.insert_column(0, period_column(list(periods)))

    @cached_property
    def policy(self) -> Policy:
        """The policy to go on with: the revised one, or the kept one with a new date."""
        if self.verdict == "keep":
            return renewed(self._policy)
        if self.fresh is None:
            raise InfeasibleError(
                "There is no revised policy to save, since no threshold meets the limits on these "
                "rows. Ease a limit and decide anew.",
                {},
            )
        return self.fresh.policy

    def to_dict(self) -> dict[str, Any]:
        """Return the review in strict JSON's types, as `--json` prints it."""
        fresh = (
            self.fresh.point
            if isinstance(self.fresh, Decision)
            else self.fresh and self.fresh.total
        )
        periods = [] if self.periods is None else self.periods.to_dicts()
        more = {**self._evidence.summary(), "fresh": fresh, "periods": periods}
        return {**super().to_dict(), **plain(more)}


def review(policy: Policy, evidence: Evidence, capacity: Any, seed: int) -> Review:
    """Review a policy. `capacity` is a queue's new capacities, or a new ceiling on alerts."""
    terms, then, reasons = policy._terms, policy._document.baseline, []
    if terms.queue:
        rule = replace(terms.queue, capacities=capacity or terms.queue.capacities)
        trial, limits = trials.of_queue(evidence, terms, terms.queue, rule, seed), {}
        reasons += _over_capacity(terms.queue, rule)
    else:
        goal = _for_these_rows(terms.goal, evidence.rows / rows_of(then), capacity)
        trial = trials.of_threshold(evidence, terms, goal, seed)
        limits = {name: _check(name, value, trial) for name, value in goal.limits.items()}
    reasons += [_breach(name, check) for name, check in limits.items() if check.broken]
    promised = {
        name: Estimate(*(np.nan if end is None else end for _, end in interval))
        for name, interval in policy._document.expected
        if interval
    }
    measure = terms.goal.maximize or ("cost" if evidence.prices else "recall")
    gains = _worth_revising(trial, measure)
    new_terms = capacity is not None or terms.costs != evidence.origin.costs(evidence.prices)
    notes = [*evidence.notes, *overdue(policy._document), *trial.notes]
    open_queue = terms.queue and terms.queue.threshold is None and not terms.by_saving
    if gains and open_queue and not new_terms and _as_promised(promised, trial.delivered):
        notes.append(
            f"{gains[0]} That was so when the policy was made, and is no reason to revise."
        )
    else:
        reasons += gains
    if not gains and trial.saving and trial.saving.value >= 2 * MATERIAL_SAVING * trial.scale > 0:
        notes.append(
            "A fresh decision may be much better, but there is too little data to be sure."
        )
    notes += _remarks(policy, evidence, promised, trial.delivered)
    if new_terms and not reasons:
        notes.append(
            "The kept policy still holds its old costs and capacity. Decide anew to change them."
        )
    priced = "cost" in promised and then.mean_costs and then.cost_shares and evidence.prices
    return Review(
        verdict="revise" if reasons else "keep",
        reasons=tuple(reasons),
        promised=promised,
        delivered=trial.delivered,
        limits=limits,
        saving=trial.saving,
        saving_in=measure,
        change=split(then, trial.summary, promised["cost"].value) if priced else None,
        overdue=policy.overdue,
        notes=tuple(notes),
        _policy=policy,
        _evidence=evidence,
        _trial=trial,
    )


def _as_promised(promised: Mapping[str, Estimate], delivered: OperatingPoint) -> bool:
    """Whether the alerts are about as often right as was promised."""
    return promised["precision"].value * _FAR <= delivered.precision


def _remarks(
    policy: Policy, evidence: Evidence, promised: Mapping[str, Estimate], delivered: OperatingPoint
) -> list[str]:
    remarks = []
    if policy._document.baseline.restated and not evidence.restated:
        remarks.append(
            "The policy was made on a down-sampled file. If this one is down-sampled too, "
            f"add {option('prevalence')}."
        )
    worse = (getattr(delivered, m) < _FAR * promised[m].low for m in ("precision", "recall"))
    if all(worse) and evidence.observed[0] >= FEW_POSITIVES:
        remarks.append(
            "Precision and recall are both far below the promise. No threshold mends that: "
            "look at the model."
        )
    return remarks


def _for_these_rows(goal: Goal, growth: float, capacity: float | None) -> Goal:
    """Return the goal with its ceiling on alerts replaced, or else in proportion to the rows."""
    if capacity is None and "max_alerts" in goal.limits:
        capacity = goal.limits["max_alerts"] * growth
    return (
        goal if capacity is None else replace(goal, limits={**goal.limits, "max_alerts": capacity})
    )


def _check(name: str, limit: float, trial: Trial) -> LimitCheck:
    delivered = trial.measured[measure_of(name)]
    breach = limit - delivered.value if is_floor(name) else delivered.value - limit
    clear = delivered.high < limit if is_floor(name) else delivered.low > limit
    material = MATERIAL_BREACH * limit
    if name != "max_alerts":
        material = min(material, MATERIAL_POINTS)
    return LimitCheck(limit, delivered, met=breach <= 0, broken=clear and breach >= material)


def _breach(name: str, check: LimitCheck) -> str:
    value, limit = check.delivered.value, check.limit
    if name == "max_alerts":
        return f"There are {value:,.0f} alerts, clearly over the ceiling of {limit:,.0f}."
    measure = {"max_fpr": "The false positive rate"}.get(name, measure_of(name).title())
    side = "under its floor" if is_floor(name) else "over its ceiling"
    return f"{measure} is {value:.4g}, clearly {side} of {limit:g}."


def _over_capacity(old: QueueRule, new: QueueRule) -> list[str]:
    fewer = [
        (was, now) for was, now in zip(old.capacities, new.capacities, strict=True) if now < was
    ]
    return [
        f"The policy queues {was:,} cases where the team can now check {now:,}."
        for was, now in fewer[:1]
    ]


def _worth_revising(trial: Trial, measure: str) -> list[str]:
    saving = trial.saving
    if saving is None or not (saving.low > 0 and saving.value >= MATERIAL_SAVING * trial.scale):
        return []
    if measure == "cost":
        figure = f"{saving.value:,.0f}" if saving.value >= 100 else f"{saving.value:.3g}"
        return [f"A fresh decision would save about {figure}."]
    return [f"A fresh decision would raise {measure} by about {saving.value:.3g}."]
