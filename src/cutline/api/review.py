"""`cutline.review`."""

from dataclasses import replace
from typing import Any, Unpack, get_args

from cutline.api.loading import tally
from cutline.api.queue import GivenCapacity
from cutline.assessment.verdict import Terms, judge
from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option
from cutline.core.times import Per
from cutline.metrics.scored import ScoredData
from cutline.policy import reading, rule_costs
from cutline.policy.record import PolicyRecord
from cutline.results.policy import Policy
from cutline.results.review import Review
from cutline.sources.costs import by_action
from cutline.sources.inputs import Inputs, load


def review(
    policy: Policy,
    labels: Any = None,
    scores: Any = None,
    *,
    costs: Costs | None = None,
    capacity: GivenCapacity | None = None,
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
    record, data = policy.record, inputs.get("data")
    needs, seed = record.rule.needs, checks.whole("seed", seed)
    _check_periods(record, time, capacity, per or timezone)
    checks.choice("per", per or "day", get_args(Per))
    roles = {
        "label": reading.column(record, "label", labels, data),
        "time": time,
        **reading.rule_columns(
            record, {"score": scores, "entity": entity, "time": time if needs.per else None}, data
        ),
        **rule_costs.columns(record.rule, data),
    }
    charged = by_action(costs) or reading.own_costs(record.costs, data)
    loaded = load(roles, charged, _with_defaults(record, inputs), needs.timezone or timezone)
    rows = tally(loaded)
    rule, notes = rule_costs.rule_for(record, rows)
    rows = replace(rows, reading_notes=[*rows.reading_notes, *notes])
    judgement = judge(rule, record.promise, _terms(record, rows, capacity), rows, seed)
    shown = needs.per or (None if time is None else per or "day")
    return Review.of(record, judgement, shown)


def _check_periods(record: PolicyRecord, time: Any, capacity: Any, calendar: Any) -> None:
    has_own = record.rule.needs.per is not None
    if calendar and (has_own or time is None):
        cure = "A queue policy has its own." if has_own else f"Add {option('time')}."
        raise InputError(f"{option('per')} and {option('timezone')} set the periods shown. {cure}")
    if capacity is not None and time is not None and not has_own:
        raise InputError(
            f"For a threshold, {option('capacity')} is the most alerts in all these rows, and "
            f"beside {option('time')} it reads as a capacity a period.\n"
            f"Leave out {option('time')}, or use queue for a capacity a period."
        )


def _with_defaults(record: PolicyRecord, inputs: Inputs) -> Inputs:
    """Fill in how the policy's own rows were read."""
    inputs, lower = inputs.copy(), record.rule.needs.lower_is_positive
    if inputs.get("lower_is_positive") and not lower:
        raise InputError(
            f"This policy flags high scores. Leave out {option('lower_is_positive', True)}, "
            "or decide anew."
        )
    inputs["lower_is_positive"] = lower
    if inputs.get("positive") is None and inputs.get("negative") is None:
        inputs["positive"], inputs["negative"] = record.positive or None, record.negative or None
    if inputs.get("weights") is None and inputs.get("data") is not None:
        inputs["weights"] = record.columns.get("weight")
    return inputs


def _terms(record: PolicyRecord, rows: ScoredData, capacity: Any) -> Terms:
    """Return the policy's terms for these rows. A new capacity limits the rule, or its alerts."""
    form, goal = record.rule, record.goal.scaled(rows.rows / record.baseline.rows)
    if capacity is not None and form.capacity is not None:
        form = form.with_capacity(capacity)
    elif capacity is not None:
        ceiling = {"max_alerts": checks.amount("capacity", capacity)}
        goal = replace(goal, limits={**goal.limits, **ceiling})
    return Terms(form, goal, changed=capacity is not None or record.costs != rows.origin.costs)
