"""Regressing the logarithm of a delay, which is seen only if it is shorter than its row's age.

The likelihood is conditional on each report having come by now (Kalbfleisch and Lawless 1991). So
it assumes nothing of how often rows are positive, at any date or amount. The noise is a mixture of
logistic curves, which can be skewed or come in waves.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Floats

#: Shorter delays than this many days are left out. They are checks, whatever the amount, and
#: bare dates do not measure them.
SHORTEST = 1.0
#: The noise's curves start at these quantiles of the delays.
_STARTS = (0.15, 0.5, 0.85)
#: The prior deviations of a curve's centre, log scale and log weight. They only keep it finite.
_PRIOR = np.repeat([2.0, 1.0, 1.5], len(_STARTS))
_NOISE = len(_PRIOR)
_MOST_STEPS, _LEAST_GAIN, _TINY = 100, 2e-3, 1e-12


class Fit(NamedTuple):
    """A fitted regression. Its parameters are those of the noise, and then the coefficients."""

    parameters: Floats
    #: The penalised log likelihood, and its information matrix.
    value: float
    information: Floats
    #: Each report's gradient in the noise's parameters, and in its own fitted log delay.
    noise_scores: Floats
    scores: Floats

    @property
    def coefficients(self) -> Floats:
        """The coefficient of each column of the design."""
        return self.parameters[_NOISE:]

    @property
    def covariance(self) -> Floats:
        """The covariance of the coefficients."""
        return np.asarray(np.linalg.inv(self.information)[_NOISE:, _NOISE:], dtype=np.float64)

    def score_test(self, column: Floats) -> float:
        """Return by how many standard errors the delays follow one more column (Rao 1948)."""
        own, noise = self.scores * (column - column.mean()), self.noise_scores
        own = own - noise @ np.linalg.solve(self.information[:_NOISE, :_NOISE], noise.T @ own)
        return float(own.sum() / np.sqrt(own @ own + _TINY))


@dataclass(frozen=True)
class TruncatedDelays:
    """Delays in whole days, each with the range in which it could have been seen."""

    #: In logarithms, a row each: the start and the end of each report's day, and of that range.
    bounds: Floats

    @classmethod
    def of(cls, days: Floats, ages: Floats, paces: Floats | float = 1.0) -> "TruncatedDelays":
        """Take delays from `SHORTEST` to under their rows' ages, over any known paces."""
        day = np.floor(days)
        bounds = np.array([day, np.minimum(day + 1, ages), np.full(len(day), SHORTEST), ages])
        return cls(np.log(bounds / paces))

    def fit_noise(self) -> Fit:
        """Fit the delays with no column at all."""
        return self.fit(np.empty((self.bounds.shape[1], 0)), np.empty((0, 0)), self._first_guess())

    def fit(self, design: Floats, penalty: Floats, start: Floats) -> Fit:
        """Maximise the likelihood, less a quadratic penalty on the coefficients.

        The steps are those of Berndt, Hall, Hall and Hausman (1974), halved until they gain.
        """
        size = _NOISE + design.shape[1]
        precision, centre = np.zeros((size, size)), np.zeros(size)
        precision[:_NOISE, :_NOISE], precision[_NOISE:, _NOISE:] = np.diag(_PRIOR**-2), penalty
        centre[:_NOISE] = self._first_guess()

        def at(parameters: Floats) -> tuple[Fit, Floats]:
            value, noise, own = self._likelihood(parameters[:_NOISE], design @ parameters[_NOISE:])
            scores = np.column_stack([noise, own[:, None] * design])
            pull = precision @ (parameters - centre)
            value -= float(pull @ (parameters - centre)) / 2
            information = scores.T @ scores + precision
            step = np.linalg.solve(information, scores.sum(axis=0) - pull)
            return Fit(parameters, value, information, noise, own), step / max(abs(step).max(), 1)

        best, step = at(np.pad(start, (0, size - len(start))))
        for _ in range(_MOST_STEPS):
            if step @ best.information @ step < _LEAST_GAIN:
                break
            tried, next_step = at(best.parameters + step)
            best, step = (tried, next_step) if tried.value > best.value else (best, step / 2)
        return best

    def _first_guess(self) -> Floats:
        centres = np.quantile(self.bounds[:2].mean(axis=0), _STARTS)
        return np.concatenate([centres, np.full(len(centres), -1.2), np.zeros(len(centres))])

    def _likelihood(self, noise: Floats, fitted: Floats) -> tuple[float, Floats, Floats]:
        """Return the log likelihood, with each report's gradients as `Fit` holds them."""
        centres, scales, weights = noise.reshape(3, -1, 1, 1)
        scales, weights = np.exp(scales), np.exp(weights) / np.exp(weights).sum()
        z = (self.bounds - fitted - centres) / scales
        each = (1 + np.tanh(z / 2)) / 2
        shares, density = (weights * each).sum(axis=0), weights * each * (1 - each)
        slopes = np.concatenate([-density / scales, -density * z, weights * (each - shares)])
        own, seen = shares[1] - shares[0] + _TINY**1.5, shares[3] - shares[2] + _TINY
        scores = (slopes[:, 1] - slopes[:, 0]) / own - (slopes[:, 3] - slopes[:, 2]) / seen
        return float(np.log(own / seen).sum()), scores.T, scores[: len(centres)].sum(axis=0)
