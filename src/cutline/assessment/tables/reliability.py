"""Whether scores that look like probabilities are: by how much they are off, and in which way."""

import math
from dataclasses import dataclass

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers
from cutline.core.rows.sample import Sample
from cutline.fitting.calibration import Reliability, reliability, score_sums
from cutline.fitting.logistic import Binomial, DenseDesign, fit_logistic
from cutline.metrics.scored import ScoredData

#: Log-odds are pooled in bins this wide, which moves the slope by about the square of it.
_WIDTH, _FURTHEST = 0.005, 20
_BINS = round(2 * _FURTHEST / _WIDTH) + 1


@dataclass(frozen=True)
class ScoreReliability(Reliability):
    """Reliability, with the logistic recalibration of Cox (1958). Sound scores have 1 and 0.

    A `slope` under 1 says that the scores are too extreme. An `intercept` under 0, with the slope
    held at 1, says that they are too high on average.
    """

    slope: float
    intercept: float


def score_reliability(data: ScoredData) -> ScoreReliability | None:
    """Return the reliability of scores from 0 to 1, or `None` if every score is 0 or 1."""
    bands, bins = data.source.by_blocks(
        lambda rows: (score_sums(rows), _binned(rows)), lambda a, b: (a[0] + b[0], a[1] + b[1])
    )
    used = np.flatnonzero(bins[0])
    weights, logits, labels = bins[0][used], bins[1][used] / bins[0][used], used // _BINS
    if np.allclose(np.abs(logits), _FURTHEST):
        return None
    slope = intercept = math.nan
    if data.has_both_classes:
        (intercept,) = _coefficients(np.ones((len(used), 1)), logits, labels, weights)
        # Where no score of one class lies among the other's, the best slope is infinite.
        positive, negative = logits[labels == 1], logits[labels == 0]
        if positive.min() < negative.max() and negative.min() < positive.max():
            features = np.column_stack([np.ones(len(used)), logits - logits.mean()])
            slope = _coefficients(features, 0 * logits, labels, weights)[1]
    found = reliability(bands, data.design_effect)
    return ScoreReliability(**vars(found), slope=slope, intercept=intercept)


def _binned(rows: Sample) -> Floats:
    from scipy.special import logit

    logits = np.clip(logit(rows.scores.astype(np.float64)), -_FURTHEST, _FURTHEST)
    places = ((logits + _FURTHEST) / _WIDTH).astype(np.int64)
    found = rows.positive_shares
    shares = (rows.row_weights * (1 - found), rows.row_weights * found)
    sums = [[np.bincount(places, own * each, _BINS) for own in shares] for each in (1, logits)]
    return np.reshape(sums, (2, -1))


def _coefficients(terms: Floats, offset: Floats, labels: Integers, weights: Floats) -> list[float]:
    """Return the coefficients of a logistic regression."""
    shares = weights / weights.sum()
    model = Binomial(DenseDesign(terms), shares * labels, shares, offset)
    ridge = 1e-16 * np.eye(terms.shape[1])  # This only keeps the information from being singular.
    fit = fit_logistic(model, offset, ridge, tolerance=1e-20, iterations=100)
    return [float(each) for each in fit.coefficients]
