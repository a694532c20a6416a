"""From arguments to a goal, and to the form of the rule that is to serve it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast, get_args

from cutline.api.labels import LabelInputs
from cutline.core import checks
from cutline.core.costs import TWO_CLASSES, CostMatrix, how_to_give_costs, missing_costs
from cutline.core.errors import InputError, option
from cutline.core.origin import Origin
from cutline.core.times import Per
from cutline.fitting.goal import Goal, Maximize
from cutline.fitting.limits import LIMITS
from cutline.metrics.scored import ScoredData
from cutline.rules.actions import capacities_of
from cutline.rules.bands import Bands
from cutline.rules.capacity import Capacity
from cutline.rules.least_cost import LeastCost
from cutline.rules.rankings import RANKINGS, AnyRanking, ByScore
from cutline.rules.rule import Rule
from cutline.rules.segments import BySegment
from cutline.rules.threshold import Threshold
from cutline.rules.weekdays import weekly
from cutline.sources.actions import negative_first, read_actions, score_roles
from cutline.sources.costs import GivenCosts

GivenCapacity = int | Sequence[int] | Mapping[Any, int]


def checked_limits(given: Mapping[str, Any]) -> dict[str, float]:
    """Return the limits among a function's arguments that were set."""
    return {
        name: limit.checked(given[name])
        for name, limit in LIMITS.items()
        if given.get(name) is not None
    }


def goal_of(given: Mapping[str, Any]) -> Goal:
    """Return the goal that a function's arguments set, or refuse them if they set none."""
    confidence, maximize = given["confidence"], given["maximize"]
    if confidence is not None:
        confidence = checks.share("confidence", confidence, ends=False)
    limits = checked_limits(given)
    if "min_value_recall" in limits and given["costs"] is None:
        raise missing_costs("The share of the money that is caught")
    if maximize is not None:
        checks.choice("maximize", maximize, get_args(Maximize))
        if not limits:
            against = "min_precision" if maximize == "recall" else "min_recall"
            raise InputError(
                f"With no limit, the most {maximize} is had by flagging nearly everything or "
                f"nearly nothing. Add a limit, such as {option(against, 0.5)}."
            )
    elif given["costs"] is None and given.get("threshold") is None:
        measure = "precision" if "min_recall" in limits else "recall"
        measure = "specificity" if "min_npv" in limits else measure
        raise InputError(
            "There is no goal to decide by. Say what a miss and a false alarm cost, or what to "
            f"make the most of under your limits:\n{how_to_give_costs()}\n"
            + option("maximize", measure)
        )
    return Goal(limits, maximize, confidence, bool(given["exact"]))


def ranking_named(rank_by: str, origin: Origin) -> AnyRanking:
    """Return the ranking that a user asked for."""
    checks.choice("rank_by", rank_by, tuple(RANKINGS))
    return RANKINGS[rank_by].for_rows(origin)


def queue_form(given: Mapping[str, Any], origin: Origin) -> Capacity:
    """Return the queue that a function's arguments describe."""
    checks.choice("per", given["per"] or "day", get_args(Per))
    return Capacity(
        ranking_named(given["rank_by"] or "score", origin),
        weekly(given["capacity"]),
        given["per"] or "day",
        given["timezone"],
        by_entity=given["entity"] is not None,
        skip_caught=bool(given["skip_caught"]),
    )


def threshold_form(given: Mapping[str, Any], origin: Origin) -> Rule:
    """Return the one threshold, or those by segment, that a function's arguments ask for."""
    ranking = ranking_named(given["rank_by"] or "score", origin)
    return Threshold(ranking) if given["per_segment"] is None else BySegment(ranking)


def with_classes(
    actions: Any, scores: Any, inputs: LabelInputs
) -> tuple[GivenCosts, dict[str, Any], LabelInputs]:
    """Return the costs of several actions, the roles of the scores, and the other arguments."""
    costs = read_actions(actions, inputs)
    classes = tuple(next(iter(costs.values())))
    if classes == TWO_CLASSES:
        if isinstance(scores, Mapping):
            raise InputError(
                'The costs are for "positive" and "negative", so give one score: that of being '
                "positive. For a score by class, name the costs' columns as the classes are."
            )
        return costs, {"score": scores}, inputs
    for name in ("positive", "lower_is_positive", "prevalence"):
        if inputs.get(name):
            raise InputError(f"{option(name)} is for one score and two classes. Leave it out.")
    roles, others = score_roles(scores, classes), inputs.copy()
    return negative_first(costs, others.pop("negative", None)), roles, others


def actions_form(given: Mapping[str, Any], origin: Origin) -> Rule:
    """Return the rule with several actions that a function's arguments ask for."""
    costs, capacities = cast(CostMatrix, origin.costs), capacities_of(given["capacity"])
    one_score = costs.classes == TWO_CLASSES
    rank_by = given["rank_by"] or ("score" if one_score else "expected-loss")
    checks.choice("rank_by", rank_by, tuple(RANKINGS) if one_score else ("expected-loss",))
    checks.choice("per", given["per"] or "day", get_args(Per))
    timed = bool(capacities) and given["time"] is not None
    if given["per"] and not timed:
        raise InputError(
            f"{option('per')} is the period of a capacity. "
            f"Give {option('capacity')} and {option('time')}."
        )
    if given["time"] is None:
        refuse(given, ["timezone"], "without", "time")
    actions = tuple(costs.actions)
    settings: dict[str, Any] = {
        "ranking": ByScore.for_rows(origin),
        "actions": actions,
        "default": actions[0],
        "capacities": capacities,
        "per": (given["per"] or "day") if timed else None,
        "timezone": given["timezone"],
    }
    if rank_by == "score":
        return Bands(**settings)
    return LeastCost(**settings, costs=costs, calibrate=bool(given["calibrate"]))


def noting_idle_options(data: ScoredData, given: Mapping[str, Any], form: Rule) -> ScoredData:
    """Return the rows with a note on any option that a rule with several actions has no use for."""
    if form.needs.costs and given["exact"]:
        note = f"{option('exact', True)} changes nothing here, as only bands are smoothed."
    elif not form.needs.costs and not given["calibrate"]:
        note = f"{option('calibrate', False)} changes nothing here, as bands are never calibrated."
    else:
        return data
    return data.noted(note)


def refuse(given: Mapping[str, Any], names: Iterable[str], how: str, other: str) -> None:
    """Refuse any of some arguments, as it cannot be used "with" or "without" another."""
    for name in names:
        if given[name] is not None and given[name] is not False:
            raise InputError(f"{option(name)} cannot be used {how} {option(other)}. Leave it out.")
