"""Intervals that resample whole periods or entities, whose rows are not independent."""

import math

import numpy as np

from cutline.core.costs import CELLS
from cutline.metrics.counts import Counts
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import Resampling, percentile, t_score, z_score
from cutline.metrics.registry import METRICS

#: With fewer clusters than this, their spread is too rough to be trusted alone.
_FEW = 30


def estimates(clusters: Counts, measures: list[str], resampling: Resampling) -> dict[str, Estimate]:
    """Return measures of the clusters' total, each with its interval.

    This is the cluster bootstrap (Field and Welsh 2007), widened by Student's t.
    """
    size, total = len(clusters.tp), clusters.map(np.sum)
    values = {measure: float(getattr(total, measure)) for measure in measures}
    if size < 2:
        return {measure: Estimate(value, math.nan, math.nan) for measure, value in values.items()}
    # In an order of their own, the draws do not depend on how the clusters' names are spelled.
    clusters = clusters[
        np.lexsort([*clusters.money.values(), *(getattr(clusters, c) for c in CELLS)])
    ]
    rng, level = np.random.default_rng(resampling.seed), resampling.level
    picks = rng.multinomial(size, np.full(size, 1 / size), resampling.replicates)
    copies = resampling.with_label_error(clusters.map(lambda sums: picks @ sums))
    # A handful of clusters understates its own spread, by as much as Student's t makes good.
    stretch = math.sqrt(size / (size - 1)) * t_score(level, size - 1) / z_score(level)
    found = {
        name: percentile(
            value, value + stretch * (getattr(copies, name) - value), level, METRICS[name].range
        )
        for name, value in values.items()
    }
    if size < _FEW:  # They may agree by luck, but cannot vary less than independent rows would.
        for name, trials in (("precision", total.alerts), ("recall", total.positives)):
            found[name] = _at_least_binomial(found[name], float(trials), level)
    return found


def _at_least_binomial(rate: Estimate, trials: float, level: float) -> Estimate:
    """Widen a rate's interval to hold Wilson's score interval (Wilson 1927)."""
    if not trials:
        return rate
    padding = z_score(level) ** 2 / trials
    centre = (rate.value + padding / 2) / (1 + padding)
    margin = math.sqrt(padding * (max(rate.value * (1 - rate.value), 0) + padding / 4)) / (
        1 + padding
    )
    low, high = max(centre - margin, 0), min(centre + margin, 1)
    return Estimate(rate.value, min(rate.low, low), max(rate.high, high))
