"""Limits that hold on the population with a stated probability, by exact binomial tests.

Recall and the false positive rate move one way with the threshold, so the tests that pass form one
run, and searching it costs nothing. Precision does not: it is tested in fixed sequences, from the
top down (Learn-then-Test: Angelopoulos and others 2021). The limits share the chance of error
equally, by Bonferroni's inequality.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cutline.core.arrays import Bools, Floats, ratio
from cutline.core.errors import InputError, option
from cutline.core.tally import Slots, Sums, Tally, weight, weight_squares
from cutline.fitting.limits import LIMITS, Limit
from cutline.metrics.counts import Counts, sweep

#: Past this many times the rows, more data is no longer worth suggesting.
_MOST_TIMES = 2.0**20


@dataclass(frozen=True)
class BinomialCounts:
    """The observations along a sweep, unweighted, and how much more a negative weighs."""

    counts: Counts
    #: The false alarms just above each position's threshold.
    alarms_above: Floats
    negative_weight: float

    @classmethod
    def of(cls, tally: Tally) -> "BinomialCounts":
        """Return a tally's counts, or refuse weights under which no binomial test holds."""
        steps = tally.gaps + tally.ties
        counts = sweep(
            Slots({"rows": steps.positive["rows"]}, {"rows": steps.negative["rows"]}, {})
        )
        above = counts.fp - np.append(0, tally.ties.negative["rows"])
        return cls(counts, above, _common_weight(steps.negative) / _common_weight(steps.positive))

    def times(self, factor: float) -> "BinomialCounts":
        """Return the counts that so many times the rows would give at the same rates."""
        counts = self.counts.map(lambda values: values * factor)
        return replace(self, counts=counts, alarms_above=self.alarms_above * factor)

    def certified(self, limits: Mapping[str, float], confidence: float) -> dict[str, Bools]:
        """Return where each limit on a rate is shown to hold."""
        error = (1 - confidence) / len(limits)
        return {name: self._certified(LIMITS[name], value, error) for name, value in limits.items()}

    def _certified(self, limit: Limit, value: float, error: float) -> Bools:
        if limit.metric.name == "precision":
            return self._precise(value, error)
        if limit.metric.binomial is None:
            raise InputError(
                f"{option(limit.name)} cannot be guaranteed. Leave out {option('confidence')}."
            )
        good, bad = (getattr(self.counts, cell) for cell in limit.metric.binomial)
        return binomial_p_value(good, bad, value if limit.is_floor else 1 - value) <= error

    def _precise(self, floor: float, error: float) -> Bools:
        """Test the thresholds in order, starting afresh each time the alerts double.

        A sequence ends at its first failure. One that reaches the next start hands its share of the
        error on to it. The starts depend on the scores alone.
        """
        counts = self.counts
        if floor in (0, 1):
            return (counts.alerts > 0) & (floor == 0)
        fewest = math.ceil(math.log(error / 8) / math.log(floor))
        doublings = max(int(math.log2(counts.alerts[-1] / fewest)), 0)
        starts = np.searchsorted(counts.alerts, fewest * 2.0 ** np.arange(doublings + 1))
        starts = np.unique(starts[starts < len(counts.tp)]).tolist()
        certified, level = np.zeros(len(counts.tp), dtype=bool), 0.0
        for start, end in zip(starts, [*starts[1:], len(certified)], strict=False):
            level, run = level + error / len(starts), slice(start, end)
            passed = self._passes(counts.tp[run], counts.fp[run], floor, level)
            # Between two cuts precision is lowest just above the second, and that must pass too.
            gaps = self._passes(
                counts.tp[start - 1 : end - 1], self.alarms_above[run], floor, level
            )
            certified[run] = np.logical_and.accumulate(np.append(passed[0], (passed & gaps)[1:]))
            handed_on = end < len(certified) and certified[end - 1]
            if not (
                handed_on
                and self._passes(
                    counts.tp[end - 1 : end], self.alarms_above[end : end + 1], floor, level
                )
            ):
                level = 0.0
        return certified

    def _passes(self, hits: Floats, alarms: Floats, floor: float, level: float) -> Bools:
        if math.isclose(self.negative_weight, 1):
            return binomial_p_value(hits, alarms, floor) <= level
        # The file's mix of classes is not the population's, so each class's rate is bounded alone
        # (Clopper and Pearson 1934).
        from scipy.special import betaincinv

        positives, negatives = self.counts.fn[0], self.counts.tn[0]
        hopeful = ratio(hits, hits + self.negative_weight * alarms) > floor
        hits, alarms = hits[hopeful], alarms[hopeful]
        recall = betaincinv(hits, positives - hits + 1, level / 2)
        fpr = np.nan_to_num(betaincinv(alarms + 1, negatives - alarms, 1 - level / 2), nan=1)
        caught, wrong = recall * positives, fpr * negatives * self.negative_weight
        passes = np.zeros(len(hopeful), dtype=bool)
        passes[hopeful] = caught / (caught + wrong) >= floor
        return passes

    def shortfall(
        self, limits: Mapping[str, float], confidence: float, allowed: Bools
    ) -> float | None:
        """Return about how many times the rows would certify the limits, if any number would."""

        def enough(factor: float) -> bool:
            masks = self.times(factor).certified(limits, confidence).values()
            return bool(np.logical_and.reduce([allowed, *masks]).any())

        if not enough(_MOST_TIMES):
            return None
        low, high = 1.0, _MOST_TIMES
        while high > 1.05 * low:
            middle = math.sqrt(low * high)
            low, high = (low, middle) if enough(middle) else (middle, high)
        return high


def binomial_p_value(successes: Floats, failures: Floats, rate: float) -> Floats:
    """Return the chance of at least so many successes at this rate, or 1 if they fall short."""
    from scipy.special import betainc

    chance = np.full(len(successes), float(rate > 0))
    ahead = successes > rate * (successes + failures)
    chance[ahead] = betainc(successes[ahead], failures[ahead] + 1, rate)
    return chance


def _common_weight(sums: Sums) -> float:
    rows, total = sums["rows"].sum(), weight(sums).sum()
    if not math.isclose(total**2, rows * weight_squares(sums).sum(), rel_tol=1e-9):
        raise InputError(
            f"{option('confidence')} rests on exact binomial tests, which do not hold when rows of "
            "one class have different weights.\n"
            "Leave it out to see how likely each floor is to be missed, or leave out the weights."
        )
    return float(total / rows)
