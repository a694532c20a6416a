"""Which kind of interval each figure of an evaluation gets."""

from collections.abc import Callable

import numpy as np

from cutline.core import checks
from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.tally import Slots
from cutline.decisions.evidence import Evidence
from cutline.metrics import delong as delongs
from cutline.metrics import sweep as sweeps
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.intervals import Resampling, limits, normal
from cutline.metrics.points import Estimate, TopK

_AT_FLOOR = {
    "recall_at_precision": ("recall", sweeps.recall_at_precision),
    "precision_at_recall": ("precision", sweeps.precision_at_recall),
}
_OF_A_RULE = ("precision", "recall", "fpr", "f1", "mcc", "lift", "alerts", "cost")
MEASURES = (*AREAS, "min_cost", *_AT_FLOOR, *_OF_A_RULE)
MOST_REPLICATES = 50_000
_FEW = 10


def checked_replicates(replicates: int) -> int:
    """Return a number of replicates that gives a usable interval in bounded memory."""
    if not 20 <= (number := checks.whole("replicates", replicates)) <= MOST_REPLICATES:
        raise InputError(f"replicates is {number:,}. Give from 20 to {MOST_REPLICATES:,}.")
    return number


def check_arguments(measure: str, given: list[str]) -> None:
    """Refuse a measure that lacks the argument that places it, or has one that it cannot use."""
    needed = ["threshold", "k"] if measure in _OF_A_RULE else ["floor"] * (measure in _AT_FLOOR)
    if len(given) != bool(needed) or not set(given) <= set(needed):
        takes = " or ".join(f"{name}=" for name in needed) or "no threshold=, k= or floor="
        raise InputError(f'The interval of "{measure}" takes {takes}.')


def delong(evidence: Evidence, level: float) -> Estimate:
    """Return ROC-AUC with DeLong's interval."""
    return normal(evidence.area("roc_auc"), delongs.variance(evidence.tally), level, (0, 1))


def overall(evidence: Evidence, resampling: Resampling, measure: str) -> Estimate:
    """Return an area, or the least cost, with its interval."""
    if measure in AREAS:
        return resampling.along(evidence.tally, evidence.area(measure), measure, AREAS[measure])

    def least(counts: Counts, _: Slots | None = None) -> Floats:
        return sweeps.pick(counts.cost, sweeps.best(counts, "cost"))

    return resampling.along(evidence.tally, float(least(evidence.sweep.counts)), "cost", least)


def at_floor(evidence: Evidence, resampling: Resampling, name: str, floor: float) -> Estimate:
    """Return the best recall or precision under a floor, searched anew in each copy."""
    measure, search = _AT_FLOOR[name]

    def find(counts: Counts, _: Slots) -> Floats:
        found = sweeps.pick(getattr(counts, measure), search(counts, floor))
        return np.nan_to_num(found)  # Where no threshold meets the floor, nothing is caught.

    counts = evidence.sweep.counts
    value = float(sweeps.pick(getattr(counts, measure), search(counts, floor)))
    return resampling.along(evidence.tally, value, measure, find)


def at(evidence: Evidence, resampling: Resampling, threshold: float) -> Callable[[str], Estimate]:
    """Return a function that gives any measure at a threshold with its interval."""
    split = evidence.split(threshold)
    copies, counts = resampling.at(split, threshold), sweep(split)[1]
    return lambda measure: resampling.around(copies, measure, float(getattr(counts, measure)))


def in_top(evidence: Evidence, resampling: Resampling, top: TopK, measure: str) -> Estimate:
    """Return a measure of the top k, with the top k found anew in each copy."""

    def find(counts: Counts, _: Slots) -> Floats:
        result: Floats = getattr(counts.at_alerts(top.alerts), measure)
        return result

    found = resampling.along(evidence.tally, getattr(top, measure), measure, find)
    if top.capped or not top.alerts or measure == "alerts" or min(top.tp, top.fp, top.fn) >= _FEW:
        return found
    # Resampling cannot add an outcome that is rare or absent here, so allow for it separately.
    fixed = at(evidence, resampling, top.threshold)(measure)
    low, high = np.clip(
        np.array([fixed.low, fixed.high]) + found.value - fixed.value, *limits(measure)
    )
    return Estimate(found.value, float(np.fmin(low, found.low)), float(np.fmax(high, found.high)))
