"""The kind of rule that a request asks for, before it is fitted."""

from typing import Any, cast

from cutline.api.request import Request
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Finding
from cutline.core.messages.wording import option
from cutline.core.money.costs import TWO_CLASSES, CostMatrix
from cutline.core.rows.origin import Origin
from cutline.rules.bands import Bands
from cutline.rules.capacity import Capacity, places_by_action
from cutline.rules.kinds import AnyRule
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import FLAG, QueueRule
from cutline.rules.rankings import RANKINGS, ByScore
from cutline.rules.threshold import BySegment, Threshold
from cutline.rules.weekdays import weekly


def form_of(request: Request, origin: Origin) -> AnyRule:
    """Return the kind of rule that is wanted, with all that was said of it."""
    if request.actions:
        return _with_actions(request, origin)
    ranking = RANKINGS[request.rank_by or "score"].for_rows(origin)
    threshold = None if request.threshold is None else checks.threshold(request.threshold)
    if request.capacity is None:
        return BySegment(ranking) if request.has("per_segment") else Threshold(ranking, threshold)
    queue = QueueRule(
        ranking,
        Capacity({FLAG: weekly(request.capacity)}, request.per or "day", request.timezone),
        by_entity=request.has("entity"),
        skip_caught=bool(request.skip_caught),
    )
    return (
        queue
        if threshold is None
        else queue.from_score(origin.direction.from_user_units(threshold))
    )


def unused_options(request: Request, form: AnyRule) -> list[Finding]:
    """Return a note on any option that a rule with several actions has no use for."""
    if isinstance(form, LeastCost) and request.rank_by == "score":
        return [Finding("idle_bands")]
    if isinstance(form, LeastCost) and request.exact:
        return [Finding("idle_exact")]
    return [Finding("idle_calibrate")] if isinstance(form, Bands) and not request.calibrate else []


def _with_actions(request: Request, origin: Origin) -> AnyRule:
    costs = cast(CostMatrix, origin.costs)
    places = {} if request.capacity is None else places_by_action(request.capacity)
    rankings = tuple(RANKINGS) if costs.classes == TWO_CLASSES else ("expected-loss",)
    checks.choice("rank_by", rank_by := request.rank_by or rankings[0], rankings)
    timed = bool(places) and request.has("time")
    if request.per and not timed:
        raise InputError(
            f"{option('per')} is the period of a capacity. "
            f"Give {option('capacity')} and {option('time')}."
        )
    if not request.has("time"):
        request.refuse(["timezone"], "without", "time")
    per = (request.per or "day") if timed else None
    settings: dict[str, Any] = {
        "ranking": ByScore.for_rows(origin),
        "actions": tuple(costs.actions),
        "default": next(iter(costs.actions)),
        "capacity": Capacity(places, per, request.timezone) if places else None,
    }
    by_segment = request.has("per_segment")
    if by_segment and not (request.calibrate and costs.classes == TWO_CLASSES):
        raise InputError(
            f"{option('per_segment')} calibrates one score in each segment, so it cannot be "
            f"used with {option('calibrate', False)} or with more than two classes."
        )
    if rank_by == "score" and not by_segment:
        return Bands(**settings)
    return LeastCost(
        **settings, costs=costs, calibrate=bool(request.calibrate), by_segment=by_segment
    )
