"""The record of a decision: its costs and limits, its assumptions, and its policy."""

from typing import Any

from cutline.core.messages.numbers import Money, typed
from cutline.core.money.costs import CostMatrix
from cutline.core.money.expressions import CostExpression
from cutline.fitting.goal import LIMITS, Goal
from cutline.policy.record import PolicyRecord
from cutline.present.document import Section, Table
from cutline.present.wording.points import OUTCOMES, cost_in_words
from cutline.present.wording.ranges import middles
from cutline.results.answer import Answer, context_of
from cutline.results.context import Context
from cutline.results.policy import Policy, record_of
from cutline.results.recommendation import Recommendation
from cutline.results.review import Review
from cutline.rules.capacity import Capacity
from cutline.rules.queue import FLAG

_SAVED = "The policy that was saved"


def record_sections(answer: Answer[Any], saved: Policy | None = None) -> list[Section]:
    """Return what an answer was given, what it assumes, and any policy, or the one `saved`."""
    context = context_of(answer)
    title, terms = "Costs", _costs(context)
    policies: dict[str, PolicyRecord] = {}
    if isinstance(answer, Recommendation):
        title = "Costs and limits"
        terms += _limits(context.goal, context.rule.capacity)
        own = saved or context.live or answer.policy
        policies[_SAVED if saved else "The policy"] = record_of(own)
    elif isinstance(answer, Review):
        title = "Costs and limits"
        terms += _limits(context.policy.goal, context.capacity)
        policies["The policy that was reviewed"] = context.policy
        if saved:
            policies[_SAVED] = record_of(saved)
        elif answer.verdict == "keep" or (answer.verdict == "revise" and answer.fresh):
            policies["The policy that would follow"] = record_of(answer.policy)
    return [
        Section(title, terms),
        Section("Assumptions", _assumptions(context)),
        *(Section(name, _policy(policy)) for name, policy in policies.items()),
    ]


def _costs(context: Context) -> list[str | Table]:
    if (costs := context.origin.costs) is None:
        return ["No costs were given."]
    return [_cost_table(costs, context.money), *middles(context)]


def _cost_table(costs: CostMatrix, money: Money) -> Table:
    def write(cost: CostExpression) -> str:
        if cost.price is None or cost.ranges:
            return cost_in_words(cost, money).removeprefix("costs ")
        return money.amount(cost.price)

    if costs.cells:
        rows = [[OUTCOMES[cell], write(costs.cells[cell])] for cell in ("fn", "fp", "tp", "tn")]
        return Table(["outcome", "what it costs"], rows)
    rows = [
        [action, *(write(own[label]) for label in costs.classes)]
        for action, own in costs.actions.items()
    ]
    return Table(["action", *(f"cost if {label}" for label in costs.classes)], rows)


def _limits(goal: Goal, capacity: Capacity | None) -> list[str]:
    lines = [
        f"The {LIMITS[name].label} is {typed(value)}: {LIMITS[name].asks(value)}."
        for name, value in goal.every_limit.items()
    ]
    if goal.confidence is not None:
        lines.append(f"The limits on rates are to hold with {goal.confidence * 100:g}% confidence.")
    if capacity and list(capacity.places) == [FLAG]:
        lines.append(f"The team checks {capacity.quota(FLAG)}.")
    elif capacity:
        lines.append(f"Under the capacity, {capacity.describe()}.")
    if goal.maximize:
        lines.append(f"The aim is the highest {goal.maximize} that the limits allow.")
    return lines or ["No limit was set."]


def _assumptions(context: Context) -> list[str]:
    columns, options = context.origin.columns, context.origin.options
    lines = [
        "New rows will be like these: as often positive, and scored in the same way.",
        "The model was not trained on these rows. If it was, the figures flatter it.",
        "Some labels are late or missing, and those in hand can stand for the rest."
        if context.labels
        else "The labels are right, and no more positives are still to be reported.",
        f"{'Clusters' if 'cluster' in columns else 'Rows'} are independent of each other.",
    ]
    if "weight" in columns:
        lines.append("Each row stands for as many rows as its weight.")
    if "prevalence" in options:
        lines.append("The rows are weighted to the share of positives that was given.")
    return lines


def _policy(policy: PolicyRecord) -> list[str | Table]:
    """Name a policy and give its history, without the rules, whose last digits are rows' scores."""
    history = policy.history
    has_models = any(entry.model for entry in history)
    has_dates = any(entry.first for entry in history)
    rows = [
        {
            "id": entry.id,
            "model": (entry.model or "") if has_models else None,
            "reason": entry.reason,
            "made on": str(entry.created),
            "rows": "" if entry.rows is None else f"{entry.rows:,}",
            "from": str(entry.first or "") if has_dates else None,
            "to": str(entry.last or "") if has_dates else None,
        }
        for entry in history
    ]
    kept = f", kept on {policy.reviewed}" if policy.reviewed else ""
    return [
        f"{policy.identity} It was made on {policy.created}{kept}, and is to be reviewed by "
        f"{policy.review_by}.",
        *([f"Its note: {policy.note}"] if policy.note else []),
        "The table gives its history, oldest first. Its file holds each rule with every digit.",
        Table.of(rows, names=(0, 1, 2) if has_models else (0, 1)),
        *(
            f"The note of {entry.id}: {entry.note}"
            for entry in history
            if entry.note and entry.note != policy.note
        ),
    ]
