"""Each ranking's values, and the probabilities that some rest on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

from sqlglot import exp

from cutline.core.rows.direction import Direction
from cutline.core.rows.origin import OTHER_SCORE
from cutline.rules.calibrator import LEAST_SCORE, Calibrator, ClassCalibrator
from cutline.rules.rankings import AnyRanking, ByExpectedSaving, ByScore
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import Number, Operand, call, case, interpolated, sql
from cutline.rules.sql.query import Query
from cutline.sources.validation import CLASS_ROUNDING

#: PostgreSQL raises an error where a product underflows. Odds of e to this power count as none.
_NO_ODDS = -600.0


@dataclass(frozen=True)
class Cases:
    """Sums over the rows of one entity in one period, as `Entities` has them for arrays."""

    query: Query
    keys: Sequence[Sql]

    def highest(self, value: Operand, direction: Direction = Direction()) -> Operand:  # noqa: B008
        """Return each case's value that is furthest onwards."""
        if not isinstance(value, Number):
            return value
        function = exp.Min if direction.lower_is_positive else exp.Max
        return Number(self.query.over(function(this=sql(value)), self.keys))

    def total(self, value: Operand) -> Operand:
        """Return the sum of each case's values."""
        return Number(self.query.over(exp.Sum(this=sql(value)), self.keys))


def values(ranking: AnyRanking, query: Query, cases: Cases | None = None) -> Operand:
    """Return the value of each row, or of its case, in the units of a threshold."""
    return _VALUES[type(ranking)](ranking, query, cases)


def chance_of_positive(query: Query, calibration: Calibrator | None) -> Number:
    """Return each row's calibrated score, or else its score, which must be a probability."""
    score = query.number("score", "score")
    if calibration is None:
        query.require(exp.Between(this=sql(score), low=sql(0), high=sql(1)))
        query.remarks.append("Scores are taken as probabilities: one outside 0 to 1 gets NULL.")
        return score
    query.remarks.append("The scores are calibrated first, by straight lines between knots.")
    chance = interpolated(score, calibration.scores, calibration.probabilities)
    return query.let_number("probability", chance)


def class_chances(
    query: Query, classes: Sequence[str], calibration: ClassCalibrator | None
) -> list[Number]:
    """Return each row's chance of each class."""
    scores = [query.number(OTHER_SCORE + c, f"score_{at}") for at, c in enumerate(classes, 1)]
    off = call("ABS", reduce(add, scores) - 1)
    query.require(exp.LTE(this=sql(off), expression=sql(CLASS_ROUNDING * len(scores))))
    query.require(exp.GTE(this=sql(query.minimum(*scores)), expression=sql(0)))
    query.remarks.append("A row whose scores are no probabilities that sum to 1 gets NULL.")
    if calibration is None:
        return scores
    query.remarks.append("The scores are calibrated first, by a softmax of their logarithms.")

    def named(name: str, each: Sequence[Operand]) -> list[Number]:
        return [query.let_number(f"{name}_{at}", v, held=True) for at, v in enumerate(each, 1)]

    floored = [query.maximum(score, LEAST_SCORE) for score in scores]
    logs = named("log", [Number(exp.Ln(this=sql(score))) for score in floored])
    logits = named("logit", calibration.logits(logs))
    top = query.let_number("top", query.maximum(*logits))
    odds = named("odds", [_exp(logit - top) for logit in logits])
    total = query.let_number("total", reduce(add, odds))
    return named("probability", [each / total for each in odds])


def _exp(power: Number) -> Number:
    vanishes = exp.LT(this=sql(power), expression=sql(_NO_ODDS))
    return Number(case([(vanishes, sql(0))], sql(call("EXP", power))))


def _score(ranking: ByScore, query: Query, cases: Cases | None) -> Operand:
    score = query.number("score", "score")
    if cases is None:
        return score
    return query.let_number("case_score", cases.highest(score, ranking.direction))


def _saving(ranking: ByExpectedSaving, query: Query, cases: Cases | None) -> Operand:
    chance = chance_of_positive(query, ranking.calibration)
    saving = ranking.saving(chance, query.amounts(ranking.costs.roles), cases)
    return query.let_number("expected_saving", saving)


_VALUES: dict[type, Callable[[Any, Query, Cases | None], Operand]] = {
    ByScore: _score,
    ByExpectedSaving: _saving,
}
