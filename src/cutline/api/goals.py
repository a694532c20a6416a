"""From arguments to a goal, and to the form of the rule that is to serve it."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from cutline.core import checks
from cutline.core.costs import how_to_give_costs
from cutline.core.errors import InputError, option
from cutline.core.origin import Origin
from cutline.core.times import Per
from cutline.fitting.goal import Goal, Maximize
from cutline.fitting.limits import LIMITS
from cutline.rules.capacity import Capacity
from cutline.rules.rankings import RANKINGS, AnyRanking
from cutline.rules.weekdays import weekly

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
    if maximize is not None:
        checks.choice("maximize", maximize, get_args(Maximize))
        if not limits:
            against = "min_precision" if maximize == "recall" else "min_recall"
            raise InputError(
                f"With no limit, the most {maximize} is had by flagging nearly everything or "
                f"nearly nothing. Add a limit, such as {option(against, 0.5)}."
            )
    elif given["costs"] is None:
        measure = "precision" if "min_recall" in limits else "recall"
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
    checks.choice("per", given["per"], get_args(Per))
    return Capacity(
        ranking_named(given["rank_by"], origin),
        weekly(given["capacity"]),
        given["per"],
        given["timezone"],
        by_entity=given["entity"] is not None,
        skip_caught=bool(given["skip_caught"]),
    )
