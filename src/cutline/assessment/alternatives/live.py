"""The live rule, which stands in for a capacity where each case must be decided as it comes.

It charges each limited action the price at which its places just fill on average. For a queue,
that price is a cut-off on its ranking.
"""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from cutline.assessment.alternatives.overflow import Overflow, overflow_of
from cutline.assessment.baseline import Baseline, Interval
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.core.messages.wording import option
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.sample import Sample
from cutline.fitting.actions import ActionFit
from cutline.fitting.fitted import AgreedFit, Fit
from cutline.fitting.goal import Goal
from cutline.rules.capacity import Capacity
from cutline.rules.cases import Entities
from cutline.rules.kinds import AnyRule
from cutline.rules.queue import QueueRule
from cutline.rules.rankings import ByScore
from cutline.rules.rule import Rule, forced_actions
from cutline.rules.threshold import Threshold


@dataclass(frozen=True)
class Live:
    """The rule for one row at a time that stands in for a capacity, and what it would promise.

    For rows with no times, `goal` has a ceiling on alerts, or on each limited action's rate, in
    place of `capacity`. That is null only where an earlier release made the policy live.
    """

    rule: AnyRule
    capacity: Capacity | None
    goal: Goal
    overflow: Overflow
    expected: Mapping[str, Interval]
    baseline: Baseline
    #: The id of the policy that runs `rule`. It is given when the policy is made.
    id: str = ""


def obstacle(rule: Rule) -> str | None:
    """Say why no live rule can stand in for a rule's capacity, and what to do, if none can."""
    if rule.needs.per is None:
        return (
            "A capacity for the whole file says nothing of when its rows come. Run triage again "
            f"with {option('time')}, or with {option('max_rate')} in place of the capacity."
        )
    if rule.looks_back:
        cause = "leaves out the entities that were caught, which a cut-off cannot know"
    elif rule.boundary is not None and rule.ranking.break_even is not None:
        cause = "ranks by expected loss and also has a least score, which is two cut-offs"
    else:
        return None
    return f"This queue {cause}. Make it again without that."


def live_fit(queue: OutOfSample) -> OutOfSample | None:
    """Fit the live rule on the rows that a rule with a capacity was fitted to, if it has one."""
    fit, rule = queue.fit, queue.fit.rule
    if rule.capacity is None or obstacle(rule):
        return None
    places = _unforced_places(queue)
    if not isinstance(rule, QueueRule):
        priced = _under_ceilings(cast(ActionFit, fit), places)
        return expect(priced, queue.seed) if priced else None
    cutoff = Threshold.at(rule.ranking, _cutoff(rule, fit, float(places[0])))
    agreed = AgreedFit(cutoff, fit.goal, fit.data, fit.calibration, searched=fit.searched)
    return expect(agreed, queue.seed)


def live_of(queue: OutOfSample) -> Live | None:
    """Return the live rule of a rule with a capacity, and its promise, if it has one."""
    if (live := live_fit(queue)) is None:
        return None
    rule, baseline = queue.fit.rule, live.performance.baseline
    cases, goal = queue.fit.data.source, live.fit.goal
    if isinstance(rule, QueueRule):
        # A team checks entities, so its places are held against cases, whose scores are values.
        on_cases = Threshold.at(ByScore(), cast(Threshold, live.fit.rule).cut)
        overflow = overflow_of(on_cases, cases.map(partial(_live_cases, rule)), queue.periods)
        goal = cutoff_goal(baseline, overflow)
    else:
        overflow = overflow_of(live.fit.rule, cases, queue.periods)
    expected = {name: Interval.of(estimate) for name, estimate in live.expected.items()}
    return Live(live.fit.rule, rule.capacity, goal, overflow, expected, baseline)


def cutoff_goal(baseline: Baseline, overflow: Overflow) -> Goal:
    """Return the goal of a queue's cut-off: a ceiling on alerts in place of the capacity."""
    # The ceiling is on rows, of which an entity's alert may have several.
    rows = baseline.counts.tp + baseline.counts.fp
    most = rows * overflow.capacity / overflow.alerts if rows else 0.0
    return Goal({"max_alerts": most}, "recall" if overflow.extra_cost is None else None)


def _unforced_places(queue: OutOfSample) -> Floats:
    """Return each limited action's places while the rows last, less those of forced rows."""
    # Prices cannot settle on ceilings whose fractions of a row add up to one more.
    fit, places = queue.fit, queue.periods.places().sum(axis=0).round()
    forced = fit.data.source.total(partial(_forced, fit.rule)) if fit.searched else 0
    return np.asarray(np.maximum(places - forced, 0))


def _forced(rule: Rule, rows: Sample) -> Floats:
    return rows.row_weights @ np.equal.outer(forced_actions(rows, rule.needs.actions), rule.limited)


def _under_ceilings(fit: ActionFit, places: Floats) -> ActionFit | None:
    """Fit a rule again with a ceiling on each limited action's rate in place of its capacity."""
    rule, ceilings = fit.rule, dict(fit.goal.max_rate)
    shares = (places / (fit.searched or fit.data).rows).tolist()
    for action, share in zip((rule.actions[at] for at in rule.limited), shares, strict=True):
        ceilings[action] = min(share, ceilings.get(action, 1.0))
    return fit.variant(rule.actions, None, replace(fit.goal, max_rate=ceilings))


def _cutoff(rule: QueueRule, fit: Fit, places: float) -> float:
    """Return the cut that as many cases reach as there are places, as nearly as ties allow."""
    data = fit.searched or fit.data
    cases = data.over(data.source.map(partial(_live_cases, rule)), rule.ranking.direction)
    least = max(rule.least_queued, -sys.float_info.max)
    if places >= cases.rows:  # A lower score than any so far would be checked too.
        return least
    (top,) = cases.top_k(places)
    cut = top.cut if top.share >= 0.5 else cases.source.fold(partial(_next_above, top.cut), min)
    return max(cut, least)


def _live_cases(rule: QueueRule, rows: Sample) -> Sample:
    """Return a queue's cases in live use, where any one row of an entity can alert it."""
    ranked = rule.ranking.ranked(rows)
    return Entities.of(rows, rule.per).merged(ranked) if rule.by_entity else ranked


def _next_above(cut: float, cases: Sample) -> float:
    return float(cases.between(cut, math.inf).scores.min(initial=math.inf))
