"""One threshold, and a threshold for each segment."""

import unicodedata
from collections.abc import Mapping

from sqlglot import exp

from cutline.core.rows.segments import BOOLEANS, spellings
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import case, double, reaches, sql
from cutline.rules.sql.query import Query
from cutline.rules.sql.rankings import values
from cutline.rules.threshold import ROLE, BySegment, Known, Threshold


def threshold(rule: Threshold, query: Query) -> Sql:
    """Return whether each row reaches the threshold."""
    return query.flag(reaches(values(rule.ranking, query), rule.threshold, rule.ranking.direction))


def by_segment(rule: BySegment, query: Query) -> Sql:
    """Return whether each row reaches its segment's threshold."""
    value, direction = values(rule.ranking, query), rule.ranking.direction
    own = double(looked_up(rule.known, rule.thresholds, rule.threshold, query))
    reached = reaches(value, query.let_number("threshold", own), direction)
    if None in (rule.threshold, *rule.thresholds.values()):  # These flag nothing.
        return case([(reached, query.flag(exp.true()))], query.flag(exp.false()))
    return query.flag(reached)


def _bar(threshold: float | None) -> Sql:
    return exp.null() if threshold is None else sql(threshold)


def looked_up(
    known: Known, values: Mapping[str, float | None], common: float | None, query: Query
) -> Sql:
    """Return the value of each row's segment, as `Known` finds it."""
    query.remarks.append("A segment that the policy has not seen gets the common rule.")
    text = query.name(ROLE)
    by_text = {_decomposed(name): bar for name, bar in values.items()} | {**values}
    by_number, number = [], _number(text, query)
    for value, names in known.names_of.items():
        bar, texts = values[names[0]], spellings(value) if isinstance(value, str) else ()
        if len(names) > 1:
            same = text.isin(*map(query.literal, texts)) if texts else number.eq(sql(float(value)))
            query.withhold(same.and_(exp.not_(text.isin(*map(query.literal, names)))))
        elif texts:
            by_text |= dict.fromkeys(texts, bar)
        else:
            by_number.append((sql(float(value)), _bar(bar)))
    branches = [(query.literal(name), _bar(bar)) for name, bar in by_text.items()]
    return case(branches, case(by_number, _bar(common), of=number), of=text.copy())


def _decomposed(name: str) -> str:
    return unicodedata.normalize("NFD", name)


def _number(text: Sql, query: Query) -> Sql:
    """Return the number that a segment's text stands for, or NULL."""
    words = [
        (exp.Lower(this=text.copy()).eq(query.literal(word)), sql(value))
        for word, value in BOOLEANS.items()
    ]
    return case(words, query.as_number(text))
