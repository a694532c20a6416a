"""Fitting each kind of ranking."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.rows.times import Per
from cutline.fitting import calibration
from cutline.fitting.calibration import CalibrationFit
from cutline.fitting.fitted import AgreedFit
from cutline.fitting.goal import Goal
from cutline.fitting.leaks import refuse_leak
from cutline.metrics.scored import ScoredData
from cutline.rules.kinds import AnyRule
from cutline.rules.rankings import AnyRanking, ByExpectedSaving, ByScore
from cutline.rules.rule import Rule


def fit_ranking(form: Rule, goal: Goal, data: ScoredData) -> tuple[AnyRanking, CalibrationFit]:
    """Return a rule's ranking for these rows, or refuse a guarantee that would not hold on it."""
    if goal.confidence is not None and data.origin.estimates_labels:
        raise InputError(
            f"{option('confidence')} rests on exact counts, and with late or blocked labels these "
            f"are estimates.\nLeave it out, or judge only old rows with {option('label_delay')}."
        )
    ranking = form.ranking.for_rows(data.origin)
    ranking, fitted = _FITTERS[type(ranking)](ranking, data, form.needs.per)
    if fitted.held_out and goal.confidence is not None:
        raise InputError(
            "These scores must be recalibrated to rank by expected loss, and a guarantee does "
            "not hold for a ranking fitted on the same rows.\n"
            f"Leave out {option('confidence')}, or calibrate the scores on other rows first."
        )
    return ranking, fitted


def fit_agreed(form: AnyRule, goal: Goal, data: ScoredData) -> AgreedFit:
    """Fit a rule's ranking, and keep all else as it was given."""
    ranking, fitted = fit_ranking(form, goal, data)
    rule = form.with_ranking(ranking)

    def finite(threshold: float | None) -> float | None:
        """A policy holds no infinity, so to flag everything is to flag from the lowest value."""
        if threshold is None or math.isfinite(threshold):
            return threshold
        flags_all = ranking.direction.from_user_units(threshold) < 0
        return (
            ranking.direction.to_user_units(ranked(data, ranking).sweep.lowest)
            if flags_all
            else None
        )

    return AgreedFit(rule.with_thresholds(finite), goal, data, fitted)


def ranked(data: ScoredData, ranking: AnyRanking) -> ScoredData:
    """Return the rows tallied on a ranking's values."""
    if ranking == ByScore.for_rows(data.origin):
        return data
    return data.over(data.source.map(ranking.ranked), ranking.direction)


def _fit_saving(
    ranking: ByExpectedSaving, data: ScoredData, per: Per | None
) -> tuple[AnyRanking, CalibrationFit]:
    refuse_leak(data)
    calibrator, fitted = calibration.calibrate(data, per)
    return replace(ranking, calibration=calibrator), fitted


_FITTERS: dict[type, Callable[[Any, ScoredData, Per | None], tuple[AnyRanking, CalibrationFit]]] = {
    ByScore: lambda ranking, data, per: (ranking, CalibrationFit()),
    ByExpectedSaving: _fit_saving,
}
