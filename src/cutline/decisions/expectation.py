"""What a chosen threshold will do on new data.

A threshold that was chosen on a file looks better there than it is. The whole choice is made again
on resampled copies of the file, and each copy's threshold is then tried on the file, which stands
to the copy as the future stands to the file. The mean gap is the optimism, and it is taken off.

That understates the luck in a threshold that single rows decide, as they do the lowest point of an
unsmoothed curve or the last point that meets a limit. Those are cross-fitted instead.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.core.arrays import Floats, running
from cutline.decisions.choice import FINE_BINS, Choice
from cutline.decisions.goal import Goal, all_of, is_floor, measure_of
from cutline.metrics import resample
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.intervals import Resampling, split_at
from cutline.metrics.points import Estimate
from cutline.metrics.sweep import best, pick

_COPIES = 200
_FOLDS = 10
_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class Expectation:
    """The future of one choice."""

    choice: Choice
    seed: int

    def estimate(self, measure: str) -> Estimate:
        """Return a measure's mean on new data of the same size, with a 95% interval."""
        value = float(getattr(self.choice.sweep.counts[self.choice.position], measure))
        # Pooling folds favours the deep ones, which understates a precision that is held fixed.
        held = measure == "precision" and "min_precision" in self.choice.prices
        shift = self._replayed_gap(measure) if held else self._optimism(measure)
        return self._resampling.around(self._draws, measure, value, shift)

    def miss_chances(self) -> dict[str, float]:
        """Return the chance that the population misses each limit on a rate."""
        chances = {}
        for limit, value in self.choice.goal.rates.items():
            measure = measure_of(limit)
            draws = np.clip(getattr(self._draws, measure) + self._optimism(measure), 0, 1)
            chances[limit] = float(np.mean(draws < value if is_floor(limit) else draws > value))
        return chances

    def gains_over(self, alerts: float, measure: str) -> Floats:
        """Return, for each copy, its own choice's measure less that of flagging a fixed depth."""
        copies, positions = self._replays
        values = getattr(copies, measure)
        depth = np.interp(alerts, self._original.alerts, np.arange(values.shape[-1]))
        low, part = int(depth), depth % 1
        fixed = values[:, low] + part * (values[:, int(np.ceil(depth))] - values[:, low])
        gains: Floats = pick(values, positions) - fixed
        return gains

    @property
    def _resampling(self) -> Resampling:
        return self.choice.evidence.resampling(self.seed, replicates=_DRAWS)

    @cached_property
    def _draws(self) -> Counts:
        threshold = self.choice.sweep.threshold(self.choice.position)
        return self._resampling.at(split_at(self.choice.tally, threshold), threshold)

    @cached_property
    def _original(self) -> Counts:
        return sweep(self.choice.bins)

    @cached_property
    def _goal_on_file(self) -> Goal:
        """The goal, with a guarantee turned into the stricter limits that it sets on the file."""
        choice, goal = self.choice, self.choice.goal
        if goal.confidence is None:
            return goal
        held = {
            limit: (np.min if is_floor(limit) else np.max)(
                getattr(choice.sweep.counts, measure_of(limit))[choice.masks[limit]]
            )
            for limit in goal.rates
        }
        return replace(goal, limits={**goal.limits, **held})

    @cached_property
    def _replays(self) -> tuple[Counts, "np.ndarray"]:
        """Copies of the file, and the position that the goal picks in each (-1 if none)."""
        choice, goal = self.choice, self._goal_on_file
        rng = np.random.default_rng([self.seed, 1])
        bins = resample.bootstrap(choice.bins, rng, _COPIES, stratified=choice.evidence.restated)
        copies = sweep(bins)
        allowed = all_of(copies, goal.masks(copies))
        if not goal.smoothed:
            return copies, best(copies, goal.objective, allowed)
        if choice.by_saving:
            cost = np.interp(self._original.alerts, choice.sweep.counts.alerts, choice.preference)
        else:
            cost = np.add(*choice.smoother(bins).errors())
        found = np.where(allowed, cost, np.inf).argmin(axis=-1)
        return copies, np.where(allowed.any(axis=-1), found, -1)

    @cached_property
    def _cross_fitted(self) -> tuple[Counts, Counts]:
        """The counts of each fold's choice: on the rows held out, and on the rows that made it."""
        choice, goal = self.choice, self._goal_on_file
        bins = resample.binned(choice.tally, FINE_BINS) if goal.smoothed else choice.bins
        rng = np.random.default_rng([self.seed, 1])
        held_out, rest = resample.folds(bins, rng, _FOLDS, _COPIES // _FOLDS)
        training = sweep(resample.rescaled(rest, bins, stratified=choice.evidence.restated))
        allowed, depths = all_of(training, goal.masks(training)), running(bins.weight)
        own = int(np.abs(depths - choice.sweep.counts.alerts[choice.position]).argmin())
        if goal.smoothed:  # The limits decide here, so the smoothed curve may stay as it is.
            allowed[:, 1:] &= np.diff(training.tp) > 0
            cost = np.interp(depths, choice.sweep.counts.alerts, choice.preference)
            positions = np.where(allowed, cost, np.inf).argmin(axis=-1)
        else:
            positions = best(training, goal.objective, allowed)
        positions = np.where(allowed.any(axis=-1) & (positions >= 0), positions, own)
        tried = sweep(held_out).map(lambda values: pick(values, positions).mean() * _FOLDS)
        return tried, training.map(lambda values: pick(values, positions).mean())

    def _optimism(self, measure: str) -> float:
        if self.choice.prices or not self.choice.goal.smoothed:
            tried, chosen_on = (getattr(counts, measure) for counts in self._cross_fitted)
            return float(np.nan_to_num(tried - chosen_on))
        return self._replayed_gap(measure)

    def _replayed_gap(self, measure: str) -> float:
        copies, positions = self._replays
        gaps = getattr(self._original, measure) - getattr(copies, measure)
        usual = int(np.median(positions[positions >= 0])) if (positions >= 0).any() else 0
        # At a fixed position the gap is noise alone, and taking that off steadies the mean.
        chosen = pick(gaps, positions) - gaps[:, usual]
        return float(np.nanmean(chosen)) if not np.isnan(chosen).all() else 0.0
