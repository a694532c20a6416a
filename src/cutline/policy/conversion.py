"""Between a policy and format 1 of its file."""

import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from cutline.assessment.baseline import Baseline, Interval
from cutline.core.costs import CELLS, CostMatrix
from cutline.core.expressions import CostExpression, Term
from cutline.fitting.goal import Goal
from cutline.policy import format1
from cutline.policy.record import PolicyRecord
from cutline.rules.calibrator import Calibrator
from cutline.rules.capacity import Capacity
from cutline.rules.kinds import AnyRule
from cutline.rules.rankings import AnyRanking, ByExpectedSaving, ByScore
from cutline.rules.threshold import Threshold
from cutline.rules.weekdays import weekly

_DATES_AND_NOTE = ("created", "reviewed", "review_by", "note")
_ROLES = ("label", "score", "weight", "time", "entity")
_QUEUE_SETTINGS = ("per", "timezone", "by_entity", "skip_caught")
#: JSON has no infinity, and a queue's null `min_score` already means that any score is queued.
_NO_SCORE = sys.float_info.max


def from_format1(document: format1.Document) -> PolicyRecord:
    """Return the policy that a document of format 1 holds."""
    cells = {cell: _expression(getattr(document.costs, cell)) for cell in CELLS if document.costs}
    costs = CostMatrix.binary(cells) if cells else None
    aim, columns = document.goal.model_dump(exclude_none=True), document.columns
    return PolicyRecord(
        **{name: getattr(document, name) for name in _DATES_AND_NOTE},
        rule=_rule(document.rule, costs),
        costs=costs,
        goal=Goal(
            {name: value for name, value in aim.items() if name.startswith(("min_", "max_"))},
            aim.get("maximize"),
            aim.get("confidence"),
            aim["exact"],
        ),
        columns={role: name for role in _ROLES if (name := getattr(columns, role)) is not None},
        positive=columns.positive,
        negative=columns.negative,
        expected={name: Interval(**dict(each)) for name, each in document.expected if each},
        baseline=TypeAdapter(Baseline).validate_python(document.baseline.model_dump()),
    )


def to_format1(record: PolicyRecord) -> format1.Document | None:
    """Return a policy in format 1, unless it would not come back from there the same."""
    if type(record.rule) not in _RULE_FIELDS:
        return None
    goal, ranking = record.goal, record.rule.ranking
    calibration = getattr(ranking, "calibration", None)
    fields = {
        "format": 1,
        **{name: getattr(record, name) for name in _DATES_AND_NOTE},
        "rule": {
            "kind": record.rule.kind,
            "rank_by": ranking.kind,
            "calibration": calibration and asdict(calibration),
            **_RULE_FIELDS[type(record.rule)](record.rule),
        },
        "costs": record.costs and {cell: _cost(cost) for cell, cost in record.costs.cells.items()},
        "goal": {name: value for name, value in goal.fields().items() if value is not None},
        "columns": {
            **{role: record.columns.get(role) for role in _ROLES},
            "positive": record.positive,
            "negative": record.negative,
        },
        "expected": {"cost": None} | {name: asdict(each) for name, each in record.expected.items()},
        "baseline": asdict(record.baseline),
    }
    try:
        document = format1.Document.model_validate(fields)
    except ValueError:
        return None
    return document if from_format1(document) == record else None


def _expression(cost: float | format1.RowCost) -> CostExpression:
    if isinstance(cost, format1.RowCost):
        return CostExpression(terms=(Term(cost.column, cost.times),))
    return CostExpression(cost)


def _cost(cost: CostExpression) -> float | dict[str, Any]:
    return asdict(cost.terms[0]) if cost.terms else cost.constant


def _rule(rule: format1.ThresholdRule | format1.CapacityRule, costs: CostMatrix | None) -> AnyRule:
    ranking: AnyRanking = ByScore()
    if rule.rank_by == "expected-loss" and costs:
        knots = rule.calibration
        ranking = ByExpectedSaving(costs, Calibrator(**dict(knots)) if knots else None)
    if isinstance(rule, format1.ThresholdRule):
        return Threshold(ranking, rule.threshold)
    capacities = weekly(rule.capacity if isinstance(rule.capacity, int) else dict(rule.capacity))
    queue = Capacity(ranking, capacities, **{name: getattr(rule, name) for name in _QUEUE_SETTINGS})
    if rule.min_score is None:
        return queue
    return queue.from_score(math.inf if rule.min_score == _NO_SCORE else rule.min_score)


def _queue_fields(rule: Capacity) -> dict[str, Any]:
    least = rule.boundary
    return {
        "capacity": rule.capacity,
        "min_score": _NO_SCORE if least == math.inf else least,
        **{name: getattr(rule, name) for name in _QUEUE_SETTINGS},
    }


_RULE_FIELDS: dict[type, Callable[[Any], dict[str, Any]]] = {
    Threshold: lambda rule: {"threshold": rule.threshold},
    Capacity: _queue_fields,
}
