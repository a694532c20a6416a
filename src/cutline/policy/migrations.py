"""Reading the earlier formats of the policy file. Nothing here guesses what they left out."""

import math
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from cutline.assessment.alternatives.live import Live, cutoff_goal
from cutline.assessment.baseline import Baseline, Interval
from cutline.assessment.usual_period import UsualPeriod
from cutline.core.messages.errors import InputError
from cutline.core.money.costs import CELLS, CostMatrix
from cutline.core.money.expressions import CostExpression, Term
from cutline.fitting.goal import Goal
from cutline.policy import format1, format3
from cutline.policy.float32 import at_decimals
from cutline.policy.history import with_entry
from cutline.policy.old_ids import old_id
from cutline.policy.record import PolicyRecord
from cutline.policy.rows_used import RowsUsed
from cutline.rules.bands import Bands, Step
from cutline.rules.calibrator import Calibrator
from cutline.rules.capacity import Capacity
from cutline.rules.kinds import AnyRule
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import FLAG, QueueRule
from cutline.rules.rankings import AnyRanking, ByExpectedSaving, ByScore
from cutline.rules.threshold import Threshold
from cutline.rules.weekdays import weekly

_DATES_AND_NOTE = ("created", "reviewed", "review_by", "note")
_ROLES = ("label", "score", "weight", "time", "entity")
#: JSON has no infinity, and a queue's null `min_score` already means that any score is queued.
_NO_SCORE = sys.float_info.max


def from_format1(document: format1.Document) -> PolicyRecord:
    """Return the policy that a document of format 1 holds."""
    cells = {cell: _expression(getattr(document.costs, cell)) for cell in CELLS if document.costs}
    costs = CostMatrix.binary(cells) if cells else None
    aim, columns = document.goal.model_dump(exclude_none=True), document.columns
    record = PolicyRecord(
        id="",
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
    return _with_history(_completed(record))


def from_format3(
    old: format3.Document, stored: dict[str, Any], read: Callable[[dict[str, Any]], PolicyRecord]
) -> PolicyRecord:
    """Return the policy of a document of format 2 or 3, given a way to read one of format 4."""
    rule, log = stored["rule"], stored.get("log")
    if rule.get("kind") in ("queue", "bands", "least-cost"):
        rule = _without(rule, format3.Places.model_fields) | {"capacity": _capacity(old.rule)}
    changes = {"rule": rule, "log": log and _without(log, ["id"]), "live": None}
    changes |= {"label_history": stored.get("history"), "history": [], "model": None}
    record = read(stored | changes | {"id": "", "format": 4, "version": "", "checksums": {}})
    if record.rule.capacity is None:
        record = replace(record, timezone=old.rule.timezone)
    record = _completed(record, old.log.id if old.log else None)
    return _with_history(replace(record, live=_live(old.live, record)) if old.live else record)


def names_another_rule(record: PolicyRecord) -> str | None:
    """Name the field at fault, if an old policy's id shows that its threshold was edited."""
    if record.rule.is_one_threshold and record.id != old_id(
        record.rule, record.log, record.timezone
    ):
        return 'The field "log.id" names another threshold, or another sample, than it holds.'
    return None


def _without(fields: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _capacity(old: format3.Places) -> dict[str, Any] | None:
    if isinstance(old.capacities, tuple):
        places = {FLAG: weekly(old.capacities)}
    else:
        for action, days in old.weekly.items():
            if max(weekly(days)) != old.capacities.get(action):
                raise InputError("capacities must hold the busiest day of each of weekly")
        places = {a: old.weekly.get(a, (size,) * 7) for a, size in old.capacities.items()}
    return {"places": places, "per": old.per, "timezone": old.timezone} if places else None


def _live(old: format3.Live, record: PolicyRecord) -> Live:
    """Return the live rule of an old policy, whose numbers stood among its promises."""
    rule, goal = record.rule, record.goal
    expected = {name: own for name, own in old.expected.items() if name in record.expected}
    if rule.capacity is None:  # The policy is live already.
        return Live(rule, None, goal, old.overflow, expected, old.baseline, record.id)
    fixed: AnyRule
    if isinstance(rule, Bands | LeastCost):
        fixed = _priced(rule.narrowed(rule.actions, None, rule.default), old)
        goal = replace(goal, max_rate={a: r or 0.0 for a, r in old.by_action("max_rate").items()})
    else:
        fixed = Threshold(rule.ranking, old.threshold)
        goal = cutoff_goal(old.baseline, old.overflow)
    fixed = at_decimals(fixed)
    own_id = old_id(fixed, record.log)
    return Live(fixed, rule.capacity, goal, old.overflow, expected, old.baseline, own_id)


def _priced(rule: Bands | LeastCost, old: format3.Live) -> Bands | LeastCost:
    if isinstance(rule, LeastCost):
        prices = {action: price or 0.0 for action, price in old.by_action("price").items()}
        miss = old.expected.get("miss_price")
        return replace(rule, prices=prices, miss_price=(miss and miss.value) or 0.0)

    def depth(step: Step) -> float:
        return (
            math.inf if step.threshold is None else -rule.direction.from_user_units(step.threshold)
        )

    steps = (Step(*step) for step in old.by_action("threshold").items())
    return replace(rule, steps=tuple(sorted(steps, key=depth)))


def _completed(record: PolicyRecord, stored_id: str | None = None) -> PolicyRecord:
    """Fill in the fields that format 4 added, as far as they follow from the others."""
    rule, baseline, usual = record.rule, record.baseline, None
    if isinstance(rule, QueueRule) and baseline.workload and not baseline.restated:
        periods = max(baseline.workload.capacity / fmean(rule.capacity.places[FLAG]), 1)
        usual = UsualPeriod(baseline.rows / periods, None)
    own_id = stored_id or old_id(rule, record.log, record.timezone)
    return replace(record, id=own_id, usual_period=usual)


def _with_history(record: PolicyRecord) -> PolicyRecord:
    """Give an old policy its one entry. Those formats did not tell a revision from a decision."""
    if record.carried:
        return with_entry(record, "carry", RowsUsed(record.carried.rows), version=None)
    baseline = record.baseline
    counts_rows = not (baseline.restated or record.columns.keys() & {"weight", "entity"})
    rows = RowsUsed(round(baseline.rows) if counts_rows else None)
    return with_entry(record, "decision", rows, version=None)


def _expression(cost: float | format1.RowCost) -> CostExpression:
    if isinstance(cost, format1.RowCost):
        return CostExpression(terms=(Term(cost.column, cost.times),))
    return CostExpression(cost)


def _rule(rule: format1.ThresholdRule | format1.CapacityRule, costs: CostMatrix | None) -> AnyRule:
    ranking: AnyRanking = ByScore()
    if rule.rank_by == "expected-loss" and costs:
        knots = rule.calibration
        ranking = ByExpectedSaving(costs, Calibrator(**dict(knots)) if knots else None)
    if isinstance(rule, format1.ThresholdRule):
        return Threshold(ranking, rule.threshold)
    days = weekly(rule.capacity if isinstance(rule.capacity, int) else dict(rule.capacity))
    capacity = Capacity({FLAG: days}, rule.per, rule.timezone)
    queue = QueueRule(ranking, capacity, by_entity=rule.by_entity, skip_caught=rule.skip_caught)
    if rule.min_score is None:
        return queue
    return queue.from_score(math.inf if rule.min_score == _NO_SCORE else rule.min_score)
