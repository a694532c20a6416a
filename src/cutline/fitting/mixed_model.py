"""The log odds in each segment and bin of scores, shrunk towards those of all segments.

This is a logistic regression on a penalised spline of the score, with a random offset and slope for
each segment. Each penalty is estimated from the data (empirical Bayes), by the update of Fellner
(1986) and Schall (1991). So segments that are alike share one curve, and a small one moves little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers
from cutline.fitting.logistic import Binomial, fit_logistic

# `benchmarks/actions.py` measures the regret that these constants give.

#: More knots follow a sharper bend in the curve, and add noise where there is none.
_KNOTS = 6
#: The variances start here and stay within these bounds, in units of log odds squared.
_START, _LEAST, _MOST = 0.1, 1e-6, 25.0
#: They are updated so many times, or until no log odds move by this much.
_ROUNDS, _SETTLED = 40, 1e-3
#: A line only chooses the scale, which hardly depends on the variances.
_ROUNDS_OF_A_LINE = 2


def log_odds(successes: Floats, failures: Floats, scales: Sequence[Floats]) -> Floats:
    """Return a row for each segment, and a last one for a segment of which nothing is known.

    Each of `scales` places the bins. The one on which a straight line fits best is used.
    """
    weights = successes.sum(axis=0)
    standard = [_standardised(scale, weights) for scale in scales]
    x = max(standard, key=lambda x: _fit(successes, failures, x, curved=False)[1])
    return _fit(successes, failures, x, curved=True)[0]


def _standardised(x: Floats, weights: Floats) -> Floats:
    weights = weights + 1e-9
    centred = x - np.average(x, weights=weights)
    # Where the weights all lie in one bin, the others must not be sent off to infinity.
    deviation = max(np.sqrt(np.average(centred**2, weights=weights)), np.ptp(x) / 100)
    return np.asarray(centred / (deviation or 1))


def _fit(successes: Floats, failures: Floats, x: Floats, *, curved: bool) -> tuple[Floats, float]:
    """Return the log odds, and their log likelihood."""
    design = _SegmentDesign.of(x, len(successes), curved=curved)
    model, blocks = Binomial(design, successes, successes + failures), design.blocks
    variances = np.array([1e4, _START, _START, _START])
    fitted = np.log((successes + 0.1) / (failures + 0.1)).clip(-8, 8)
    for _ in range(_ROUNDS if curved else _ROUNDS_OF_A_LINE):
        penalty = 1 / variances[blocks]
        # The next round goes on from this fit, so a rough one will do.
        fit = fit_logistic(model, fitted, np.diag(penalty), tolerance=10)
        moved = np.abs(fit.log_odds - fitted).max()
        coefficients, fitted = fit.coefficients, fit.log_odds
        if moved < _SETTLED:
            break
        freedom = np.bincount(blocks, 1 - penalty * fit.covariance.diagonal(), 4)
        squares = np.bincount(blocks, coefficients**2, 4)
        variances[1:] = (squares / np.maximum(freedom, 1e-9))[1:].clip(_LEAST, _MOST)
    every = np.vstack([fitted, design.common @ coefficients[: design.common.shape[1]]])
    return every, float(model.log_likelihoods(fitted).sum())


@dataclass(frozen=True)
class _SegmentDesign:
    """The terms of each bin: those that all segments share, and each one's offset and slope."""

    common: Floats
    own: Floats
    #: Each coefficient's block: line, spline, offsets or slopes.
    blocks: Integers

    @classmethod
    def of(cls, x: Floats, segments: int, *, curved: bool) -> "_SegmentDesign":
        knots = np.linspace(-2, 2, _KNOTS) if curved else np.empty(0)
        hinges = np.maximum((x[:, None] - knots) * np.where(knots < 0, -1, 1), 0)
        return cls(
            np.column_stack([np.ones(len(x)), x, hinges]),
            np.array([np.ones(len(x)), x * curved]),
            np.repeat(np.arange(4), [2, len(knots), segments, segments]),
        )

    def predict(self, coefficients: Floats) -> Floats:
        """Return X·b by segment and bin."""
        shared, each = coefficients[: self.common.shape[1]], coefficients[self.common.shape[1] :]
        return np.asarray(self.common @ shared + each.reshape(2, -1).T @ self.own)

    def totals(self, values: Floats) -> Floats:
        """Return X'·v, for a value in each segment and bin."""
        return np.append(values.sum(axis=0) @ self.common, self.own @ values.T)

    def information(self, weights: Floats) -> Floats:
        """Return X'·W·X. Two segments share no bin, so their own terms never meet."""
        size, segments = self.common.shape[1], len(weights)
        matrix = np.zeros((len(self.blocks), len(self.blocks)))
        matrix[:size, :size] = self.common.T * weights.sum(axis=0) @ self.common
        matrix[size:, :size] = (weights * self.own[:, None] @ self.common).reshape(-1, size)
        matrix[:size, size:] = matrix[size:, :size].T
        places = size + np.arange(2 * segments).reshape(2, -1)
        matrix[places[:, None], places] = self.own[:, None] * self.own @ weights.T
        return matrix
