"""One threshold, and a threshold for each segment."""

import unicodedata

from sqlglot import exp

from cutline.rules.segments import ROLE, BySegment
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import case, double, reaches, sql
from cutline.rules.sql.query import Query
from cutline.rules.sql.rankings import values
from cutline.rules.threshold import Threshold

_AS_NUMBER = {"true": "1", "false": "0"}


def threshold(rule: Threshold, query: Query) -> Sql:
    """Return whether each row reaches the threshold."""
    return query.flag(reaches(values(rule.ranking, query), rule.threshold, rule.ranking.direction))


def by_segment(rule: BySegment, query: Query) -> Sql:
    """Return whether each row reaches its segment's threshold."""
    value, direction = values(rule.ranking, query), rule.ranking.direction
    text = exp.Coalesce(this=query.text(ROLE), expressions=[exp.Literal.string("")])
    query.remarks.append("A segment that the policy has not seen gets the common threshold.")
    spellings: dict[str, str] = {}
    for name in rule.thresholds:
        for spelling in _spellings(name):
            known = rule.known_as(unicodedata.normalize("NFC", spelling))
            if known is not None:
                spellings[spelling] = known
        if name in _AS_NUMBER and not query.dialect.has_booleans:
            spellings.setdefault(_AS_NUMBER[name], name)
    branches = [(query.literal(s), _bar(rule.thresholds[name])) for s, name in spellings.items()]
    own = double(case(branches, _bar(rule.threshold), of=text))
    reached = reaches(value, query.let_number("threshold", own), direction)
    if None in (rule.threshold, *rule.thresholds.values()):  # These flag nothing.
        return case([(reached, query.flag(exp.true()))], query.flag(exp.false()))
    return query.flag(reached)


def _bar(threshold: float | None) -> Sql:
    return exp.null() if threshold is None else sql(threshold)


def _spellings(name: str) -> list[str]:
    """Return how a table may hold a name: with its letters decomposed, or as a float."""
    whole = name.removesuffix(".0")
    numbers = [whole, f"{whole}.0"] if whole.lstrip("-").isdecimal() else []
    return [name, unicodedata.normalize("NFD", name), *numbers]
