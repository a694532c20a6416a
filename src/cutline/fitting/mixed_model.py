"""The log odds in each segment and bin of scores, shrunk towards those of all segments.

This is a logistic regression on a penalised spline of the score, with a random offset and slope for
each segment. Each penalty is estimated from the data (empirical Bayes), by the update of Fellner
(1986) and Schall (1991). So segments that are alike share one curve, and a small one moves little.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Floats

# `benchmarks/actions.py` measures the regret that these constants give.

#: More knots follow a sharper bend in the curve, and add noise where there is none.
_KNOTS = 6
#: The variances start here and stay within these bounds, in units of log odds squared.
_START, _LEAST, _MOST = 0.1, 1e-6, 25.0
_ROUNDS = 40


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
    from scipy.special import expit, log_expit

    design, blocks = _design(x, len(successes), curved=curved)
    own, trials = design[: successes.size], (successes + failures).ravel()
    variances = np.array([1e4, _START, _START, _START])
    coefficients = np.zeros(design.shape[1])
    eta = np.log((successes.ravel() + 0.1) / (failures.ravel() + 0.1)).clip(-8, 8)
    for _ in range(_ROUNDS if curved else _ROUNDS // 4):
        chance = expit(eta)
        weights = trials * chance * (1 - chance)
        information = (own.T @ own.multiply(weights[:, None])).toarray()
        covariance = np.linalg.inv(information + np.diag(1 / variances[blocks]))
        step = covariance @ (own.T @ (weights * eta + successes.ravel() - trials * chance))
        coefficients += (step - coefficients) / max(np.abs(step - coefficients).max() / 5, 1)
        eta = own @ coefficients
        freedom = np.bincount(blocks, np.einsum("ij,ji->i", covariance, information), 4)
        squares = np.bincount(blocks, coefficients**2, 4)
        variances[1:] = (squares / np.maximum(freedom, 1e-9))[1:].clip(_LEAST, _MOST)
    likelihood = successes.ravel() @ log_expit(eta) + failures.ravel() @ log_expit(-eta)
    return (design @ coefficients).reshape(-1, len(x)), float(likelihood)


def _design(x: Floats, segments: int, *, curved: bool) -> tuple[Any, "np.ndarray"]:
    """Return the sparse design, and each column's block: line, spline, offsets or slopes."""
    from scipy import sparse

    each = sparse.eye_array(segments + 1, segments)
    knots = np.linspace(-2, 2, _KNOTS) if curved else np.empty(0)
    hinges = np.maximum((x[:, None] - knots) * np.where(knots < 0, -1, 1), 0)
    common = np.ones((segments + 1, 1))
    parts = [
        sparse.kron(common, np.stack([np.ones(len(x)), x], axis=1)),
        sparse.kron(common, hinges),
        sparse.kron(each, np.ones((len(x), 1))),
        sparse.kron(each, x[:, None] if curved else np.zeros((len(x), 1))),
    ]
    blocks = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    return sparse.hstack(parts, format="csr"), blocks
