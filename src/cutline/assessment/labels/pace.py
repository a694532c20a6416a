"""Finding whether a label's delay follows the cost of a miss, and how.

This is an accelerated failure time model: a row's delay is its pace times a base delay. The log
pace is a penalised spline of the log cost (Eilers and Marx 1996), with straight pieces.
"""

import math

import numpy as np

from cutline.assessment.labels.truncated_regression import SHORTEST, Fit, TruncatedDelays
from cutline.core.numeric.arrays import Floats
from cutline.metrics.completeness import Pace

# `benchmarks/slow_amounts.py` measures the bias and the coverage that these constants give.

#: Delays follow the cost if they do by this many standard errors. Fewer would find a weaker
#: dependence, and more often add noise where there is none.
_CLEAR = 3.0
#: With fewer reports the test is not to be trusted. More than the most only take longer.
_FEWEST_REPORTS, _MOST_REPORTS = 50, 10_000
#: More knots follow a step more closely, and lengthen the policy file.
_KNOTS = 10
#: The pace is followed to costs this many times beyond the usual ones. More would let one
#: mistyped amount coarsen the classes of all the others.
_FARTHEST = 20
#: The log pace may stray from a line by about one of these, for each unit of the log cost.
#: More follows a step more closely, and leaves the pace of the dearest rows in more doubt.
_BENDS = (0.01, 0.1, 0.2, 0.4)
#: The prior deviation of the log pace itself, which only keeps it finite.
_WIDEST = 3.0
_DIGITS = 5


def dependence(days: Floats, ages: Floats, costs: Floats, pace: Pace | None = None) -> float:
    """Return by how many standard errors the delays follow the cost, beyond a known pace.

    The test is made on the log cost, and on the cost itself for a change among the dearest.
    """
    days, ages, costs = _usable(days, ages, costs)
    if not (usual := _usual_costs(costs)):
        return 0.0
    fit = TruncatedDelays.of(days, ages, pace.at(costs) if pace else 1.0).fit_noise()
    costs = costs.clip(*usual)
    return max(abs(fit.score_test(column)) for column in (np.log(costs), costs / costs.max()))


def fit_pace(days: Floats, ages: Floats, costs: Floats) -> Pace | None:
    """Return the pace of some reports, unless they do not clearly show one.

    How far it may bend is chosen by the marginal likelihood, in Laplace's approximation.
    """
    days, ages, costs = _usable(days, ages, costs)
    if not (usual := _usual_costs(costs)) or dependence(days, ages, costs) < _CLEAR:
        return None
    knots, delays = _knots(costs, *usual), TruncatedDelays.of(days, ages)
    logs, units = np.log(knots), np.eye(len(knots))
    hats = np.column_stack([np.interp(np.log(costs.clip(knots[0])), logs, u) for u in units])
    bends = _bends(logs)
    design, fit = hats - hats.mean(axis=0), delays.fit_noise()
    tried: list[tuple[float, Fit]] = []
    for deviation in _BENDS:
        penalty = bends.T @ bends / deviation**2 + units / _WIDEST**2
        fit = delays.fit(design, penalty, fit.parameters)
        volume = np.linalg.slogdet(penalty)[1] - np.linalg.slogdet(fit.information)[1]
        tried.append((fit.value + volume / 2, fit))
    fit = max(tried, key=lambda each: each[0])[1]
    # The pace is 1 where the reports say most, so its error is apart from that of the base curve.
    centred = units - np.average(hats, axis=0, weights=fit.scores**2)
    errors = (centred @ np.linalg.cholesky(fit.covariance)).T
    return Pace(
        costs=tuple(knots.tolist()),
        logs=tuple((centred @ fit.coefficients).round(_DIGITS).tolist()),
        errors=tuple(map(tuple, errors.round(_DIGITS).tolist())),
        oldest_days=float(math.floor(ages.max())),
    )


def _bends(logs: Floats) -> Floats:
    """Return what turns a curve's values at `logs` into its steps away from a straight line.

    Each is over the root of its width, as the steps of a random walk are.
    """
    widths, steps = np.diff(logs)[:, None], np.diff(np.eye(len(logs)), axis=0)
    return np.asarray((steps - widths * steps.sum(axis=0) / widths.sum()) / np.sqrt(widths))


def _usable(days: Floats, ages: Floats, costs: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the reports that can show a pace, or an even sample of them if they are many."""
    kept = np.flatnonzero((days >= SHORTEST) & (days < ages))
    kept = kept[:: max(math.ceil(len(kept) / _MOST_REPORTS), 1)]
    return days[kept], ages[kept], costs[kept]


def _usual_costs(costs: Floats) -> tuple[float, float] | None:
    """Return the range of nearly all the costs over 0, unless they are too few or all alike."""
    costs = costs[costs > 0]
    if len(costs) < _FEWEST_REPORTS:
        return None
    low, high = np.quantile(costs, [0.01, 0.99]).tolist()
    return (low, high) if high > 1.01 * low else None


def _knots(costs: Floats, low: float, high: float) -> Floats:
    """Return even knots over the usual costs, and one at each extreme that lies beyond them."""
    ends = np.clip([costs.min(), costs.max()], low / _FARTHEST, high * _FARTHEST)
    beyond = ends[[ends[0] < low / 1.01, ends[1] > high * 1.01]]
    return np.sort(np.append(np.geomspace(low, high, _KNOTS), beyond))
