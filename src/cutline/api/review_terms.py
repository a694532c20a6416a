"""What a policy's rule would be fitted to today, with any capacity that a review is given."""

from dataclasses import replace
from typing import Any, cast

from cutline.assessment.monitoring.challenge import Terms
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.money.costs import TWO_ACTIONS
from cutline.metrics.scored import ScoredData
from cutline.policy.live import live_terms
from cutline.policy.record import PolicyRecord
from cutline.rules.actions import ActionRule
from cutline.rules.capacity import Capacity
from cutline.rules.kinds import AnyRule
from cutline.rules.queue import QueueRule


def check_periods(record: PolicyRecord, time: Any, capacity: Any, calendar: Any) -> None:
    """Refuse periods that a policy has already, and a capacity that could be read two ways."""
    has_own = record.rule.needs.per is not None or live_terms(record) is not None
    if calendar and (record.rule.needs.per or (time is None and not has_own)):
        cure = "This policy has its own." if has_own else f"Add {option('time')}."
        raise InputError(f"{option('per')} and {option('timezone')} set the periods shown. {cure}")
    if capacity is not None and time is not None and not has_own and _limits_alerts(record.rule):
        raise InputError(
            f"For a threshold, {option('capacity')} is the most alerts in all these rows, and "
            f"beside {option('time')} it reads as a capacity a period.\n"
            f"Leave out {option('time')}, or use queue for a capacity a period."
        )


def terms_of(record: PolicyRecord, rows: ScoredData, capacity: Any) -> Terms:
    """Return the policy's terms for these rows. A new capacity limits the rule, or its alerts."""
    form, goal, live = record.rule, record.goal, live_terms(record)
    if live and "time" in rows.origin.columns:
        form, goal = _with_places(form, live[0], rows), live[1]
    elif live and capacity is not None:
        raise InputError(
            f"This policy's {option('capacity')} is for each {live[0].per}. Give {option('time')}."
        )
    elif record.live and form.capacity is None:
        live, goal = None, record.live.goal
    goal, before = goal.scaled(rows.rows / record.baseline.rows), form
    if capacity is not None and _limits_alerts(form):
        goal = goal.eased("max_alerts", checks.amount("capacity", capacity))
    elif capacity is not None:
        form = form.with_capacity(capacity)
    resized = capacity is not None and (form != before or form.capacity is None)
    repriced = record.costs != rows.origin.costs
    return Terms(form, goal, repriced, resized, form.capacity if live else None)


def _limits_alerts(rule: AnyRule) -> bool:
    """Whether a capacity is a ceiling on the rule's alerts, since it has none of its own."""
    return rule.capacity is None and rule.needs.actions == TWO_ACTIONS


def _with_places(live: AnyRule, capacity: Capacity, rows: ScoredData) -> AnyRule:
    """Return the form of the rule that a live one stands in for."""
    if isinstance(live, ActionRule):
        return cast(AnyRule, replace(live, capacity=capacity))
    return QueueRule(live.ranking, capacity, by_entity="entity" in rows.origin.columns)
