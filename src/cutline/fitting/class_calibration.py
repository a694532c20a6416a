"""Checking whether the scores of several classes are probabilities, and making them so.

The fit is a multinomial logistic regression on the scores' logarithms, which is Dirichlet
calibration, with its penalty off the diagonal (Kull and others 2019).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.rows.times import Per
from cutline.fitting import calibration
from cutline.fitting.folds import FOLDS, deal, folds, uniform_hashes
from cutline.fitting.logistic import Multinomial, fit_logistic
from cutline.metrics.scored import ScoredData
from cutline.rules.calibrator import ClassCalibrator
from cutline.rules.least_cost import class_scores

#: About so many rows of each class are fitted. More would be slower, and barely steadier.
_ROWS_A_CLASS = 30_000
#: A first fit to about so many rows saves most iterations on all of them.
_ROWS_TO_START = 10_000
#: How firmly the fit is drawn to the model's own scores at some temperature. More spares a rare
#: class its noise, and mends less. `benchmarks/actions.py` measures the regret.
_PENALTY = 5.0
#: The same for the intercepts, which is just enough to keep those of a rare class finite.
_INTERCEPT_PENALTY = 0.1


def calibrate_classes(
    data: ScoredData, per: Per | None, classes: tuple[str, ...]
) -> tuple[ClassCalibrator | None, calibration.CalibrationFit]:
    """Check the scores. If they are no sound probabilities, fit all rows, and all but each fold."""
    scores = partial(class_scores, classes=classes)
    given = _reliability(data.source, scores)
    if given.calibrated:
        return None, calibration.CalibrationFit(calibration.Calibration(given, None))
    dealt = deal(data, per)
    sizes = dealt.total(lambda rows: sums_by(rows.class_codes, rows.counts, len(classes)))
    if absent := [quote(name) for name, size in zip(classes, sizes, strict=True) if not size]:
        raise InputError(
            f"These scores must be recalibrated, and no row is of the class {listing(absent, 'or')}"
            ", so the rule would never allow for it.\n"
            f"Give rows of every class, or add {option('calibrate', False)}."
        )
    kept = np.minimum(_ROWS_A_CLASS / np.maximum(sizes.round(), 1), 1)
    table = dealt.fold(
        partial(_sampled, classes=classes, kept=kept), lambda a, b: np.hstack([a, b])
    )
    lines, line_of = np.unique(np.delete(table, 2, axis=0), axis=1, return_inverse=True)
    # The penalty is set against rows of weight 1. Rounded, weights are the same in any batches.
    weights = np.bincount(line_of.ravel(), table[2]) * sum(data.observed) / data.rows
    table = np.insert(lines, 2, weights.round(9), axis=0)
    whole = _fit(table, near=_fit(table[:, :: table.shape[1] // _ROWS_TO_START + 1]))
    others = [_fit(table[:, table[0] != fold], near=whole) for fold in range(FOLDS)]
    held_out = dealt.map(lambda rows: calibration.out_of_fold(rows, others, scores(rows)))
    checked = calibration.Calibration(
        given, _reliability(held_out, lambda rows: np.asarray(rows.chances).T)
    )
    return whole, calibration.CalibrationFit(checked, data.recast(held_out))


def _reliability(source: Source, chances: Callable[[Sample], Floats]) -> calibration.Reliability:
    """Pool the classes' bands. The scores are sound only if those of every class are."""

    def step(rows: Sample) -> Floats:
        own, boost = chances(rows), rows.positive_weights
        found = (np.arange(len(own))[:, None] == rows.class_codes) * boost
        found[0] = 1 - found[1:].sum(axis=0)
        return np.array(
            [calibration.band_sums(rows, *each) for each in zip(own, found, strict=True)]
        )

    sums = source.total(step)
    sound = all(calibration.reliability(own).calibrated for own in sums)
    return replace(calibration.reliability(sums.sum(axis=0)), calibrated=sound)


def _sampled(rows: Sample, classes: tuple[str, ...], kept: Floats) -> Floats:
    """Return the fold, class, weight and scores of some rows, each in a row of the table."""
    chances = np.where(rows.observations == 1, kept[rows.class_codes], 1)  # Every tie is kept.
    chosen = np.flatnonzero(uniform_hashes(rows) < chances)
    rows = rows[chosen]
    weights = rows.row_weights / chances[chosen]
    table = np.vstack([folds(rows), rows.class_codes, weights, class_scores(rows, classes)])
    if rows.label_weights is None:
        return table
    # As in counting, a positive stands for hidden ones, which are taken from among the negatives.
    twins, boost = table[:, rows.labels], rows.label_weights[rows.labels]
    table[2, rows.labels] *= boost
    twins[1], twins[2] = 0, twins[2] * (1 - boost)
    return np.hstack([table, twins])


def _fit(table: Floats, near: ClassCalibrator | None = None) -> ClassCalibrator:
    """Fit a table from `_sampled`. A calibrator that is `near` the answer only saves iterations."""
    codes, weights, logs = table[1], table[2], ClassCalibrator.features(table[3:])
    size = len(logs)
    outcomes = weights * (codes == np.arange(size)[:, None])
    model = Multinomial(np.vstack([logs, np.ones(len(codes))]), outcomes)
    start = np.zeros(outcomes.shape)
    if near:
        start = model.log_odds(np.column_stack([near.weights, near.intercepts]))
    found = fit_logistic(model, start, _penalty(size)).coefficients.reshape(size, -1)
    return ClassCalibrator(tuple(map(tuple, found[:, :-1].tolist())), tuple(found[:, -1].tolist()))


def _penalty(classes: int) -> Floats:
    """Return the penalty on all that the coefficients do besides changing the temperature."""
    each = np.tile([*[_PENALTY] * classes, _INTERCEPT_PENALTY], classes)
    temperature = np.eye(classes, classes + 1).ravel()
    return np.asarray(np.diag(each) - _PENALTY * np.outer(temperature, temperature) / classes)
