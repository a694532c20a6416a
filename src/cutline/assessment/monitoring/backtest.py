"""Fitting on what was known before each period, and assessing on that period."""

import datetime
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Literal

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.gain import Gain, over_periods
from cutline.assessment.monitoring.limits import LimitCheck, breaches, check_limits
from cutline.assessment.monitoring.periods import Coverage, coverage
from cutline.assessment.trivial import cheaper, costs_for_all
from cutline.core.messages import errors
from cutline.core.messages.findings import Caveat, Finding, Note
from cutline.core.messages.progress import tracker
from cutline.core.messages.wording import option
from cutline.core.rows.as_of import AsOf
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.rows.times import Span
from cutline.core.tallies.tallied import TalliedSource
from cutline.fitting.fit import fit
from cutline.fitting.goal import LIMITS, Goal
from cutline.metrics.counts import Counts
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.rules.kinds import AnyRule
from cutline.rules.rule import Rule

MOST_PERIODS = 1_000

#: Gives the rows of some past periods with the labels that were known at a moment.
AsKnownAt = Callable[[ScoredData, AsOf], ScoredData]


@dataclass(frozen=True)
class Plan:
    """How a rule is retuned. The goal's limits on amounts are for one period."""

    form: AnyRule
    goal: Goal
    agreed: bool
    every: Span
    window: int | None


@dataclass(frozen=True)
class Step:
    """One period under the first rule, the latest rule, and the rule that was best for it."""

    start: datetime.date
    coverage: Coverage
    rule: Rule
    #: Whether the rule was fitted just before this period, and not kept from an earlier one.
    refitted: bool
    threshold: float
    frozen: Counts
    retuned: Counts
    hindsight: Counts


@dataclass(frozen=True)
class History:
    """The periods of a backtest, and all its rows with the labels known at the end."""

    plan: Plan
    steps: Sequence[Step]
    data: ScoredData
    notes: Sequence[Note]
    #: Whether the first rule rests on too few labels, so that any later one would beat it.
    thin_start: bool
    #: What retuning gains over the first rule.
    saving: Estimate
    #: How the limits fared over all the periods, for "frozen" and for "retuned".
    limits: Mapping[str, Mapping[str, LimitCheck]]
    #: What kept every later rule from being fitted, if the first was the only one.
    never_retuned: Literal["labels", "limits"] | None

    @property
    def nearer_the_limits(self) -> str | None:
        """The way that keeps a limit which the other breaks, or is clearly nearer to it."""
        frozen, retuned = self.limits["frozen"], self.limits["retuned"]
        ways = set()
        for name in frozen:
            for way, own, other in (
                ("frozen", frozen[name], retuned[name]),
                ("retuned", retuned[name], frozen[name]),
            ):
                worse = other.delivered.times(LIMITS[name].metric.sign)
                is_nearer = own.delivered.times(LIMITS[name].metric.sign).low > worse.high
                if other.broken and (is_nearer or not own.broken):
                    ways.add(way)
        return ways.pop() if len(ways) == 1 else None


def run(
    plan: Plan, rows: ScoredData, final: ScoredData, as_known_at: AsKnownAt, seed: int
) -> History:
    """Retune before each period but the first.

    `rows` hold the labels as they were given, and `final` counts as if every label were in.
    """
    periods, measure = coverage(final, plan.every), plan.goal.measure(final)
    _check_size(len(periods), plan.every)
    steps: list[Step] = []
    gains: dict[datetime.date, Gain] = {}
    failures, thin, splits, trivial = [], 0, [], []
    pasts = _pasts(rows, plan.every, list(periods))
    for start in tracker.get()(list(periods)[1:], "Retuning"):
        earlier = [other for other in periods if other < start]
        tallied = None if rows.restated else next(pasts)
        try:
            if tallied:
                past = replace(rows, tallied=tallied)
            else:  # Each past is restated by its own negatives, so their tallies do not add.
                past = rows.among(_within(rows.source, plan.every, earlier[0], earlier[-1]))
            known = as_known_at(past, AsOf.before(start))
            is_all_young = known.completeness and known.completeness.set_aside == sum(past.observed)
            if steps or is_all_young:  # A first rule is fitted even on too few labels.
                known.require_evidence()
            rule = _retuned(plan, known, earlier)
            refitted, thin = True, thin + bool(known.missing_evidence)
        except (errors.InfeasibleError, errors.InputError) as error:
            failures.append(error)
            if not steps:
                continue
            rule, refitted = steps[-1].rule, False
        data = final.over(_within(final.source, plan.every, start, start))
        frozen = retuned = assess(rule, data)
        if steps:  # In the first period the two rules are one.
            frozen = retuned if rule == steps[0].rule else assess(steps[0].rule, data)
            gains[start] = Gain.of(frozen, retuned, measure)
        trivial.append(costs_for_all(retuned, plan.goal))
        splits.append(
            [[each.split, *map(each.split_of, plan.goal.max_rate)] for each in (frozen, retuned)]
        )
        hindsight = _hindsight(plan, data, frozen.counts, retuned.counts)
        counts = frozen.counts, retuned.counts, hindsight
        steps.append(Step(start, periods[start], rule, refitted, retuned.threshold, *counts))
    if not steps:
        raise failures[-1]
    notes: list[Note] = []
    if thin:
        notes.append(
            Caveat(
                "The first rule was fitted on too few labels to rely on, which favours retuning. "
                f"It is fitted on one period, so a longer {option('every')} gives it more."
            )
        )
    if skipped := len(periods) - 1 - len(steps):
        notes.insert(0, Finding("no_first_rule", periods=skipped, every=plan.every))
    saving = over_periods(gains, plan.every, measure, final.resampling(seed))
    never_retuned: Literal["labels", "limits"] | None = None
    if kept := sum(not step.refitted for step in steps):
        kind = "rule_kept"
        if kept == len(steps) - 1:  # The two ways are then one rule, and nothing was compared.
            saving = Estimate(math.nan, math.nan, math.nan)
            if isinstance(failures[-1], errors.InfeasibleError):
                never_retuned, kind = "limits", "never_retuned_limits"
            else:
                never_retuned, kind = "labels", "never_retuned_labels"
        notes.append(Finding(kind, periods=kept, every=plan.every, cause=failures[-1].cause))
    tested = final.recast(_within(final.source, plan.every, steps[0].start, steps[-1].start))
    goal, limits = plan.goal.scaled(len(steps)), {}
    for way, own in zip(("frozen", "retuned"), zip(*splits, strict=True), strict=True):
        total, *by_action = (reduce(operator.add, each) for each in zip(*own, strict=True))
        whole = replace(assess(steps[0].rule, tested, total), counted=total)
        limits[way] = check_limits(
            whole, goal, seed, dict(zip(goal.max_rate, by_action, strict=True))
        )
        notes += [Finding("under_way", way=way, breach=each) for each in breaches(limits[way])]
    if always := [action for action in trivial[0] if all(action in each for each in trivial)]:
        costs = {action: sum(each[action] for each in trivial) for action in always}
        notes += cheaper(costs, sum(float(step.retuned.cost) for step in steps))
    return History(plan, steps, final, notes, bool(thin), saving, limits, never_retuned)


def _pasts(rows: ScoredData, every: Span, starts: list[datetime.date]) -> Iterator[TalliedSource]:
    """Give the rows from the first of some periods up to each later one."""

    def between(first: datetime.date, stop: datetime.date) -> Source:
        return _of_periods(rows.source, every, lambda start: first <= start < stop)

    parts = ((between(last, stop), between(starts[0], stop)) for last, stop in pairwise(starts))
    return rows.tallied.running(parts)


def _retuned(plan: Plan, known: ScoredData, earlier: list[datetime.date]) -> Rule:
    """Fit on what was known of the earlier periods."""
    if "label_delay" in known.origin.options:  # The latest periods may be too young to fit on.
        earlier = list(coverage(known, plan.every))
    starts = earlier[-(plan.window or MOST_PERIODS) :]
    if plan.window:
        known = known.among(_within(known.source, plan.every, starts[0], starts[-1]))
    return fit(plan.form, plan.goal.scaled(len(starts)), known, agreed=plan.agreed).rule


def _hindsight(plan: Plan, data: ScoredData, frozen: Counts, retuned: Counts) -> Counts:
    """Return the counts of the best rule for a period's own labels, or if none is, of `retuned`."""
    try:
        rule = fit(plan.form, replace(plan.goal, exact=True, confidence=None), data).rule
    except (errors.InfeasibleError, errors.InputError):
        if data.has_both_classes or not data.prices or plan.form.limited:
            return retuned
        return data.sweep.ends[int(data.sweep.ends.cost.argmin())]
    own = assess(rule, data).counts
    if plan.goal.measure(data) != "cost" or plan.goal.max_rate:
        return own
    # No search is exact under a period's capacity or on chances, so the other two may beat it.
    rivals = (each for each in (frozen, retuned) if all(plan.goal.masks(each).values()))
    return min([own, *rivals], key=lambda each: float(each.cost))


def _within(source: Source, every: Span, first: datetime.date, last: datetime.date) -> Source:
    """Return the rows of a run of periods."""
    return _of_periods(source, every, lambda start: first <= start <= last)


def _of_periods(source: Source, every: Span, is_kept: Callable[[datetime.date], bool]) -> Source:
    """Return the rows of the periods that are kept, which must follow one another."""

    def select(rows: Sample) -> Sample:
        periods = rows.periods(every)
        kept = np.array(list(map(is_kept, periods.names)), dtype=bool)
        if not periods.are_in_order:
            return rows[np.flatnonzero(kept[periods.codes])]
        start = int(periods.sizes[: kept.argmax()].sum()) if kept.any() else 0
        return rows[start : start + int(periods.sizes[kept].sum())]

    return source.map(select)


def _check_size(periods: int, every: Span) -> None:
    if periods < 2:
        raise errors.InputError(
            f"The rows that can be judged all lie in one {every}, and a backtest fits on one "
            f"period and tests on the next. Give more rows, or a shorter {option('every')}."
        )
    if periods > MOST_PERIODS:
        raise errors.InputError(
            f"The rows span {periods:,} {every}s, past the limit of {MOST_PERIODS:,}. "
            f"Give a longer {option('every')}."
        )
