"""What a chosen threshold will do on new data.

A threshold that was chosen on a file looks better there than it is. The whole choice is made again
on resampled copies of the file, and each copy's threshold is then tried on the file, which stands
to the copy as the future stands to the file. The mean gap is the optimism, and it is taken off.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.core.arrays import Floats
from cutline.decisions.choice import Choice, nearest_allowed
from cutline.decisions.goal import all_of, is_floor, measure_of
from cutline.metrics import resample
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.intervals import Resampling, split_at
from cutline.metrics.points import Estimate
from cutline.metrics.sweep import best, pick

_COPIES = 200
_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class Expectation:
    """The future of one choice."""

    choice: Choice
    seed: int

    def estimate(self, measure: str) -> Estimate:
        """Return a measure's mean on new data of the same size, with a 95% interval."""
        value = float(getattr(self.choice.sweep.counts[self.choice.position], measure))
        return self._resampling.around(self._draws, measure, value, self._optimism(measure))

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
    def _replays(self) -> tuple[Counts, "np.ndarray"]:
        """Copies of the file, and the position that the goal picks in each (-1 if none)."""
        choice, goal = self.choice, self.choice.goal
        rng = np.random.default_rng([self.seed, 1])
        bins = resample.bootstrap(choice.bins, rng, _COPIES, stratified=choice.evidence.restated)
        copies = sweep(bins)
        if goal.confidence is not None:  # A guarantee acts as a stricter limit on the file.
            held = {
                limit: (np.min if is_floor(limit) else np.max)(
                    getattr(choice.sweep.counts, measure_of(limit))[choice.masks[limit]]
                )
                for limit in goal.rates
            }
            goal = replace(goal, limits={**goal.limits, **held})
        allowed = all_of(copies, goal.masks(copies))
        if not goal.smoothed:
            return copies, best(copies, goal.objective, allowed)
        if choice.by_saving:
            paying = choice.sweep.counts.alerts[choice.sweep.position(0.0)]
            found = nearest_allowed(allowed, int(np.searchsorted(self._original.alerts, paying)))
        else:
            found = np.where(allowed, np.add(*choice.smoother(bins).errors()), np.inf).argmin(-1)
        return copies, np.where(allowed.any(axis=-1), found, -1)

    def _optimism(self, measure: str) -> float:
        copies, positions = self._replays
        gaps = getattr(self._original, measure) - getattr(copies, measure)
        usual = int(np.median(positions[positions >= 0])) if (positions >= 0).any() else 0
        # At a fixed position the gap is noise alone, and taking that off steadies the mean.
        chosen = pick(gaps, positions) - gaps[:, usual]
        return float(np.nanmean(chosen)) if not np.isnan(chosen).all() else 0.0
