"""`cutline.review`."""

from typing import Any, Unpack

from cutline.api.evidence import gather
from cutline.api.queue import Capacity, check_rows
from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option
from cutline.core.origin import Per
from cutline.decisions.policy.document import RowCost
from cutline.decisions.policy.policy import Policy
from cutline.decisions.policy.terms import Terms
from cutline.decisions.queue.rule import weekly
from cutline.decisions.review import result
from cutline.decisions.review.result import Review
from cutline.decisions.review.trial import old_cost
from cutline.sources.groups import Calendar
from cutline.sources.inputs import Inputs
from cutline.sources.intake import RIVAL


def review(
    policy: Policy,
    labels: Any = None,
    scores: Any = None,
    *,
    costs: Costs | None = None,
    capacity: Capacity | None = None,
    time: Any = None,
    entity: Any = None,
    per: Per | None = None,
    timezone: str | None = None,
    seed: int = 0,
    **inputs: Unpack[Inputs],
) -> Review:
    """Check a policy against newly labelled rows, and say whether to keep or revise it.

    Args:
        policy: The policy in use.
        labels, scores, entity, seed, **inputs: As for `queue`. With `data`, columns default to the
            policy's, and so do `positive` and `negative`.
        costs: Today's costs, if they are no longer the policy's.
        capacity: A queue's new capacity; for a threshold, the most alerts in these rows.
        time, per, timezone: Show each period. A queue has its own `per` and `timezone`.

    >>> import cutline
    >>> labels, scores = [1, 0, 1, 0] * 50, [0.9, 0.7, 0.6, 0.3] * 50
    >>> policy = cutline.decide(labels, scores, costs=Costs(fn=100, fp=5)).policy
    >>> review(policy, labels, scores).verdict
    'keep'
    >>> review(policy, labels, scores, costs=Costs(fn=1, fp=5)).reasons
    ('A fresh decision would save about 200.',)
    """
    if not isinstance(policy, Policy):
        raise InputError("Give a cutline.Policy: Policy.load(path), or a decision's .policy.")
    terms, data, columns = policy._terms, inputs.get("data"), policy._document.columns
    if inputs.get("positive") is None and inputs.get("negative") is None:
        inputs["positive"], inputs["negative"] = columns.positive or None, columns.negative or None
    if inputs.get("weights") is None and data is not None:
        inputs["weights"] = columns.weight
    roles = {
        "label": terms.column("label", labels, data),
        "score": terms.column("score", scores, data),
        **_periods(terms, time, entity, per or timezone, inputs),
        **_old_cost_columns(terms, data),
    }
    calendar = terms.calendar if terms.queue else Calendar(per or "day", timezone)
    limit: Any = None
    if capacity is not None and time is not None and not terms.queue:
        raise InputError(
            f"For a threshold, {option('capacity')} is the most alerts in all these rows, and "
            f"beside {option('time')} it reads as a capacity a period.\n"
            f"Leave out {option('time')}, or use queue for a capacity a period."
        )
    if capacity is not None:
        limit = weekly(capacity) if terms.queue else checks.amount("capacity", capacity)
    evidence = gather(roles, costs or terms.own_costs(data), inputs, calendar=calendar)
    return result.review(policy, evidence, limit, checks.whole("seed", seed))


def _periods(terms: Terms, time: Any, entity: Any, calendar: Any, inputs: Inputs) -> dict[str, Any]:
    rule, data = terms.queue, inputs.get("data")
    if entity is not None and not (rule and rule.by_entity):
        raise InputError(f"This policy does not use {option('entity')}. Leave it out.")
    if calendar and (rule or time is None):
        cure = "A queue policy has its own." if rule else f"Add {option('time')}."
        raise InputError(f"{option('per')} and {option('timezone')} set the periods shown. {cure}")
    if rule is None:
        return {"time": time}
    roles = {"time": terms.column("time", time, data)}
    check_rows(rule, roles["time"], inputs)
    return roles | ({"entity": terms.column("entity", entity, data)} if rule.by_entity else {})


def _old_cost_columns(terms: Terms, data: Any) -> dict[str, str]:
    """Return the columns by which the policy ranks, which new costs need not name."""
    costs = terms.document.costs if terms.by_saving and data is not None else None
    return {
        RIVAL + old_cost(cell): cost.column
        for cell, cost in costs or ()
        if isinstance(cost, RowCost) and cost.column is not None
    }
