"""Fitting a threshold."""

from dataclasses import dataclass

from cutline.core.errors import InputError, option
from cutline.core.tally import HIDDEN
from cutline.fitting.choice import Choice
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.rankings import RankingFit, fit_ranking, ranked
from cutline.metrics.scored import ScoredData
from cutline.rules.threshold import Threshold


@dataclass(frozen=True, eq=False)
class ThresholdFit(Fit):
    """A threshold, with the search along the rule's own ranking that found it."""

    rule: Threshold
    choice: Choice


def fit_threshold(form: Threshold, goal: Goal, data: ScoredData) -> ThresholdFit:
    """Fit the ranking, and choose the cut on it that serves the goal."""
    if not (goal.maximize or data.prices):
        raise InputError("There are no costs, and no measure to make the most of.")
    fitted = checked_ranking(form, goal, data)
    choice = Choice(ranked(data, fitted.ranking), goal, fitted.ranking.break_even)
    return ThresholdFit(Threshold.at(fitted.ranking, choice.point.cut), goal, data, fitted, choice)


def checked_ranking(form: Threshold, goal: Goal, data: ScoredData) -> RankingFit:
    """Fit the ranking, or refuse a guarantee that would not hold on it."""
    if goal.confidence is not None and HIDDEN in data.tally.ties.positive:
        raise InputError(
            f"{option('confidence')} rests on exact counts, and with late or blocked labels these "
            f"are estimates.\nLeave it out, or judge only old rows with {option('label_delay')}."
        )
    fitted = fit_ranking(form.ranking, data)
    if fitted.held_out and goal.confidence is not None:
        raise InputError(
            "These scores must be recalibrated to rank by expected loss, and a guarantee does "
            "not hold for a ranking fitted on the same rows.\n"
            f"Leave out {option('confidence')}, or calibrate the scores on other rows first."
        )
    return fitted
