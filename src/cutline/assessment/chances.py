"""The chance that a row is positive, by its score, by what its miss would cost, and by its group.

A policy holds these chances, so that each row has an expected outcome before any label is in.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.assessment.group_shifts import GroupShifts, fit_shifts, shifted
from cutline.assessment.labels.propensities import is_one_value, miss_cost
from cutline.core.numeric.arrays import Floats, Integers, sums_by
from cutline.core.rows.direction import Direction
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.tallies.tally import weight_squares
from cutline.fitting.calibration import rough_calibrator
from cutline.fitting.logistic import Binomial, DenseDesign, fit_logistic
from cutline.metrics.scored import ScoredData
from cutline.rules.calibrator import Calibrator
from cutline.rules.carrying import Ranks
from cutline.rules.rule import OVERRIDE
from cutline.rules.threshold import ROLE

#: No row is taken to be surer than this, or its outcome could never correct its chance.
_SUREST = (1e-6, 0.995)
#: Rows are pooled in cells of these log-odds, and of these sizes of a miss about their mean.
_LOG_ODDS, _SIZES = np.arange(-10, 4, 0.75), np.arange(-2, 3, 0.75)
CELLS = (len(_LOG_ODDS) + 1) * (len(_SIZES) + 1)
#: Before any rows are seen, the slope has this standard error.
_SLOPE_ERROR = 0.3
#: Shifts are estimates too, and widen the error so much. `benchmarks/review_groups.py` checks it.
_WITH_SHIFTS = 1.3
#: A rule parts its rows by these roles, so its passed rows are no fair sample of their scores.
RULE_GROUPS = frozenset({ROLE, OVERRIDE})


@dataclass(frozen=True)
class Chances:
    """The chance of a positive: `curve` at the row's score, with `slope` for the size of its miss.

    The slope is added to the log-odds for each unit by which the asinh of the cost of a miss is
    over its mean. `error` is the relative standard error of the number of positives that they give.
    `shifts` are for the columns by which the rule treats rows with one score differently.
    """

    curve: Calibrator
    error: float
    slope: float = 0.0
    shifts: Mapping[str, GroupShifts] = field(default_factory=dict)

    @classmethod
    def of(cls, data: ScoredData) -> "Chances":
        """Fit the curve, then the slope, and then the shifts."""
        centre = mean_size(data)
        own, roles = cls._of_all(data, centre), RULE_GROUPS & data.origin.columns.keys()
        expecting = partial(_expecting, own, data.direction, centre)
        if not (shifts := fit_shifts(data.source, roles, expecting, data.design_effect)):
            return own
        return replace(own, shifts=shifts, error=min(own.error * _WITH_SHIFTS, 1))

    @classmethod
    def _of_all(cls, data: ScoredData, centre: float | None) -> "Chances":
        """Fit the curve, and then the slope by a logistic regression with the curve as offset."""
        from scipy.special import expit, logit

        by_score = cls(rough_calibrator(data), _error(data))
        if centre is None or not data.has_both_classes:
            return by_score
        cells = data.source.by_blocks(partial(_sums, by_score, data.direction, centre))
        rows, positives, expected, sizes = cells[:, cells[0] > 0]
        terms, offset = np.column_stack([np.ones(len(rows)), sizes / rows]), logit(expected / rows)
        scale = sum(data.observed) / data.rows  # Weights add no evidence.
        model = Binomial(DenseDesign(terms), positives * scale, rows * scale, offset)
        shift, slope = fit_logistic(model, offset, np.diag([1, _SLOPE_ERROR**-2])).coefficients
        moved = expit(logit(np.array(by_score.curve.probabilities)) + shift)
        curve = replace(by_score.curve, probabilities=tuple(moved.tolist()))
        return replace(by_score, curve=curve, slope=float(slope))

    def carried(self, ranks: Ranks) -> "Chances":
        """Return the chances on a new score. A row gets those of its rank, within its segment."""
        new, old = replace(self, curve=ranks.curve(self.curve)), self.shifts.get(ROLE)
        if not ranks.segments:
            return new
        pairs = {}
        for name, own in ranks.segments.items():
            wanted = log_odds_of(self.curve(own.was.to_user_units(own.old)))
            wanted += old(Groups(np.zeros(len(wanted), np.intp), [name]), wanted) if old else 0
            pairs[name] = log_odds_of(new.curve(own.now.to_user_units(own.new))), wanted
        moved = GroupShifts.between(pairs)
        if old and old.edges == moved.edges:  # A segment with few rows keeps its shifts.
            moved = replace(moved, shifts={**old.shifts, **moved.shifts})
        return replace(new, shifts={**self.shifts, ROLE: moved})

    def log_odds(self, rows: Sample, direction: Direction, sizes: Floats) -> Floats:
        """Return each row's log-odds, given its size from `centred_sizes`."""
        by_score = log_odds_of(self.curve(direction.to_user_units(rows.scores)))
        return shifted(rows, by_score + self.slope * sizes, self.shifts)


def _expecting(
    chances: Chances, direction: Direction, centre: float | None, rows: Sample
) -> tuple[Floats, float]:
    return chances.log_odds(rows, direction, centred_sizes(rows, centre)), 1.0


def _error(data: ScoredData) -> float:
    if not data.positives:
        return 1.0
    variance = float(weight_squares(data.tally.total.positive)[0]) * data.design_effect
    return min(math.hypot(math.sqrt(variance) / data.positives, max(data.label_errors)), 1)


def log_odds_of(chances: Floats) -> Floats:
    """Return the log-odds of some chances, none of which counts as certain."""
    from scipy.special import logit

    return np.asarray(logit(np.clip(chances, *_SUREST)))


class _Moments(NamedTuple):
    rows: float
    total: float
    squares: float


def mean_size(data: ScoredData) -> float | None:
    """Return the mean size of a miss, unless it is the same for all rows that are not positive."""
    if not (data.origin.costs and data.origin.costs.roles):
        return None
    moments = _Moments(*data.source.by_blocks(_size_moments))
    return None if not moments.rows or is_one_value(*moments) else moments.total / moments.rows


def _size_moments(rows: Sample) -> Floats:
    weights = rows.row_weights * ~(rows.labels | rows.unobserved)
    sizes = np.arcsinh(miss_cost(rows))
    return np.array([np.sum(weights * sizes**power) for power in range(3)])


def centred_sizes(rows: Sample, centre: float | None) -> Floats:
    """Return the asinh of each row's cost of a miss, less its `mean_size`. That tames a tail."""
    if centre is None:
        return np.zeros(len(rows))
    return np.asarray(np.arcsinh(miss_cost(rows)) - centre + np.zeros(len(rows)))


def cells_of(log_odds: Floats, sizes: Floats) -> Integers:
    """Return the cell of each row, within which a regression takes the rows to be alike."""
    return np.searchsorted(_LOG_ODDS, log_odds) * (len(_SIZES) + 1) + np.searchsorted(_SIZES, sizes)


def _sums(by_score: Chances, direction: Direction, centre: float, rows: Sample) -> Floats:
    from scipy.special import expit

    sizes = centred_sizes(rows, centre)
    log_odds = by_score.log_odds(rows, direction, sizes)
    terms, cells = (1, rows.positive_shares, expit(log_odds), sizes), cells_of(log_odds, sizes)
    return np.array([sums_by(cells, rows.row_weights * term, CELLS) for term in terms])
