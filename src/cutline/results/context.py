"""What a presenter may know of an answer's rows."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.numeric.arrays import Floats
from cutline.evidence.checks.scores import are_reversed
from cutline.metrics import disclosure
from cutline.metrics.curve import Curve
from cutline.metrics.scored import ScoredData
from cutline.rules.rule import Rule, spelled


class Context:
    """The rows' totals, their origin and their curve. Thresholds are in the user's units.

    While a page is made, it gives only what `metrics/disclosure.py` lets leave.
    """

    #: Whether the rows are in the order of their scores, and not of their expected savings.
    is_by_score = True
    #: The thresholds that the user gave, which are shown with all their digits.
    given_thresholds: tuple[float, ...] = ()

    def __init__(self, data: ScoredData) -> None:
        self._data = data
        self.origin, self.prices, self.direction = data.origin, data.prices, data.direction
        self.rows, self.positives, self.is_coarse = data.rows, data.positives, data.is_coarse
        self.observations, self.labels = sum(data.observed), data.completeness
        self.money, self.is_estimated = data.origin.money, data.is_estimated

    def summary(self) -> dict[str, Any]:
        """Return the keys with which every answer's JSON describes its rows."""
        costs = self.origin.costs
        middles = {name: costs.range(name).at(0.5) for name in costs.ranges} if costs else {}
        return {
            "rows": self.rows,
            "positives": self.positives,
            "prevalence": self.positives / self.rows,
            "observations": self.observations,
            "currency": self.money.currency,
            **({"middles": middles} if middles else {}),
        }

    def curve(self, keep: Iterable[float] = ()) -> Curve:
        """Return a sweep small enough to draw, which holds the thresholds in `keep`."""
        return self._data.page_curve(keep) if self.hides_rows else self._data.curve(keep)

    @property
    def has_reversed_scores(self) -> bool:
        """Whether the risk clearly falls as the score rises."""
        return are_reversed(self._data)

    @property
    def hides_rows(self) -> bool:
        """Whether what is being presented is to be sent on."""
        return disclosure.rows_are_hidden()

    @property
    def money_unit(self) -> float:
        """The unit to which the cost of some of the rows is rounded, or 0 where it is exact."""
        return max(self._data.money_units.values(), default=0) if self.hides_rows else 0

    def rounded(self, costs: ArrayLike) -> Floats:
        """Return the costs of periods, segments or other rules, as far as they may be shown."""
        return disclosure.rounded(costs, self.money_unit)

    def shown(self, thresholds: Iterable[float]) -> list[float]:
        """Return thresholds to draw, which in a page have lost the last digits of a row's score."""
        own = list(thresholds)
        short = self.shortened(own) if self.hides_rows else {}
        return [short.get(threshold, threshold) for threshold in own]

    def shortened(self, thresholds: Iterable[float]) -> dict[float, float]:
        """Return each finite threshold with as few digits as still flag the same rows."""
        return self._data.shortened(thresholds)

    def spelling(self, rule: Rule) -> dict[float, float]:
        """Return each threshold that a rule names, with as few digits as treat these rows alike."""
        if not (named := rule.named_thresholds):
            return {}
        data, ranking = self._data, rule.threshold_ranking
        if ranking.costs_used and self.is_by_score:
            data = data.over(data.source.map(ranking.ranked), ranking.direction)
        given = {each: each for each in named if each in self.given_thresholds}
        return data.shortened([each for each in named if each not in given]) | given

    def describe(self, rule: Rule) -> str:
        """Describe a rule that was fitted to these rows."""
        return rule.describe(self.origin.columns, spelled(self.spelling(rule)))
