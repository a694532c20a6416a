"""Checking whether scores are probabilities, and making them so where they are not."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np

from cutline.core.numeric.arrays import Floats, ratio, running, sums_by
from cutline.core.numeric.threads import over_blocks
from cutline.core.output.result import INTERNAL, Result
from cutline.core.rows.sample import Sample
from cutline.core.rows.times import Per
from cutline.core.tallies import counting
from cutline.core.tallies.lookup import bins_of, slots_of
from cutline.core.tallies.tally import Slots, weight
from cutline.fitting.folds import FOLDS, deal, folds
from cutline.metrics.curve import spread
from cutline.metrics.scored import ScoredData
from cutline.rules.calibrator import Calibrator

_EDGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])
#: More cuts place the steps of the fit more exactly, and make each fold's tally larger.
_KNOTS = 2_000

#: Scores are recalibrated when their errors are this unlikely by chance, and misplace at least
#: this share of the positives. Recalibrating scores that are sound only adds noise.
_CLEAR, _MATERIAL = 0.01, 0.1


@dataclass(frozen=True)
class Reliability(Result):
    """Promised against observed rates in bands of probability, and the mean squared error."""

    brier: float
    predicted: tuple[float, ...]
    observed: tuple[float, ...]
    rows: tuple[float, ...]
    calibrated: bool
    #: The real rows in each band, whatever their weights.
    observations: tuple[float, ...] = field(metadata=INTERNAL, repr=False, compare=False)


@dataclass(frozen=True)
class Calibration(Result):
    """The scores' reliability as `given` (if they are probabilities), and as `recalibrated`."""

    given: Reliability | None
    recalibrated: Reliability | None
    #: False where the rule goes by the classes' base rates, and so holds no recalibration.
    scores_used: bool = True


@dataclass(frozen=True, eq=False)
class CalibrationFit:
    """What a rule found out about the scores, if it takes them as probabilities."""

    checked: Calibration | None = None
    #: Where it recalibrated them, the rows with their `chances` by a fit to the other folds.
    held_out: ScoredData | None = None


def calibrate(data: ScoredData, per: Per | None) -> tuple[Calibrator | None, CalibrationFit]:
    """Check the scores. If they are no sound probabilities, fit all rows, and all but each fold."""
    given = None
    if data.are_probabilities:
        given = reliability(data.source.by_blocks(score_sums), data.design_effect)
        if given.calibrated:
            return None, CalibrationFit(Calibration(given, None))
    dealt, to_user_units = deal(data, per), data.direction.to_user_units
    cuts = spread(data.tally.cuts, _KNOTS)
    every, size = dealt.by_blocks(partial(_count_folds, cuts=cuts)), 2 * len(cuts) + 1
    slots = [every[size * fold : size * (fold + 1)] for fold in range(FOLDS)]
    others = [_fit(slots[:fold] + slots[fold + 1 :], cuts, data) for fold in range(FOLDS)]
    held_out = dealt.map(lambda rows: out_of_fold(rows, others, to_user_units(rows.scores)))
    sums = held_out.by_blocks(
        lambda rows: band_sums(rows, np.asarray(rows.chances), rows.positive_shares)
    )
    checked = Calibration(given, reliability(sums))
    return _fit(slots, cuts, data), CalibrationFit(checked, data.recast(held_out))


def rough_calibrator(data: ScoredData) -> Calibrator:
    """Fit the scores' chances from the tally alone, for uses that no error in them can bias."""
    tally = data.tallied.count(spread(data.tally.cuts, _KNOTS))
    return _fit([tally.slots], tally.cuts, data)


def out_of_fold(
    rows: Sample, calibrators: Sequence[Callable[[Floats], Floats]], scores: Floats
) -> Sample:
    """Give each dealt row the chances from its fold's calibrator, which was fitted without it."""
    chances = np.empty(scores.shape)

    def work(block: slice) -> None:
        for fold, calibrator in enumerate(calibrators):
            own = block.start + np.flatnonzero(folds(rows)[block] == fold)
            chances[..., own] = calibrator(scores[..., own])

    over_blocks(work, len(rows))
    return replace(rows, chances=chances.T)


def reliability(sums: Floats, design_effect: float = 1.0) -> Reliability:
    """Test the scores in bands, by the chi-square test of Hosmer and Lemeshow (1980)."""
    from scipy.special import chdtrc

    rows, promised, found, variance, squared, errors, observations = sums
    used = rows > 0
    # One row's worth of extra variance keeps a single surprise in a near-certain band in check.
    chi_square = (found - promised)[used] ** 2 / (
        variance[used] + (squared[used] / rows[used]) ** 2
    )
    clear = chdtrc(used.sum(), chi_square.sum() / design_effect) < _CLEAR
    material = np.abs(found - promised).sum() > _MATERIAL * found.sum()
    return Reliability(
        float(errors.sum() / rows.sum()),
        tuple((promised[used] / rows[used]).tolist()),
        tuple((found[used] / rows[used]).tolist()),
        tuple(rows[used].tolist()),
        calibrated=not (clear and material),
        observations=tuple(observations[used].tolist()),
    )


def band_sums(sample: Sample, chance: Floats, found: Floats) -> Floats:
    """Sum rows in bands of their `chance` of an outcome, and of how often it is `found`."""
    summed = partial(sums_by, len(_EDGES) - bins_of(_EDGES[::-1], chance), size=len(_EDGES) + 1)
    boost, unit = sample.positive_weights, 1.0 if sample.weights is None else sample.weights
    errors = chance**2 + found * (1 - 2 * chance)
    terms = (chance, found, unit * chance * (boost - chance), errors)
    promised, seen, variance, squared_errors = (summed(sample.weighed(each)) for each in terms)
    rows = squared = observations = summed(sample.counts)
    if sample.weights is not None or sample.label_weights is not None:
        rows, squared = summed(sample.row_weights), summed(sample.row_weights * unit * boost)
    return np.array([rows, promised, seen, variance, squared, squared_errors, observations])


def score_sums(sample: Sample) -> Floats:
    """Sum rows in bands of their scores, taken as probabilities."""
    return band_sums(sample, sample.scores.astype(np.float64), sample.positive_shares)


def _count_folds(sample: Sample, cuts: Floats) -> Slots:
    """Sum the rows in the slots of some cuts, for one fold after another."""
    size = 2 * len(cuts) + 1
    places = size * folds(sample).astype(np.intp) + slots_of(cuts, sample.scores)
    return counting.grouped(sample.bare(), places, size * FOLDS)


def _fit(parts: list[Slots], cuts: Floats, data: ScoredData) -> Calibrator:
    """Fit centred isotonic regression (Oron and Flournoy 2017), under which few scores tie."""
    from scipy.optimize import isotonic_regression

    total, survey = reduce(operator.add, parts), data.tallied.survey
    # Batches hold fractions of a fold's tied rows, and their rounding must not part equal rates.
    unit = data.rows / sum(data.observed)
    slots = total.map(lambda sums: np.round(sums / unit, 9))
    sizes, reached = slots.weight, running(slots.weight)
    used = np.flatnonzero(sizes)
    if not len(used):
        return Calibrator((0.0,), (0.0,))
    rates = ratio(weight(slots.positive), sizes)[used]
    fit = isotonic_regression(rates, weights=sizes[used], increasing=False)
    edges = reached[np.append(used, len(sizes))[fit.blocks]]
    ranks = np.concatenate([[0], (reached[1:-2:2] + reached[2:-1:2]) / 2, reached[-1:]])
    values = [survey.highest, *cuts, survey.lowest]
    centres = np.interp((edges[:-1] + edges[1:]) / 2, ranks, values)
    centres = centres.clip(survey.lowest, survey.highest)  # The largest floats overflow.
    scores, first = np.unique(data.direction.to_user_units(centres), return_index=True)
    probabilities = np.clip(fit.x[fit.blocks[first]], 0, 1)
    return Calibrator(tuple(scores.tolist()), tuple(probabilities.tolist()))
