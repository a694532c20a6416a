"""Estimating the propensities of rows that were blocked, where no log gives them.

Rows are sorted into strata: by the rule's action, and further by score wherever the share that was
blocked clearly changes. A row's propensity is the share of its stratum that was let through.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.core.numeric.arrays import (
    Bools,
    Floats,
    Integers,
    distinct,
    ratio,
    running,
    sums_by,
    union,
)
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.tallies.lookup import bins_of
from cutline.metrics.curve import spread

#: More cuts place the edge of a stratum more exactly.
_CUTS = 400
#: A stratum is split at this many standard errors. Fewer would notice a smaller change in the share
#: that was blocked, and more often find one that is not there.
_DIFFERENT = 4.5

#: Gives the position of each row's action.
Actions = Callable[[Sample], Integers]


@dataclass(frozen=True)
class Strata:
    """Groups of rows within which each was as likely to be blocked."""

    actions: Actions | None
    cuts: Floats
    #: The stratum of each action and bin of scores.
    of_bins: Integers
    #: The weight of the rows that were let through, and of those that were blocked, by stratum.
    weights: Floats

    @classmethod
    def of(cls, source: Source, actions: Actions | None, count: int) -> "Strata":
        """Find the strata of a rule with `count` actions."""
        cuts = spread(source.fold(_blocked_scores, union), _CUTS)
        rows, weights = source.total(partial(_sums, actions=actions, count=count, cuts=cuts))
        size = len(cuts) + 1
        starts = [
            first + start
            for first in range(0, count * size, size)
            for start in _starts(rows[:, first:][:, :size])
        ]
        of_bins = np.searchsorted(starts, np.arange(count * size), side="right") - 1
        return cls(actions, cuts, of_bins, np.add.reduceat(weights, starts, axis=-1))

    def of_rows(self, rows: Sample) -> Integers:
        """Return each row's stratum."""
        return self.of_bins[_bins(rows, self.actions, self.cuts)]

    def propensities(self, rows: Sample) -> Floats:
        """Return each row's estimated chance of having an outcome."""
        return self._shares_let_through[self.of_rows(rows)]

    def is_sampled(self, rows: Sample) -> Bools:
        """Return the rows of the strata in which many were blocked, and not just a stray few."""
        return np.asarray(self._is_sampled[self.of_rows(rows)])

    @property
    def let_through(self) -> float:
        """The weight of the rows that were let through in the strata in which many were blocked."""
        return float(self.weights[0] @ self._is_sampled)

    @property
    def _is_sampled(self) -> Bools:
        blocked = 1 - self._shares_let_through
        return np.asarray(blocked > blocked.max() / 10)

    @property
    def _shares_let_through(self) -> Floats:
        return np.nan_to_num(ratio(self.weights[0], self.weights.sum(axis=0)), nan=1)


def _blocked_scores(rows: Sample) -> Floats:
    return distinct(rows.scores[rows.blocked])


def _bins(rows: Sample, actions: Actions | None, cuts: Floats) -> Integers:
    bins = bins_of(cuts, rows.scores)
    return bins + (len(cuts) + 1) * actions(rows) if actions else bins


def _sums(rows: Sample, actions: Actions | None, count: int, cuts: Floats) -> Floats:
    """Sum the rows and their weights, by whether they were blocked and by bin."""
    size = count * (len(cuts) + 1)
    places = _bins(rows, actions, cuts) + size * rows.unobserved
    sums = [sums_by(places, each, 2 * size) for each in (rows.observations, rows.row_weights)]
    return np.reshape(sums, (2, 2, size))


def _starts(rows: Floats) -> list[int]:
    """Split bins where the share blocked changes: binary segmentation (Scott and Knott 1974)."""
    from scipy.special import xlogy

    def log_likelihood(counts: Floats) -> Floats:
        return np.asarray(
            xlogy(counts, np.nan_to_num(ratio(counts, counts.sum(axis=0)))).sum(axis=0)
        )

    before, total = running(rows)[:, 1:-1], rows.sum(axis=1, keepdims=True)
    gains = log_likelihood(before) + log_likelihood(total - before) - log_likelihood(total)
    if not len(gains) or 2 * gains.max() < _DIFFERENT**2:
        return [0]
    split = int(gains.argmax()) + 1
    return _starts(rows[:, :split]) + [split + start for start in _starts(rows[:, split:])]
