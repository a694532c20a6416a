"""The thresholds by segment that are exactly the best on some rows.

Under limits this is a multiple-choice knapsack problem, which is solved as an integer programme.
"""

import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.messages.wording import listing, option
from cutline.core.numeric.arrays import Floats, union
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.core.tallies import counting
from cutline.core.tallies.cuts import decisive_scores
from cutline.core.tallies.tally import Tally
from cutline.fitting.goal import LIMITS, Goal
from cutline.fitting.limit_prices import Optimum
from cutline.metrics.counts import Counts, joined
from cutline.metrics.registry import METRICS
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Sweep, best
from cutline.rules.threshold import ROLE

#: The solver's time grows steeply with the number of thresholds that it chooses among.
MOST_CANDIDATES = 20_000


@dataclass(frozen=True, eq=False)
class SegmentSearch:
    """A goal on ranked rows that have segments, and the cuts that serve it best on those rows."""

    rows: ScoredData
    goal: Goal

    @property
    def cuts(self) -> dict[str, float]:
        """Each segment's cut."""
        own = zip(self._sweeps.items(), self._chosen, strict=True)
        return {name: sweep.threshold(at) for (name, sweep), at in own}

    def best_under(self, limits: Collection[str]) -> Optimum:
        """Return the loss under just some of the limits. Cuts with equal losses are one answer."""
        goal, positions = self.goal, self._chosen
        kept = {name: bound for name, bound in goal.limits.items() if name in limits}
        if kept != goal.limits:
            positions = _solve(self._counts, goal.objective, kept) or positions
        value = float(getattr(_total(self._counts, positions), goal.objective))
        loss = -METRICS[goal.objective].sign * value
        return Optimum(loss, loss)

    @cached_property
    def _chosen(self) -> list[int]:
        goal = self.goal
        if (chosen := _solve(self._counts, goal.objective, goal.limits)) is None:
            limits = listing(option(name, value) for name, value in goal.limits.items())
            raise InfeasibleError(f"No thresholds meet {limits}.", dict.fromkeys(goal.limits))
        return chosen

    @cached_property
    def _sweeps(self) -> dict[str, Sweep]:
        cuts = self.rows.source.fold(_candidates, by_key(union))
        tallies = self.rows.source.fold(partial(_count, cuts=cuts), by_key(operator.add))
        return {name: Sweep(tallies[name], self.rows.sweep.lowest) for name in sorted(tallies)}

    @property
    def _counts(self) -> list[Counts]:
        return [sweep.counts[:-1] for sweep in self._sweeps.values()]


def _solve(
    counts: Sequence[Counts], objective: str, limits: Mapping[str, float]
) -> list[int] | None:
    """Return the best position in each segment, or `None` if the limits conflict."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    free = [max(int(best(own, objective)), 0) for own in counts]
    if Goal(limits).allowed(_total(counts, free).map(np.atleast_1d)).all():
        return free
    every, sizes = joined(counts), [len(own.tp) for own in counts]
    if sum(sizes) > MOST_CANDIDATES:
        raise InputError(
            f"Under limits, {option('exact', True)} with {option('per_segment')} chooses among at "
            f"most {MOST_CANDIDATES:,} thresholds, and there are {sum(sizes):,}. Leave it out."
        )
    segment = np.repeat(np.arange(len(sizes)), sizes)
    one_each: Any = coo_array((np.ones(len(segment)), (segment, np.arange(len(segment)))))
    constraints = [LinearConstraint(one_each, 1, 1)]
    constraints += [
        LinearConstraint(*_linear(every, name, bound)) for name, bound in limits.items()
    ]
    if "min_precision" in limits:  # Flagging nothing has no precision.
        constraints.append(LinearConstraint(1.0 * (every.alerts > 0), 1))
    if "min_npv" in limits:  # Nor has flagging everything an NPV.
        constraints.append(LinearConstraint(1.0 * (every.tn + every.fn > 0), 1))
    first, second = (every.fn, every.fp) if objective == "recall" else (every.fp, every.fn)
    loss = every.cost if objective == "cost" else first + second / (2 * every.rows.sum())
    found = milp(
        loss * (1e6 / max(np.abs(loss).max(), 1e-300)),
        constraints=constraints,
        integrality=np.ones(len(loss), dtype=int),
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    if found.x is None:
        return None
    return [int(own.argmax()) for own in np.split(found.x, np.cumsum(sizes)[:-1])]


def _linear(counts: Counts, name: str, bound: float) -> tuple[Floats, float, float]:
    """Return a limit as a sum over the segments, with its least and its most."""
    limit = LIMITS[name]
    if limit.metric.is_amount:
        return getattr(counts, limit.metric.name), -np.inf, bound
    metric = limit.metric
    own, rest = metric.parts(counts) if metric.proportion else (counts.averted, counts.spent("fn"))
    return metric.sign * (own - bound * (own + rest)), 0, np.inf


def _total(counts: Sequence[Counts], positions: Sequence[int]) -> Counts:
    return reduce(operator.add, (own[at] for own, at in zip(counts, positions, strict=True)))


def _candidates(rows: Sample) -> dict[str, Floats]:
    members = rows.groups[ROLE].members()
    return {name: union(decisive_scores(rows[own])) for name, own in members.items()}


def _count(rows: Sample, cuts: Mapping[str, Floats]) -> dict[str, Tally]:
    members = rows.groups[ROLE].members()
    return {
        name: counting.count(rows[own], cuts[name]) for name, own in members.items() if name in cuts
    }
