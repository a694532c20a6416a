"""The rows of one stratum of delays, by age and by class of cost, and the weight of each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.assessment.labels.delays import EDGES, DelayCurve
from cutline.assessment.labels.tail import DRAWS
from cutline.core.numeric.arrays import Bools, Floats, Integers, ratio
from cutline.metrics.completeness import Pace

#: The youngest rows share one weight, with as many older ones as bring their share of reports up
#: to this. More steadies the weights, and hides more of a change in the latest days.
_POOLED_SHARE = 0.25
#: Where delays have a pace, costs fall into so many classes. More follow it closer, and slower.
CLASSES = 48


def classes_of(pace: Pace, costs: Floats) -> Integers:
    """Return each cost's class: the nearest of some that are evenly spread, in logarithms."""
    low, high = pace.costs[0], pace.costs[-1]
    places = np.log(costs.clip(low, high) / low) / np.log(high / low)
    return np.asarray(np.rint(places * (CLASSES - 1)), dtype=np.intp)


@dataclass(frozen=True)
class Cohorts:
    """Rows with one curve of delays, by class of cost and bin of age. With no pace, one class."""

    curve: DelayCurve
    pace: Pace | None
    #: The rows in each bin, and the known positives in each class and bin.
    rows: Floats
    known: Floats
    #: Each bin's mean age, in days.
    days: Floats

    @cached_property
    def weights(self) -> Floats:
        """How many positives a reported one stands for, in each class and bin."""
        return self._weights(self._shares(self.days))

    @property
    def estimated(self) -> float:
        """The positives, reported or not."""
        return float(np.vdot(self.known, self.weights))

    @property
    def error(self) -> float:
        """The relative error that the curve and the pace put on the estimated positives."""
        return _spread(np.log(np.maximum(self._drawn_totals @ self._mix, 1e-300))).item()

    @property
    def cost_error(self) -> float:
        """The relative error that the curve and the pace put on what those positives cost."""
        money = self._mix * self._costs
        return _spread(np.log(np.maximum(self._drawn_totals @ money, 1e-300))).item()

    @property
    def median_days(self) -> float:
        """The delay within which half of the positives are reported."""
        return replace(self.curve, shares=self._mix @ self._shares(EDGES)).median_days

    @property
    def horizon(self) -> float:
        """The longest delay, in days, that the reports can show."""
        if self.pace is None:
            return self.curve.horizon
        oldest = np.floor(self.days[self.rows > 0].max(initial=self.pace.oldest_days))
        return min(self.curve.horizon, float(oldest))

    @cached_property
    def share_errors(self) -> Floats:
        """The standard error of the share reported before each of `EDGES`, in each class."""
        return _spread(self._drawn_shares(EDGES))

    def reported_share(self, later: float = 0) -> float:
        """Return the share of the positives that are reported by now, or so many days later."""
        shares = self._mix @ self._shares(self.days + later)
        return float(ratio(self.rows @ shares, self.rows.sum()))

    @property
    def _costs(self) -> Floats:
        """The cost of a miss in each class."""
        if self.pace is None:
            return np.ones(1)
        return np.geomspace(self.pace.costs[0], self.pace.costs[-1], CLASSES)

    @cached_property
    def _mix(self) -> Floats:
        """Each class's share of the positives. With none known, the classes count alike."""
        positives = (self.known * self.weights).sum(axis=1) + 1e-9
        return np.asarray(positives / positives.sum())

    @cached_property
    def _drawn_totals(self) -> Floats:
        """What each class's positives would be estimated at, in proportion, under each draw."""
        # The rows stand in for the positives, of which there may be none yet.
        reported = self.rows * self._shares(self.days)
        return np.asarray((self._weights(self._drawn_shares(self.days)) * reported).sum(axis=-1))

    def _shares(self, days: Floats) -> Floats:
        paces = self.pace.at(self._costs) if self.pace else np.ones(1)
        return self.curve.at(days / paces[:, None])

    def _drawn_shares(self, days: Floats) -> Floats:
        paces = np.ones((DRAWS, 1))
        if self.pace:
            noise = np.random.default_rng(1).standard_normal((DRAWS, len(self.pace.errors)))
            paces = np.array([self.pace.at(self._costs, each) for each in noise])
        draws = zip(paces, self.curve.draws, strict=True)
        return np.array([np.interp(days / own[:, None], EDGES, curve) for own, curve in draws])

    def _weights(self, shares: Floats) -> Floats:
        """Pool the youngest bins in each class, so that no class's money goes to a quicker one.

        Every class is taken to have the ages of all the rows, as a dear one has few of its own.
        """
        reported = np.cumsum(self.rows * self._shares(self.days), axis=1)
        enough = ratio(reported, np.cumsum(self.rows)) >= _POOLED_SHARE
        pool: Bools = np.cumsum(enough, axis=1) - enough == 0
        mean = ratio((shares * pool) @ self.rows, pool @ self.rows)
        return np.asarray(1 / np.maximum(np.where(pool, mean[..., None], shares), 1e-6))


def _spread(draws: Floats) -> Floats:
    """Return the standard error that the middle 95% of some draws imply."""
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return np.asarray((high - low) / 4)
