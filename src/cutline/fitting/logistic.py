"""Penalised logistic regression, by iteratively reweighted least squares (Green 1987).

A caller builds a design, wraps it with its outcomes in `Binomial` or `Multinomial`, and gives that
to `fit_logistic`. The penalty is a normal prior on the coefficients.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from cutline.core.numeric.arrays import Floats

#: No row's log-odds move further in one iteration. A longer Newton step can overshoot for ever.
_LONGEST_MOVE = 2.0
#: `Multinomial` sums its information over so many rows at a time, which stay in cache.
_BLOCK = 512


class Design(Protocol):
    """A design matrix X, known by its products, so that a sparse one need not be written out."""

    def predict(self, coefficients: Floats) -> Floats:
        """Return X·b."""

    def totals(self, values: Floats) -> Floats:
        """Return X'·v, for a value in each row."""

    def information(self, weights: Floats) -> Floats:
        """Return X'·W·X, for a weight in each row."""


@dataclass(frozen=True)
class DenseDesign:
    """A design matrix by [row][term], or several by [model][row][term] that are fitted at once."""

    terms: Floats

    def predict(self, coefficients: Floats) -> Floats:
        return (self.terms @ coefficients[..., None])[..., 0]

    def totals(self, values: Floats) -> Floats:
        return (values[..., None, :] @ self.terms)[..., 0, :]

    def information(self, weights: Floats) -> Floats:
        return (self.terms.mT * weights[..., None, :]) @ self.terms


class _NormalEquations(NamedTuple):
    """One iteration's weighted least squares: X'·W·X, X'·W·z, and the diagonal of W."""

    information: Floats
    totals: Floats
    weights: Floats


@dataclass(frozen=True)
class Binomial:
    """Each row's successes out of its trials. Both may be weights, and need not be whole."""

    design: Design
    successes: Floats
    trials: Floats
    #: What is added to each row's log-odds, with no coefficient.
    offset: Floats | float = 0.0

    def log_odds(self, coefficients: Floats) -> Floats:
        """Return each row's log-odds under some coefficients."""
        return self.design.predict(coefficients) + self.offset

    def log_likelihoods(self, log_odds: Floats) -> Floats:
        """Return each row's log likelihood, without the binomial coefficient."""
        return np.asarray(self.successes * log_odds - self.trials * np.logaddexp(0, log_odds))

    def linearised(self, log_odds: Floats) -> _NormalEquations:
        """Return the least-squares problem that matches the likelihood around some log-odds."""
        from scipy.special import expit

        chances = expit(log_odds)
        weights = self.trials * chances * (1 - chances)
        working = weights * (log_odds - self.offset) + self.successes - self.trials * chances
        return _NormalEquations(
            self.design.information(weights), self.design.totals(working), weights
        )


@dataclass(frozen=True)
class Multinomial:
    """Rows of several classes. The coefficients are a flat table by [class][feature]."""

    #: By [feature][row].
    features: Floats
    #: By [class][row], the weight of the row that is of that class.
    outcomes: Floats

    def log_odds(self, coefficients: Floats) -> Floats:
        """Return each class's log-odds against the row's likeliest class, by [class][row]."""
        logits = coefficients.reshape(len(self.outcomes), -1) @ self.features
        return np.asarray(logits - logits.max(axis=0))

    def linearised(self, log_odds: Floats) -> _NormalEquations:
        """Return the least-squares problem that matches the likelihood around some log-odds."""
        odds = np.exp(log_odds)
        chances = odds / odds.sum(axis=0)
        expected = chances * self.outcomes.sum(axis=0)
        centred = log_odds - np.sum(chances * log_odds, axis=0)
        totals = (expected * (centred - 1) + self.outcomes) @ self.features.T
        information = self._information(chances, expected)
        return _NormalEquations(information, totals.ravel(), expected * (1 - chances))

    def _information(self, chances: Floats, expected: Floats) -> Floats:
        """Sum (diag(p) − p·p') ⊗ x·x' over the rows, from one triangle of each factor."""
        classes, features = len(chances), len(self.features)
        (a, b), (i, j) = np.triu_indices(classes, 1), np.triu_indices(features)
        pairs = np.zeros((len(a), len(i)))
        for start in range(0, chances.shape[1], _BLOCK):
            rows = slice(start, start + _BLOCK)
            weights = expected[a, rows] * chances[b, rows]
            pairs += weights @ (self.features[i, rows] * self.features[j, rows]).T
        blocks = np.zeros((classes, classes, features, features))
        blocks[a[:, None], b[:, None], i, j] = blocks[a[:, None], b[:, None], j, i] = -pairs
        blocks = blocks + blocks.swapaxes(0, 1)
        # A row's chances add up to 1, so each row of blocks adds up to 0.
        blocks[np.diag_indices(classes)] = -blocks.sum(axis=1)
        return blocks.swapaxes(1, 2).reshape(classes * features, -1)


class LogisticFit(NamedTuple):
    """The coefficients, the log-odds that they give, and their posterior covariance."""

    coefficients: Floats
    log_odds: Floats
    covariance: Floats


def fit_logistic(
    model: Binomial | Multinomial,
    start: Floats,
    penalty: Floats,
    prior_means: Floats | None = None,
    *,
    tolerance: float = 0.02,
    iterations: int = 40,
) -> LogisticFit:
    """Maximise the log likelihood less (b − m)'·P·(b − m) / 2, for a penalty P and prior means m.

    `start` is a first guess at each row's log-odds. The last iteration is the first that raises
    twice the log likelihood by under about `tolerance`, and it leaves about the square of that.
    """
    pull = 0.0 if prior_means is None else (penalty @ prior_means[..., None])[..., 0]
    log_odds = start
    for _ in range(iterations):
        information, totals, weights = model.linearised(log_odds)
        covariance = np.linalg.inv(information + penalty)
        coefficients = (covariance @ (totals + pull)[..., None])[..., 0]
        fitted = model.log_odds(coefficients)
        moves = fitted - log_odds
        gains = (weights * moves**2).reshape(*coefficients.shape[:-1], -1).sum(axis=-1)
        if gains.max() < tolerance:
            break
        log_odds = log_odds + np.clip(moves, -_LONGEST_MOVE, _LONGEST_MOVE)
    return LogisticFit(coefficients, fitted, covariance)
