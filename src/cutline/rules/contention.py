"""Setting aside, among many cases, those that lie too far down their period to get a place."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Floats, Integers, distinct, sums_by
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.tallies.lookup import bins_of
from cutline.metrics.sweep import ROUNDING
from cutline.rules.places import NO_GAIN
from cutline.rules.rule import Rule

#: Gains are put in so many bands, by the ranks of about so many cases. Neither changes a result.
_BANDS, _RANKED = 24, 50_000


def near_the_top(
    rule: Rule, cases: Sample, periods: Groups, places: Mapping[Any, float]
) -> Integers:
    """Return the cases in the highest bands of gain that hold all of their period's places."""
    some = rule.options_with_overrides(cases[:: len(cases) // _RANKED + 1]).gains
    edges = list(map(_edges, some))
    bands = np.empty((len(edges), len(cases)), np.uint8)
    # The band after the last is for the cases that gain nothing.
    size = _BANDS + 2

    def banded(share: list[slice]) -> Floats:
        sums = np.zeros((len(edges), size * len(periods.names)))
        for block in share:
            rows = cases[block]
            weights = rows.row_weights if rows.is_weighted else None
            for at, gains in enumerate(rule.options_with_overrides(rows).gains):
                own = bins_of(edges[at], gains)
                own[gains == NO_GAIN] = size - 1
                bands[at, block] = own
                sums[at] += sums_by(size * periods.codes[block] + own, weights, sums.shape[1])
        return sums

    sums = sum(threads.in_threads(banded, threads.shares(len(cases)), len(cases)))
    reached = np.reshape(sums, (len(edges), len(periods.names), size))[..., :-2].cumsum(axis=2)
    room = np.array([places.get(period, 0) for period in periods.names]) * (1 + ROUNDING)
    deepest = np.sum(reached < room[:, None], axis=2, dtype=np.uint8)
    return cases.where(
        lambda block: np.any(bands[:, block] <= deepest.take(periods.codes[block], 1), axis=0)
    )


def _edges(gains: Floats) -> Floats:
    """Return the gains at ranks that grow by a steady factor, the highest first."""
    falling = np.sort(gains[np.isfinite(gains)])[::-1]
    if not len(falling):
        return np.empty(0)
    return distinct(falling[np.geomspace(1, len(falling), _BANDS).astype(int) - 1])
