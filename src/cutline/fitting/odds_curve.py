"""The chance of a success along some bins, as an average over many curves.

Each curve is a logistic regression with a normal prior: a parabola, penalised splines from stiff to
supple (Eilers and Marx 1996), and a line with a bend, a step or a bump in one of many places. Each
counts by how well it predicts the bins: Bayesian model averaging (Hoeting and others 1999), with
Laplace's approximation. So a smooth rise is smoothed much, and a sharp edge stays sharp.

The priors trade regret on smooth populations against that on sharp ones. They were set on some
seeds of `benchmarks/populations.py`, and `benchmarks/promises.py` measures them on others.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Floats, running
from cutline.fitting.logistic import Binomial, DenseDesign, fit_logistic

#: How far each spline's slope may wander over one unit of the axis.
_WANDER = (0.3, 0.8, 2.0, 5.0, 14.0)
#: The relative prior weight of each family of curves.
_PARABOLA, _SPLINES, _BENDS, _STEPS, _BUMPS = 0.33, 0.84, 0.3, 0.15, 0.3
#: So many places are tried for a bend, and for a step. More take longer.
_BEND_PLACES, _STEP_PLACES = 8, 24
_BUMP_PLACES, _BUMP_WIDTHS = np.linspace(-0.8, 1.6, 17), (0.18, 0.36)
#: With so many of the rarer class, the curves end at the same place wherever they start.
_MANY = 2_000


@dataclass(frozen=True)
class _Family:
    """Some curves, with their coefficients' prior means and deviations."""

    #: By [curve][term][bin], or by [term][bin] if the curves share them.
    terms: Floats
    means: Floats
    deviations: Floats
    weights: Floats

    @property
    def by_curve(self) -> Floats:
        """The terms of each curve."""
        return np.broadcast_to(self.terms, (len(self.weights), *self.terms.shape[-2:]))


class _Curves(NamedTuple):
    """Each curve of a family as it is fitted: its log-odds, and its coefficients' covariance."""

    family: _Family
    log_odds: Floats
    covariances: Floats
    log_evidence: Floats


@dataclass(frozen=True)
class OddsCurve:
    """The fitted curves, and what they say together."""

    fits: Sequence[_Curves]

    @cached_property
    def chance(self) -> Floats:
        """Each bin's chance."""
        from scipy.special import expit

        return np.asarray(np.clip(self._weights @ expit(self._log_odds), 1e-15, 1 - 1e-15))

    def refitted(self, successes: Floats, failures: Floats) -> Floats:
        """Return the chances that other counts in the same bins would give, to first order.

        A posterior mean moves with the data by the posterior covariance.
        """
        from scipy.special import expit, logit

        residuals = successes - (successes + failures) * self.chance
        return np.asarray(expit(logit(self.chance) + residuals @ self._covariance))

    @cached_property
    def _log_odds(self) -> Floats:
        return np.concatenate([fit.log_odds for fit in self.fits])

    @cached_property
    def _weights(self) -> Floats:
        from scipy.special import softmax

        return np.asarray(softmax(np.concatenate([fit.log_evidence for fit in self.fits])))

    @cached_property
    def _covariance(self) -> Floats:
        """The posterior covariance of the bins' log-odds: between the curves, and within each."""
        apart = self._log_odds - self._weights @ self._log_odds
        covariance = apart.T * self._weights @ apart
        curves = (
            (terms, own)
            for fit in self.fits
            for terms, own in zip(fit.family.by_curve, fit.covariances, strict=True)
        )
        for weight, (terms, own) in zip(self._weights, curves, strict=True):
            if weight > 1e-3:
                covariance += weight * terms.T @ own @ terms
        return np.asarray(covariance)


def odds_curve(successes: Floats, failures: Floats) -> OddsCurve:
    """Fit bins that are in order of falling score, and hold both successes and failures."""
    from scipy.special import ndtri

    # On the normal scores of the ranks among the failures, two normal classes give a parabola.
    reached = running(failures)
    axis = -ndtri(((reached[:-1] + reached[1:]) / 2 + 0.5) / (reached[-1] + 1))
    rarer = min(successes.sum(), failures.sum())
    families = [_smooth(axis, rarer), _broken(axis, successes, failures), _bumped(axis)]
    trials = successes + failures
    start = _start(axis, successes, trials, rarer)
    return OddsCurve([_fit(family, successes, trials, start) for family in families])


def _smooth(axis: Floats, rarer: float) -> _Family:
    """Return the parabola and the splines. More rows get more knots."""
    reach = max(float(np.abs(axis).max()), 1)
    knots, spacing = np.linspace(
        -reach, reach, int(np.clip(4 * rarer ** (1 / 3), 8, 48)), retstep=True
    )
    bends = np.abs(axis - knots[:, None]) / 2 * math.sqrt(spacing)
    terms = np.vstack([np.ones(len(axis)), axis, axis**2, bends])
    parabola = [10, 1, 0.32, *[0.05] * len(knots)]
    deviations = np.array([parabola, *([10, 1, 0.01, *[each] * len(knots)] for each in _WANDER)])
    means = np.zeros_like(deviations)
    means[:, 1] = 1.5
    weights = np.array([_PARABOLA, *[_SPLINES / len(_WANDER)] * len(_WANDER)])
    return _Family(terms, means, deviations, weights)


def _broken(axis: Floats, successes: Floats, failures: Floats) -> _Family:
    """Return lines that are flat up to a bend, and lines with a step where one is likeliest."""
    from scipy.special import xlogy

    def fit_of_one_rate(own: Floats, others: Floats) -> Floats:
        return np.asarray(
            xlogy(own, own) + xlogy(others, others) - xlogy(own + others, own + others)
        )

    higher = np.cumsum([successes, failures], axis=1)[:, :-1]
    lower = np.cumsum([successes[::-1], failures[::-1]], axis=1)[:, -2::-1]
    edges = np.argsort(-fit_of_one_rate(*higher) - fit_of_one_rate(*lower))[:_STEP_PLACES]
    steps = np.arange(len(axis)) <= edges[:, None]
    bends = np.logaddexp(0, 4 * (axis - np.linspace(0, 2.5, _BEND_PLACES)[:, None])) / 4
    own = np.concatenate([steps, bends])
    counts = [len(steps), len(bends)]
    # A step is as likely anywhere along three units of the axis.
    widths = np.clip(axis[edges] - axis[edges + 1], 0.01, 0.3) / 3
    return _Family(
        np.stack([np.ones_like(own), np.broadcast_to(axis, own.shape), own], axis=1),
        np.repeat([[0, 0.5, 2.5], [0, 0, 3]], counts, axis=0),
        np.repeat([[10, 1, 1.4], [10, 0.3, 1.5]], counts, axis=0),
        np.append(_STEPS * widths, np.full(len(bends), _BENDS / len(bends))),
    )


def _bumped(axis: Floats) -> _Family:
    """Return bent lines with a bump, whose odds rise, dip and rise again."""
    places, widths = (each.reshape(-1, 1) for each in np.meshgrid(_BUMP_PLACES, _BUMP_WIDTHS))
    bumps = np.exp(-(((axis - places) / widths) ** 2) / 2)
    shared = (np.ones(len(axis)), axis, np.logaddexp(0, 4 * (axis - places - 2 * widths)) / 4)
    return _Family(
        np.stack(np.broadcast_arrays(*shared, bumps), axis=1),
        np.tile([0, 0.5, 1.5, 3], (len(bumps), 1)),
        np.tile([10, 1, 1.5, 1], (len(bumps), 1)),
        np.full(len(bumps), _BUMPS / len(bumps)),
    )


def _start(axis: Floats, successes: Floats, trials: Floats, rarer: float) -> Floats:
    """Return the bins' own log-odds, each drawn a little towards the overall rate.

    With many rows, a parabola through those spares every curve two iterations.
    """
    rate = np.clip(successes.sum() / trials.sum(), 1e-12, 1 - 1e-12)
    own: Floats = np.log((successes + 2 * rate) / (trials - successes + 2 * (1 - rate)))
    if rarer < _MANY:
        return own
    model = Binomial(DenseDesign(np.vander(axis, 3)), successes, trials)
    return fit_logistic(model, own, np.diag([10, 1, 0.01]), tolerance=1).log_odds


def _fit(family: _Family, successes: Floats, trials: Floats, start: Floats) -> _Curves:
    model = Binomial(DenseDesign(family.terms.mT), successes, trials)
    prior = family.deviations**-2.0
    fit = fit_logistic(model, start, prior[:, None] * np.eye(prior.shape[1]), family.means)
    likelihood = model.log_likelihoods(fit.log_odds).sum(axis=1)
    penalty = np.sum(prior * (fit.coefficients - family.means) ** 2 - np.log(prior), axis=1)
    evidence = likelihood - (penalty - np.linalg.slogdet(fit.covariance)[1]) / 2
    return _Curves(family, fit.log_odds, fit.covariance, evidence + np.log(family.weights))
