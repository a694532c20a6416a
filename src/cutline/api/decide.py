"""`cutline.decide`."""

from typing import Any, Unpack, cast, get_args

from cutline.api.loading import checked_limits, ranking_named, tally
from cutline.assessment.assess import expect
from cutline.core import checks
from cutline.core.costs import Costs, how_to_give_costs
from cutline.core.errors import InputError, option
from cutline.fitting.fit import fit
from cutline.fitting.goal import Goal, Maximize
from cutline.results.decision import Decision
from cutline.results.kinds import answer_of
from cutline.rules.rankings import RankBy
from cutline.rules.threshold import Threshold
from cutline.sources.costs import by_action
from cutline.sources.inputs import Inputs, check_keywords, load


def decide(
    labels: Any,
    scores: Any,
    *,
    costs: Costs | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_alerts: float | None = None,
    maximize: Maximize | None = None,
    confidence: float | None = None,
    exact: bool = False,
    rank_by: RankBy = "score",
    by: Any = None,
    coarse: bool = False,
    seed: int = 0,
    **inputs: Unpack[Inputs],
) -> Decision:
    """Choose a threshold for new data, and say what to expect of it.

    Args:
        labels, scores, costs, by, coarse, seed, **inputs: As for `evaluate`.
        min_precision, min_recall, max_fpr, max_alerts: Limits that hold on these rows.
        maximize: "recall" or "precision", in place of minimising cost.
        confidence: The probability with which the limits on rates hold on the population.
        exact: Take these rows' own optimum instead of the steadier, smoothed one.
        rank_by: "expected-loss" cuts on what checking each row is expected to save.

    Raises:
        InfeasibleError: The limits conflict, or there are too few rows to guarantee them.

    >>> d = decide([1, 0, 1, 0], [0.9, 0.7, 0.6, 0.3], maximize="precision", min_recall=1)
    >>> d.threshold, d.binding
    (0.6, ('min_recall',))
    """
    check_keywords(inputs)
    limits = checked_limits(
        {
            "min_precision": min_precision,
            "min_recall": min_recall,
            "max_fpr": max_fpr,
            "max_alerts": max_alerts,
        }
    )
    if confidence is not None:
        confidence = checks.share("confidence", confidence, ends=False)
    goal = Goal(limits, maximize, confidence, bool(exact))
    _check(goal, costs)
    seed = checks.whole("seed", seed)
    loaded = load({"label": labels, "score": scores, "segment": by}, by_action(costs), inputs)
    form = Threshold(ranking_named(rank_by, loaded.origin))
    return cast(Decision, answer_of(expect(fit(form, goal, tally(loaded, coarse=coarse)), seed)))


def _check(goal: Goal, costs: Costs | None) -> None:
    if goal.maximize is not None:
        checks.choice("maximize", goal.maximize, get_args(Maximize))
        if not goal.limits:
            against = "min_precision" if goal.maximize == "recall" else "min_recall"
            raise InputError(
                f"With no limit, the most {goal.maximize} is had by flagging nearly everything or "
                f"nearly nothing. Add a limit, such as {option(against, 0.5)}."
            )
    elif costs is None:
        measure = "precision" if "min_recall" in goal.limits else "recall"
        raise InputError(
            "There is no goal to decide by. Say what a miss and a false alarm cost, or what to "
            f"make the most of under your limits:\n{how_to_give_costs()}\n"
            + option("maximize", measure)
        )
