"""Cross-fitting one threshold on the tally, which is the fast path of `optimism`.

A fold is a random share of each bin, so the search is made again for many folds at once, and no row
is read. `benchmarks/optimism.py` times this against fitting again on the rows.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.core.numeric.arrays import Bools, Integers
from cutline.core.tallies.tally import Slots
from cutline.fitting.choice import FINE_BINS, Choice
from cutline.fitting.folds import training_bins
from cutline.fitting.goal import LIMITS, Goal
from cutline.fitting.smoothing import TOWARDS_THE_FILE
from cutline.metrics.bins import Bins
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.sweep import best, pick

#: With fewer folds, each choice is made on too few rows to be like the one made on all.
FOLDS = 10
#: The folds are dealt until there are so many. More steady the figures, and take longer.
_SEARCHES = 200


@dataclass(frozen=True, eq=False)
class Replay:
    """The search for a threshold, made again without each fold."""

    choice: Choice
    seed: int

    @cached_property
    def on_all_rows(self) -> Counts:
        """What each fold's threshold does on all the rows."""
        return self._whole[self._searches[1]]

    @cached_property
    def on_training_rows(self) -> Counts:
        """What each fold's threshold does on the rows that chose it, scaled to all the rows."""
        training, positions = self._searches
        return training.map(lambda values: pick(values, positions))

    def selection_variance(self, alerts: float, measure: str) -> float:
        """Return how the gain over a fixed rule varies, where limits decide the threshold.

        A random half of the rows varies around the file as the file does around its population.
        Leaving out less would give too rough a variance for a threshold that single rows decide.
        """
        if not (self.choice.limit_prices or self.choice.goal.maximize):
            return 0.0
        halves, positions = self._searched_without(folds=2)
        values = getattr(halves, measure)
        depth = np.interp(alerts, self._whole.alerts, np.arange(values.shape[-1]))
        low, part = int(depth), depth % 1
        fixed = values[:, low] + part * (values[:, int(np.ceil(depth))] - values[:, low])
        gains = pick(values, positions) - fixed
        variance = float(np.nanvar(gains)) if np.isfinite(gains).any() else math.nan
        # Under a binding limit, the other rule followed such noise too, on its own rows.
        return 2 * variance if self.choice.limit_prices else variance

    @cached_property
    def _bins(self) -> Bins:
        """The candidates. A limit binds at a single row, so it needs finer bins than smoothing."""
        choice = self.choice
        if choice.goal.smoothed and choice.limit_prices:
            return choice.data.binned(FINE_BINS, choice.tally)
        return choice.bins

    @cached_property
    def _whole(self) -> Counts:
        return sweep(self._bins.slots)

    @cached_property
    def _goal_on_file(self) -> Goal:
        """The goal, with a guarantee turned into the stricter limits that it sets on the file."""
        choice, goal = self.choice, self.choice.goal
        if goal.confidence is None:
            return goal
        limits = dict(goal.limits)
        for name in goal.rates:
            certified = getattr(choice.sweep.counts, LIMITS[name].metric.name)[choice.masks[name]]
            limits[name] = float(certified.min() if LIMITS[name].is_floor else certified.max())
        return replace(goal, limits=limits)

    @cached_property
    def _searches(self) -> tuple[Counts, Integers]:
        return self._searched_without(FOLDS)

    def _searched_without(self, folds: int) -> tuple[Counts, Integers]:
        """Return the sweep of the rows without each fold, and the position that the goal picks."""
        choice, goal = self.choice, self._goal_on_file
        rng = np.random.default_rng([self.seed, 1])
        repeats, stratified = _SEARCHES // folds, choice.data.restated
        bins = training_bins(self._bins, rng, folds, repeats, stratified=stratified)
        training = sweep(bins)
        allowed = goal.allowed(training)
        if goal.smoothed:
            positions = self._smoothed_search(bins, training, allowed)
        else:
            positions = best(training, goal.objective, allowed)
        # Where no position meets the limits without a fold, the file's own choice stands.
        own = np.abs(self._whole.alerts - choice.point.counts.alerts).argmin()
        return training, np.where(positions >= 0, positions, own)

    def _smoothed_search(self, bins: Slots, training: Counts, allowed: Bools) -> Integers:
        """Return the position that smoothing picks in each sweep, or -1 if none is allowed."""
        choice = self.choice
        if choice.limit_prices or choice.break_even is not None:
            # The limits or the ranking decide here, so the smoothed curve may stay as it is.
            if choice.limit_prices:
                allowed[:, 1:] &= np.diff(training.tp) > 0
            cost = np.interp(self._whole.alerts, choice.sweep.counts.alerts, choice.preference)
            found = np.where(allowed, cost, np.inf).argmin(axis=-1)
        else:
            cost = np.add(*choice.smoother(bins).errors())
            found = np.where(allowed, cost, np.inf).argmin(axis=-1)
            towards = TOWARDS_THE_FILE * (best(training, "cost", allowed) - found)
            found += towards.round().astype(int)
        return np.where(allowed.any(axis=-1), found, -1)
