"""A queue as a query."""

import math

from sqlglot import exp

from cutline.rules.queue import FLAG, NOT_SKIPPED, QueueRule
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import Number, case, reaches, sql
from cutline.rules.sql.places import Places
from cutline.rules.sql.query import Query
from cutline.rules.sql.rankings import Cases, values


def queue(rule: QueueRule, query: Query) -> Sql:
    """Return whether each row's case has a place in its period, and may be queued."""
    places = Places(query, rule.capacity, by_entity=rule.by_entity)
    cases = Cases(query, places.case_keys) if rule.by_entity else None
    value, direction = values(rule.ranking, query, cases), rule.ranking.direction
    if rule.eligible and rule.ranking.break_even is not None:
        bar = rule.eligible
        eligible = reaches(values(bar.ranking, query, cases), bar.threshold, bar.ranking.direction)
        barred = case([(eligible, sql(value))], sql(rule.least_queued - 1))
        value = query.let_number("value", Number(barred))
    checked = places.has_place(FLAG, sql(value), lowest_first=direction.lower_is_positive)
    if (least := rule.least_queued) > -math.inf:
        threshold = None if least == math.inf else direction.to_user_units(least)
        checked = exp.and_(checked, reaches(value, threshold, direction))
    if rule.skip_caught:
        query.remarks.append(NOT_SKIPPED)
    return query.flag(checked)
