"""How long labels take, allowing for the reports that have not come yet.

A delay is seen only if it is shorter than its row's age, so long delays are under-represented
(right truncation). The estimate is the product-limit one in reverse time, of Lynden-Bell (1971)
and of Lagakos, Barraj and De Gruttola (1988).
"""

import math
from dataclasses import dataclass

import numpy as np

from cutline.assessment.labels.tail import DRAWS, tail_draws
from cutline.core.numeric.arrays import Floats, Integers, ratio
from cutline.core.rows.as_of import DAY, TICK
from cutline.core.rows.times import Durations
from cutline.metrics.completeness import DelayCounts, Pace

#: Where each bin of delays ends, in days: at once, within the day, and then 12% further each.
#: Finer bins would follow a sharp deadline more closely, and lengthen the policy file.
EDGES = np.concatenate(
    [
        np.array([1 / 6e7, 1, 15, 60, 180, 360, 720]) / 1440,
        np.unique(np.geomspace(1, 11_000, 83).round()),
    ]
)
_EDGE_TIMES = (EDGES * DAY.astype(np.int64)).round().astype("timedelta64[us]")
#: A bin with fewer reports at risk than this is too noisy, and is left to the fitted tail.
_FEWEST_AT_RISK = 20


def bins_passed(ages: Durations) -> Integers:
    """Return how many whole bins of delay fit into each age."""
    return np.searchsorted(_EDGE_TIMES, ages + TICK, side="right")


def count_delays(delays: Durations, ages: Durations, pace: Pace | None = None) -> DelayCounts:
    """Count the reports of some positives, whose delays and ages are already over any `pace`."""
    own, passed = np.searchsorted(_EDGE_TIMES, delays, side="right"), bins_passed(ages)
    usable, size = own < passed, len(EDGES) + 1
    reported = np.bincount(own[usable], minlength=size)
    at_risk = np.cumsum(reported - np.bincount(passed[usable], minlength=size))
    return _as_counts(reported[:-1], at_risk[:-1], pace)


def pooled(one: DelayCounts, other: DelayCounts) -> DelayCounts:
    """Add two sets of counts that are on one scale."""
    if one.pace != other.pace:
        raise ValueError("Counts with different paces do not add.")
    reported, at_risk = _as_arrays(one) + _as_arrays(other)
    return _as_counts(reported, at_risk, one.pace)


def log_rank_scores(delays: Durations, ages: Durations) -> Floats:
    """Return each report's observed less expected events, as in the log-rank test (Mantel 1966)."""
    reported, at_risk = _as_arrays(count_delays(delays, ages))
    hazard = np.append(0, np.cumsum(np.nan_to_num(ratio(reported, at_risk))))
    own, passed = np.searchsorted(_EDGE_TIMES, delays, side="right"), bins_passed(ages)
    return np.asarray(np.where(own < passed, 1 - (hazard[passed] - hazard[own]), 0))


def log_rank(one: DelayCounts, other: DelayCounts) -> float:
    """Return by how many standard errors two sets of delays differ, where both were seen."""
    (own, own_at_risk), (others, others_at_risk) = _as_arrays(one), _as_arrays(other)
    at_risk = own_at_risk + others_at_risk
    hazard, share = (np.nan_to_num(ratio(n, at_risk)) for n in (own + others, own_at_risk))
    variance = np.sum(at_risk * hazard * (1 - hazard) * share * (1 - share))
    return float(np.sum(own - own_at_risk * hazard) / math.sqrt(variance)) if variance else 0.0


@dataclass(frozen=True)
class DelayCurve:
    """The share of positives that are reported before each of `EDGES`, and draws of that share."""

    shares: Floats
    draws: Floats
    #: The longest delay, in days, that the reports can show.
    horizon: float

    @classmethod
    def of(cls, counts: DelayCounts) -> "DelayCurve | None":
        """Estimate the curve, unless there are too few reports."""
        reported, at_risk = _as_arrays(counts)
        if not (seen := np.flatnonzero(at_risk >= _FEWEST_AT_RISK)).size:
            return None
        last, rng = int(seen[-1]), np.random.default_rng(0)
        hazards = np.nan_to_num(ratio(reported, at_risk))
        own = _product_limit(hazards, last)
        tails = tail_draws(EDGES, reported, at_risk, own, last, rng)
        drawn = rng.beta(reported + 0.01, at_risk - reported + 0.01, (DRAWS, len(EDGES)))
        drawn[:, at_risk == 0] = 0
        beyond = np.maximum(np.arange(len(EDGES)), last)
        shares = own * np.median(tails, axis=0)[beyond]
        return cls(shares, _product_limit(drawn, last) * tails[:, beyond], float(EDGES[last]))

    def at(self, days: Floats | float) -> Floats:
        """Return the share that is reported within so many days."""
        return np.asarray(np.interp(days, EDGES, self.shares))

    @property
    def median_days(self) -> float:
        """The delay within which half are reported."""
        half = int(np.searchsorted(self.shares, 0.5))
        around = slice(max(half - 1, 0), half + 1)
        return float(np.interp(0.5, self.shares[around], EDGES[around]).round(6))


def _product_limit(hazards: Floats, last: int) -> Floats:
    """Return the share reported before each edge, among those reported before edge `last`."""
    survived = np.ones_like(hazards)
    survived[..., :last] = 1 - hazards[..., 1 : last + 1]
    return np.cumprod(survived[..., ::-1], axis=-1)[..., ::-1]


def _as_counts(
    reported: Floats | Integers, at_risk: Floats | Integers, pace: Pace | None
) -> DelayCounts:
    kept = np.flatnonzero(at_risk)
    days, counts = EDGES[kept].tolist(), np.array([reported, at_risk], dtype=np.int64)[:, kept]
    return DelayCounts(tuple(days), tuple(counts[0].tolist()), tuple(counts[1].tolist()), pace)


def _as_arrays(counts: DelayCounts) -> Floats:
    """Return the reports and those at risk, in every bin."""
    bins = np.minimum(np.searchsorted(EDGES, np.array(counts.days) * 0.999), len(EDGES) - 1)
    return np.array([np.bincount(bins, n, len(EDGES)) for n in (counts.reported, counts.at_risk)])
