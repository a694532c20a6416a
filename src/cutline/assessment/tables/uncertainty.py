"""Which kind of interval each figure of an evaluation gets."""

from collections.abc import Callable

import numpy as np

from cutline.assessment.performance import Performance
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.numeric.arrays import Floats
from cutline.core.tallies.tally import Slots
from cutline.metrics import delong as delongs
from cutline.metrics import sweep as sweeps
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import Counts
from cutline.metrics.estimate import Estimate, widened
from cutline.metrics.intervals import Resampling, normal
from cutline.metrics.registry import METRICS
from cutline.metrics.scored import ScoredData
from cutline.metrics.top_k import TopRows
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold

_AT_FLOOR = {
    "recall_at_precision": ("recall", sweeps.recall_at_precision),
    "precision_at_recall": ("precision", sweeps.precision_at_recall),
}
MEASURES = (*AREAS, "gini", "min_cost", *_AT_FLOOR, *METRICS)
MOST_REPLICATES = 50_000
#: With fewer of an outcome than this, the bootstrap understates how much it can vary.
_FEW = 10
#: More bins follow the curve more closely, and make every copy dearer.
_BINS = 384


def checked_replicates(replicates: int) -> int:
    """Return a number of replicates that gives a usable interval in bounded memory."""
    if not 20 <= (number := checks.whole("replicates", replicates)) <= MOST_REPLICATES:
        raise InputError(f"replicates is {number:,}. Give from 20 to {MOST_REPLICATES:,}.")
    return number


def check_arguments(measure: str, given: list[str]) -> None:
    """Refuse a measure that lacks the argument that places it, or has one that it cannot use."""
    needed = ["threshold", "k"] if measure in METRICS else []
    if measure == "net_benefit":
        needed = ["threshold"]
    if measure in _AT_FLOOR:
        needed = ["floor"]
    if len(given) != bool(needed) or not set(given) <= set(needed):
        takes = " or ".join(f"{name}=" for name in needed) or "no threshold=, k= or floor="
        raise InputError(f'The interval of "{measure}" takes {takes}.')


def delong(data: ScoredData, level: float) -> Estimate:
    """Return ROC-AUC with DeLong's interval, or for clusters Obuchowski's."""
    variance = delongs.variance(data.tally)
    if data.is_clustered:
        variance = delongs.variance_on_rows(data.source, delongs.placer(data.tally), level)
    return normal(data.area("roc_auc"), variance, level, (0, 1))


def overall(data: ScoredData, resampling: Resampling, measure: str) -> Estimate:
    """Return an area, or the least cost, with its interval."""
    if measure in AREAS:
        found = resampling.along(data.binned(_BINS), data.area(measure), measure, AREAS[measure])
        return widened(found, data.widening(measure), 0, 1)

    def least(counts: Counts, _: Slots | None = None) -> Floats:
        return sweeps.pick(counts.cost, sweeps.best(counts, "cost"))

    return resampling.along(data.binned(_BINS), float(least(data.sweep.counts)), "cost", least)


def at_floor(data: ScoredData, resampling: Resampling, name: str, floor: float) -> Estimate:
    """Return the best recall or precision under a floor, searched anew in each copy."""
    measure, search = _AT_FLOOR[name]

    def find(counts: Counts, _: Slots) -> Floats:
        found = sweeps.pick(getattr(counts, measure), search(counts, floor))
        return np.nan_to_num(found)  # Where no threshold meets the floor, nothing is caught.

    counts = data.sweep.counts
    value = float(sweeps.pick(getattr(counts, measure), search(counts, floor)))
    return resampling.along(data.binned(_BINS), value, measure, find)


def at(data: ScoredData, resampling: Resampling, cut: float) -> Callable[[str], Estimate]:
    """Return a function that gives any measure at a cut with its interval."""
    own = Performance(Threshold.at(ByScore.for_rows(data.origin), cut), data, data.split(cut))
    posterior, counts = own.posterior(resampling), own.counts.at_risk(own.risk)
    return lambda measure: posterior.estimate(measure, float(getattr(counts, measure)))


def in_top(data: ScoredData, resampling: Resampling, top: TopRows, measure: str) -> Estimate:
    """Return a measure of the top k, with the top k found anew in each copy."""
    taken, alerts = top.counts, float(top.counts.alerts)

    def find(counts: Counts, _: Slots) -> Floats:
        result: Floats = getattr(counts.at_alerts(alerts), measure)
        return result

    found = resampling.along(data.binned(_BINS), float(getattr(taken, measure)), measure, find)
    rarest = min(map(float, (taken.tp, taken.fp, taken.fn)))
    if not (alerts and taken.fn + taken.tn) or measure == "alerts" or rarest >= _FEW:
        return found
    # Resampling cannot add an outcome that is rare or absent here, so allow for it separately.
    fixed = at(data, resampling, top.cut)(measure)
    low, high = np.clip(
        np.array([fixed.low, fixed.high]) + found.value - fixed.value, *METRICS[measure].range
    )
    return Estimate(found.value, float(np.fmin(low, found.low)), float(np.fmax(high, found.high)))
