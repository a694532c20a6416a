"""The threshold for costs that are known only roughly: least worst regret (Savage 1951).

A rule's cost is linear in each number, so its regret is greatest where each range is at an end, or
else at one of the `turning_points`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from cutline.core.money.costs import CostMatrix
from cutline.core.numeric.arrays import Bools, Floats, above, ratio, union
from cutline.core.tallies.tally import Tally
from cutline.fitting.choice import Choice
from cutline.fitting.goal import Goal
from cutline.fitting.smoothing import Stakes
from cutline.fitting.threshold import ThresholdFit, fit_threshold
from cutline.metrics.bins import even_cuts
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import ROUNDING, Sweep
from cutline.rules.threshold import Threshold

_CUTS = 2_000


def regrets(excess: Floats, least: Floats) -> Floats:
    """Return each corner's excess as a share of its least cost.

    Where some corner can cost nothing, each is a share of the corners' mean least cost instead.
    """
    base = least if least.min() > 1e-6 * least.mean() else least.mean()
    return np.nan_to_num(ratio(np.maximum(excess, 0).T, base).T, posinf=np.inf)


def turning_points(certain: Floats, scale: float) -> list[tuple[int, int, float]]:
    """Return where, between two corners, the cost that no rule can avoid turns into a gain.

    A regret is a share of a sum that holds such a cost and no such gain, so it can peak there.
    `certain` is that cost at each corner, in sums of money of about `scale`. Each point is given as
    two corners that differ in one range, and the fraction of the way from the first to the second.
    """
    signs = np.sign(certain) * (np.abs(certain) > ROUNDING * scale)
    steps = [2**at for at in range(len(certain).bit_length() - 1)]
    edges = [(low, low + step) for step in steps for low in range(len(signs)) if not low & step]
    return [
        (low, high, float(certain[low] / (certain[low] - certain[high])))
        for low, high in edges
        if signs[low] * signs[high] < 0
    ]


def _extremes(errors: Floats, certain: Floats) -> Floats:
    """Return what errors cost, plus any cost that no rule can avoid, wherever regret can peak."""
    turns = [
        (1 - fraction) * errors[low] + fraction * errors[high]
        for low, high, fraction in turning_points(certain, float(errors.max()))
    ]
    return np.vstack([errors + np.maximum(certain, 0)[:, None], *turns])


@dataclass(frozen=True, eq=False)
class Minimax(Choice):
    """A choice whose costs hold ranges. All but the position is as at their middles."""

    @cached_property
    def tally(self) -> Tally:
        """The tally of the candidates, among which are each corner's own."""
        own = self.data.tally
        cuts = own.outline.cuts if own.is_long and self.goal.smoothed else own.cuts
        more = union(*(each.tally.cuts for each in self._corners), self._other_cuts)
        more = union(more, even_cuts(self.data.tallied, _CUTS) if self.goal.smoothed else ())
        return self.data.tallied.count(cuts, more[np.isfinite(more)])

    def regrets(self, allowed: Bools) -> Floats:
        """Return each corner's regret at each position, against the best that is allowed."""
        least = self._costs[:, allowed].min(axis=1)
        return regrets(self._costs - least[:, None], least)

    def regrets_at(self, cuts: Floats) -> Floats:
        """Return each corner's regret at other cuts, against the best allowed candidate."""
        every = union(self.tally.cuts, cuts[np.isfinite(cuts)])
        least = self._costs[:, self.allowed].min(axis=1)
        costs = _extremes(*self._parts_on(every))[:, above(np.append(np.inf, every), cuts)]
        return regrets(costs - least[:, None], least)

    @cached_property
    def _corners(self) -> list[Choice]:
        corners, goal = (
            cast(CostMatrix, self.data.origin.costs).corners,
            Goal(exact=self.goal.exact),
        )
        return [Choice(self.data.with_costs(costs), goal) for costs in corners]

    @cached_property
    def _costs(self) -> Floats:
        return _extremes(*self._parts)

    @cached_property
    def _parts(self) -> tuple[Floats, Floats]:
        return self._parts_on(self.tally.cuts)

    def _parts_on(self, cuts: Floats) -> tuple[Floats, Floats]:
        """Return what errors cost along cuts at each corner, and the cost that no rule avoids."""
        errors, certain = [], []
        for corner in self._corners:
            sweep = Sweep(corner.data.tallied.count(cuts), self.sweep.lowest)
            errors.append(corner.loss_along(sweep))
            certain.append(sweep.counts.cost[0] - Stakes.of(sweep.tally.steps).saved.sum())
        return np.array(errors), np.array(certain)

    @property
    def is_linear(self) -> bool:
        """Whether the corners give the curves, and the limits, for any costs between them."""
        errors, certain = self._parts
        if (
            "min_value_recall" in self.goal.limits
            and cast(CostMatrix, self.data.origin.costs).roles
        ):
            return False
        # Where a gain makes one action right for all, what counts as an error changes on the way.
        least = ROUNDING * errors.max()
        return bool(certain.min() >= -least or errors.min() > least)

    def regrets_if_known(self, pinned: int, fraction: float) -> Floats:
        """Return each contender's worst regret if a range were known, a fraction of the way up."""

        def between(corners: Floats) -> Floats:
            ends = corners.reshape(2**pinned, 2, -1, *corners.shape[1:])
            known = (1 - fraction) * ends[:, 0] + fraction * ends[:, 1]
            return known.reshape(-1, *corners.shape[1:])

        costs = _extremes(between(self._contenders), between(self._parts[1]))
        least = costs.min(axis=1)
        return np.asarray(regrets(costs - least[:, None], least).max(axis=0))

    @cached_property
    def _contenders(self) -> Floats:
        """The errors' costs at the allowed positions, less those that a corner's best beats."""
        errors = self._parts[0][:, self.allowed]
        bests = errors[:, np.unique(errors.argmin(axis=1))]
        for best in bests.T:
            errors = errors[:, (errors < best[:, None]).any(axis=0)]
        return np.ascontiguousarray(np.hstack([bests, errors]))

    def _choose(self, allowed: Bools) -> int:
        return int(np.where(allowed, self.regrets(allowed).max(axis=0), np.inf).argmin())


def fit_minimax(form: Threshold, goal: Goal, data: ScoredData) -> ThresholdFit:
    """Fit a threshold and, if it is to cost least and the costs hold ranges, move it for them."""
    plain = fit_threshold(form, goal, data)
    if goal.maximize or not (data.origin.costs and data.origin.costs.ranges):
        return plain
    choice = Minimax(plain.choice.data, goal, plain.choice.break_even)
    return replace(plain, rule=Threshold.at(plain.rule.ranking, choice.point.cut), choice=choice)
