"""Limits that hold on the population with a stated probability, by exact binomial tests.

Recall, the false positive rate and the alert rate move one way with the threshold, so the tests
that pass form one run, and searching it costs nothing. Precision and NPV do not: see `scan`. The
limits share the chance of error equally, by Bonferroni's inequality.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.numeric.arrays import Bools, Floats, running
from cutline.core.tallies.tally import Slots, Sums, Tally, common_weight
from cutline.fitting import scan
from cutline.fitting.goal import LIMITS, Limit
from cutline.metrics.bins import Bins
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.registry import Metric

#: Past this many times the rows, more data is no longer worth suggesting.
_MOST_TIMES = 2.0**20
#: The shares of one side of the threshold, and the way along a sweep in which that side grows.
_SCANNED = {"precision": 1, "npv": -1}


@dataclass(frozen=True)
class BinomialCounts:
    """The observations along a sweep, unweighted, and how much more a negative weighs."""

    counts: Counts
    #: The counts just above each position's threshold, where precision and NPV are at their worst.
    just_above: Counts
    negative_weight: float
    #: How many rows count as one at each position, for a metric and a level of confidence.
    design_effects: Callable[[Metric, float], Floats]

    @classmethod
    def of(cls, tally: Tally, bins: Bins) -> "BinomialCounts":
        """Return a tally's counts, or refuse weights under which no binomial test holds."""
        slots = tally.slots
        every = sweep(Slots({"rows": slots.positive["rows"]}, {"rows": slots.negative["rows"]}, {}))
        depths, edges = running(slots.weight)[::2], running(bins.slots.weight)
        return cls(
            every[::2],
            every[np.append(0, np.arange(1, len(slots), 2))],
            _common_weight(slots.negative) / _common_weight(slots.positive),
            lambda metric, level: np.interp(depths, edges, bins.design_effects(metric, level)),
        )

    def times(self, factor: Any) -> "BinomialCounts":
        """Return the counts that so many times the rows would give at the same rates."""
        counts, just_above = (
            each.map(lambda values: values * factor) for each in (self.counts, self.just_above)
        )
        return replace(self, counts=counts, just_above=just_above)

    def certified(self, limits: Mapping[str, float], confidence: float) -> dict[str, Bools]:
        """Return where each limit on a rate is shown to hold."""
        error = (1 - confidence) / len(limits)
        return {name: self._certified(LIMITS[name], value, error) for name, value in limits.items()}

    def _certified(self, limit: Limit, value: float, error: float) -> Bools:
        metric = limit.metric
        if metric.proportion is None:
            raise InputError(
                f"{option(limit.name)} cannot be guaranteed: it rests on a few large amounts, for "
                f"which there is no exact test. Leave out {option('confidence')}."
            )
        effects = self.design_effects(metric, max(1 - 2 * error, 0.5))
        if np.isnan(effects).any():
            return np.zeros(len(effects), dtype=bool)
        own, test = self.times(1 / effects), _Test(limit, value, self.negative_weight)
        if metric.is_monotone:
            return test.passes(own.counts, error)
        if value in (0, 1):
            return (np.add(*metric.parts(own.counts)) > 0) & (value == 0)
        way = _SCANNED[metric.name]
        # Backwards, the worst on the way to a position lies just above the position before it.
        on_the_way = own.just_above if way > 0 else own.just_above.map(lambda c: np.roll(c, -1))
        reached, worst = own.counts[::way], on_the_way[::way]
        trials = np.add(*metric.parts(reached))
        good, bad = metric.parts(_weighed(self.counts[::way], self.negative_weight))
        # The rows of a tie come all at once. Those of a gap may come one at a time.
        singly = np.add(*metric.parts(worst)) - (np.roll(trials, 1) if way > 0 else 0)
        found = scan.certified(
            scan.Path(
                trials, singly if way > 0 else trials - singly, value * (good + bad) / good[-1]
            ),
            lambda levels: test.passes(reached, levels),
            lambda levels: test.passes(worst, levels),
            value,
            error,
        )
        return found[::way]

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


@dataclass(frozen=True)
class _Test:
    """The test that a population meets a limit on a proportion."""

    limit: Limit
    value: float
    negative_weight: float

    def passes(self, counts: Counts, levels: Any) -> Bools:
        """Return where some counts show that the limit holds, each at its own level."""
        limit, levels = self.limit, np.broadcast_to(levels, counts.tp.shape)
        if self._is_binomial:
            good, bad = limit.metric.parts(counts)[:: limit.metric.sign]
            rate = self.value if limit.is_floor else 1 - self.value
            return np.asarray(binomial_p_value(good, bad, rate) <= levels)
        # The file's mix of classes is not the population's, so each class's rate is bounded alone.
        passes = limit.met(_weighed(counts, self.negative_weight), self.value) & (levels > 0)
        hopeful, level = counts[passes], levels[passes] / 2
        hits = _bounds(hopeful.tp, hopeful.fn, level)
        alarms = _bounds(hopeful.fp, hopeful.tn, level)
        corners = (Counts(tp, fp, fn, tn, {}, {}) for (tp, fn), (fp, tn) in product(hits, alarms))
        met = [limit.met(_weighed(each, self.negative_weight), self.value) for each in corners]
        passes[passes] = np.all(met, axis=0)
        return np.asarray(passes)

    @cached_property
    def _is_binomial(self) -> bool:
        cells = {cell for cells in self.limit.metric.proportion or () for cell in cells}
        return cells in ({"tp", "fn"}, {"fp", "tn"}) or math.isclose(self.negative_weight, 1)


def _weighed(counts: Counts, negative_weight: float) -> Counts:
    return replace(counts, fp=counts.fp * negative_weight, tn=counts.tn * negative_weight)


def _bounds(flagged: Floats, passed: Floats, level: Floats) -> list[tuple[Floats, Floats]]:
    """Split a class's rows by each end of the interval of Clopper and Pearson (1934)."""
    from scipy.special import betaincinv

    low = np.nan_to_num(betaincinv(flagged, passed + 1, level))
    high = np.nan_to_num(betaincinv(flagged + 1, passed, 1 - level), nan=1)
    return [(rate * (flagged + passed), (1 - rate) * (flagged + passed)) for rate in (low, high)]


def binomial_p_value(successes: Floats, failures: Floats, rate: float) -> Floats:
    """Return the chance of at least so many successes at this rate, or 1 if they fall short."""
    from scipy.special import betainc

    chance = np.full(len(successes), float(rate > 0))
    ahead = successes > rate * (successes + failures)
    chance[ahead] = betainc(successes[ahead], failures[ahead] + 1, rate)
    return chance


def _common_weight(sums: Sums) -> float:
    if (each := common_weight(sums)) is None:
        raise InputError(
            f"{option('confidence')} rests on exact binomial tests, which do not hold when rows of "
            "one class have different weights.\n"
            "Leave it out to see how likely each floor is to be missed, or leave out the weights."
        )
    return each
