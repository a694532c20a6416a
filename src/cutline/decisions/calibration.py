"""Checking whether scores are probabilities, and making them so where they are not."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from cutline.core import counting
from cutline.core.arrays import Floats, ratio, running
from cutline.core.ledger import Ledger
from cutline.core.result import Result
from cutline.core.sample import Groups, Sample
from cutline.core.source import Source
from cutline.core.tally import Tally, weight
from cutline.metrics.curve import spread

_EDGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])
_GIVEN = "as given"
_FOLDS = 5
_KNOTS = 2_000

#: The bits of a float64 that a float32 lacks.
_TAIL = 29

#: Scores are recalibrated when their errors are this unlikely by chance, and misplace at least
#: this share of the positives.
_CLEAR, _MATERIAL = 0.01, 0.1


@dataclass(frozen=True)
class Calibrator:
    """A rising map from score to probability: straight lines between knots, flat beyond them."""

    scores: Sequence[float]
    probabilities: Sequence[float]

    def __call__(self, scores: Floats) -> Floats:
        # A power of two changes no digit, and keeps the slope between subnormal knots finite.
        scale = 2.0**60
        return np.interp(scores, self.scores, np.divide(self.probabilities, scale)) * scale

    def rescored(self, sample: Sample) -> Sample:
        """Return the rows with probabilities for scores."""
        return _rescored(sample, self(sample.scores))


@dataclass(frozen=True)
class Reliability(Result):
    """Promised against observed rates in bands of probability, and the mean squared error."""

    brier: float
    predicted: tuple[float, ...]
    observed: tuple[float, ...]
    rows: tuple[float, ...]
    calibrated: bool


@dataclass(frozen=True)
class Calibration(Result):
    """The scores' reliability as `given` (if they are probabilities), and as `recalibrated`."""

    given: Reliability | None
    recalibrated: Reliability | None
    _calibrator: Calibrator | None = None


def probabilities(ledger: Ledger) -> tuple[Source, Calibration]:
    """Return the rows with probabilities for scores: their own, or fitted without their labels."""
    given = _reliability(ledger.source) if ledger.probabilities else None
    if given is not None and given.calibrated:
        return ledger.source, Calibration(given, None)
    survey, cuts = ledger.survey, spread(ledger.tally.cuts, _KNOTS)
    folded = ledger.source.map(_with_folds)
    tallies = folded.fold(
        partial(_count_folds, cuts=cuts), lambda a, b: list(map(operator.add, a, b))
    )
    fit = partial(_fit, lowest=survey.lowest, highest=survey.highest)
    others = [fit(tallies[:fold] + tallies[fold + 1 :]) for fold in range(_FOLDS)]
    source = folded.map(partial(_out_of_fold, calibrators=others))
    return source, Calibration(given, _reliability(source), fit(tallies))


def _reliability(source: Source) -> Reliability:
    from scipy.special import chdtrc

    rows, promised, found, variance, squared, errors = source.total(_band_sums)
    used = rows > 0
    # One row's worth of extra variance keeps a single surprise in a near-certain band in check.
    surprise = (found - promised)[used] ** 2 / (variance[used] + (squared[used] / rows[used]) ** 2)
    clear = chdtrc(used.sum(), surprise.sum()) < _CLEAR
    material = np.abs(found - promised).sum() > _MATERIAL * found.sum()
    return Reliability(
        float(errors.sum() / rows.sum()),
        tuple((promised[used] / rows[used]).tolist()),
        tuple((found[used] / rows[used]).tolist()),
        tuple(rows[used].tolist()),
        calibrated=not (clear and material),
    )


def _band_sums(sample: Sample) -> Floats:
    chance, weights = sample.scores.astype(np.float64), sample.row_weights
    bands = np.searchsorted(_EDGES, chance, side="right")
    errors = (chance - sample.labels) ** 2
    terms = (1, chance, sample.labels, weights * chance * (1 - chance), weights, errors)
    return np.array([np.bincount(bands, weights * term, len(_EDGES) + 1) for term in terms])


def _with_folds(sample: Sample) -> Sample:
    """Deal the rows into folds by their content, so that their order does not matter.

    Only the first seven digits choose the fold, since a spreadsheet or another processor changes
    the last ones. Those just put alike rows in order.
    """
    mixed, tails = sample.labels.astype(np.uint64), np.zeros(len(sample), dtype=np.uint64)
    for column in (sample.scores, *sample.row_costs.values(), sample.row_weights):
        bits = np.add(column, 0.0, dtype=np.float64).view(np.uint64) + (1 << _TAIL - 1)
        tails ^= bits % (1 << _TAIL)
        mixed = (mixed ^ bits >> _TAIL) * 0x9E3779B97F4A7C15
        mixed ^= mixed >> 29
    # Alike rows go round the folds in turn, or a score's every row would be held out at once.
    ties = [sample.groups[role].codes for role in sorted(sample.groups)]
    order = np.lexsort([*ties, mixed ^ tails]) if ties else np.argsort(mixed ^ tails)
    ordered, position = mixed[order] >> _TAIL, np.arange(len(sample))
    first = np.maximum.accumulate(np.where(ordered != np.roll(ordered, 1), position, 0))
    folds = np.empty(len(sample), dtype=np.int8)
    folds[order] = (ordered.astype(np.int64) + position - first) % _FOLDS
    return replace(sample, groups={**sample.groups, "fold": Groups(folds, range(_FOLDS))})


def _count_folds(sample: Sample, cuts: Floats) -> list[Tally]:
    folds = sample.groups["fold"].codes
    bare = Sample(sample.labels, sample.scores, sample.weights)
    return [counting.count(bare[np.flatnonzero(folds == fold)], cuts) for fold in range(_FOLDS)]


def _fit(tallies: list[Tally], lowest: float, highest: float) -> Calibrator:
    """Fit isotonic regression, and join the centres of its steps so that few scores tie."""
    from scipy.optimize import isotonic_regression

    tally = reduce(operator.add, tallies)
    sizes, reached = tally.slots.weight, running(tally.slots.weight)
    used = np.flatnonzero(sizes)
    if not len(used):
        return Calibrator([lowest], [0.0])
    rates = ratio(weight(tally.slots.positive), sizes)[used]
    fit = isotonic_regression(rates, weights=sizes[used], increasing=False)
    edges = reached[np.append(used, len(sizes))[fit.blocks]]
    ranks = np.concatenate([[0], (reached[1:-2:2] + reached[2:-1:2]) / 2, reached[-1:]])
    centres = np.interp((edges[:-1] + edges[1:]) / 2, ranks, [highest, *tally.cuts, lowest])
    scores, first = np.unique(centres, return_index=True)
    return Calibrator(scores.tolist(), np.clip(fit.x[fit.blocks[first]], 0, 1).tolist())


def _out_of_fold(sample: Sample, calibrators: list[Calibrator]) -> Sample:
    chance = np.full(len(sample), math.nan)
    for fold, rows in sample.groups["fold"].members().items():
        chance[rows] = calibrators[fold](sample.scores[rows])
    return _rescored(sample, chance)


def _rescored(sample: Sample, chance: Floats) -> Sample:
    return replace(sample, scores=chance, rivals={**sample.rivals, _GIVEN: sample.scores})


def given_scores(sample: Sample) -> Floats:
    """Return the scores as the user gave them, whether or not they have been recalibrated."""
    return sample.rivals.get(_GIVEN, sample.scores)
