"""Where rows came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cutline.core.messages.numbers import Money
from cutline.core.money.costs import CostMatrix
from cutline.core.rows.direction import Direction
from cutline.core.rows.traffic import Traffic

#: The prefix of the role of each further column of scores.
OTHER_SCORE = "score:"
#: The role of an earlier model's column, which stands in where a log's row has no score. The group
#: of this name marks those rows.
EARLIER_SCORE = "earlier_score"
#: The roles that say which rows have an outcome.
OUTCOME_ROLES = ("blocked", "observed", "propensity")
#: The roles whose columns may lie in tables of outcomes.
JOINED_ROLES = ("label", "label_time")
#: All the roles that say how labels come.
LABEL_ROLES = ("label_time", *OUTCOME_ROLES, "taken")


@dataclass(frozen=True)
class Origin:
    """Where rows came from and how they were read: enough to read such rows again."""

    #: The name of each role's column, or `None` where it was given as values.
    columns: Mapping[str, str | None]
    file: str | None
    #: The options that were given on labels, missing values, prevalence and the file's form.
    options: Mapping[str, Any]
    costs: CostMatrix | None = None

    def also(self, columns: Mapping[str, Any] = {}, options: Mapping[str, Any] = {}) -> "Origin":
        """Return the origin with more columns or options."""
        return replace(
            self, columns={**self.columns, **columns}, options={**self.options, **options}
        )

    @property
    def direction(self) -> Direction:
        """Which end of the scores is positive."""
        return Direction(bool(self.options.get("lower_is_positive")))

    @property
    def estimates_labels(self) -> bool:
        """Whether the positives that are known must stand for some that are not."""
        return "label_time" in self.columns or self.hides_labels

    @property
    def hides_labels(self) -> bool:
        """Whether a column says which rows have no outcome."""
        return "blocked" in self.columns or "observed" in self.columns

    @property
    def traffic(self) -> Traffic | None:
        """The real traffic of which the rows are a sample, if it was given."""
        return self.options.get("volume")

    @property
    def money(self) -> Money:
        """How to write sums of money."""
        return Money(self.options.get("currency"))
