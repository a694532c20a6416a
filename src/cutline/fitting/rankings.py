"""Fitting each kind of ranking."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from cutline.core.arrays import Floats
from cutline.core.sample import Sample
from cutline.fitting import calibration
from cutline.fitting.calibration import Calibration, OutOfFold
from cutline.fitting.leaks import leaking_cost, refuse_leak
from cutline.metrics.scored import ScoredData
from cutline.rules.rankings import AnyRanking, ByExpectedSaving, ByScore


@dataclass(frozen=True)
class RankingFit:
    """A ranking for new rows. If it learnt from the labels, also one that is fair to these rows."""

    ranking: AnyRanking
    calibration: Calibration | None = None
    held_out: AnyRanking | None = None


def fit_ranking(form: AnyRanking, data: ScoredData) -> RankingFit:
    """Return a ranking of the same kind as `form`, for these rows and their costs."""
    return _FITTERS[type(form)](form.for_rows(data.origin), data)


def ranked(data: ScoredData, ranking: AnyRanking) -> ScoredData:
    """Return the rows tallied on a ranking's values."""
    if ranking == ByScore.for_rows(data.origin):
        return data
    return data.over(data.source.map(ranking.ranked), ranking.direction)


def can_rank_by_saving(data: ScoredData) -> bool:
    """Whether costs vary by row in a way that a ranking could use."""
    varies = None in data.prices.values()
    return varies and data.has_both_classes and not data.is_coarse and not leaking_cost(data)


@dataclass(frozen=True)
class _HeldOutSaving(ByExpectedSaving):
    out_of_fold: OutOfFold = field(kw_only=True)

    def probabilities(self, rows: Sample) -> Floats:
        return self.out_of_fold(rows)


def _fit_saving(ranking: ByExpectedSaving, data: ScoredData) -> RankingFit:
    refuse_leak(data)
    checked, calibrator, out_of_fold = calibration.calibrate(data)
    if out_of_fold is None:
        return RankingFit(ranking, checked)
    lower = ranking.lower_is_positive
    held_out = _HeldOutSaving(ranking.costs, None, lower, out_of_fold=out_of_fold)
    return RankingFit(replace(ranking, calibration=calibrator), checked, held_out)


_FITTERS: dict[type, Callable[[Any, ScoredData], RankingFit]] = {
    ByScore: lambda ranking, _: RankingFit(ranking),
    ByExpectedSaving: _fit_saving,
}
