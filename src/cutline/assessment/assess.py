"""The verb `assess`. A kind of rule is listed here only if it has a way of its own."""

from typing import cast

from cutline.assessment.actions import ActionPerformance
from cutline.assessment.performance import Performance
from cutline.assessment.queue import QueuePerformance
from cutline.core.rows.source import Source
from cutline.core.tallies.tally import Slots
from cutline.metrics.scored import ScoredData
from cutline.rules.bands import Bands
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import QueueRule
from cutline.rules.rule import Rule

_ASSESSMENTS: dict[type[Rule], type[Performance]] = {
    QueueRule: QueuePerformance,
    Bands: ActionPerformance,
    LeastCost: ActionPerformance,
}


def assess(
    rule: Rule, data: ScoredData, counted: Slots | None = None, *, treated: Source | None = None
) -> Performance:
    """Return what a rule does on labelled rows, or what the actions in `treated` lines do."""
    if data.has_overrides or treated:
        counted = None
    elif counted is None and rule.is_one_threshold:
        counted = data.split(data.direction.from_user_units(cast(float, rule.boundary)))
    return _ASSESSMENTS.get(type(rule), Performance)(rule, data, counted, treated)
