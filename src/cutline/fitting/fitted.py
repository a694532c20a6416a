"""A rule with the rows and the goal that it was fitted to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from cutline.core.rows.source import Source
from cutline.core.tallies.tally import Slots
from cutline.fitting.calibration import CalibrationFit
from cutline.fitting.choice import Choice
from cutline.fitting.goal import Goal
from cutline.fitting.limit_prices import Optimum, limit_prices
from cutline.metrics.scored import ScoredData
from cutline.rules.kinds import AnyRule


@dataclass(frozen=True, eq=False)
class Fit:
    """What `fit` gives. A kind of rule may add what it found out in its search."""

    rule: AnyRule
    goal: Goal
    data: ScoredData
    calibration: CalibrationFit
    #: The rows that it was chosen on, if the others of `data` have a forced action.
    searched: ScoredData | None = field(default=None, kw_only=True)
    #: Many rows in few lines, on which the rule has the same counts and is fitted much the same.
    lines: Source | None = field(default=None, kw_only=True)

    def among(self, data: ScoredData) -> Self:
        """Return the fit as part of rows that also hold the forced ones."""
        return replace(self, data=data, searched=self.data)

    @property
    def choices(self) -> Sequence[Choice] | None:
        """The searches along a sweep that gave its thresholds, the one for any alert last.

        `None` says that it was found in another way, which only fitting it again can repeat.
        """
        return None

    @cached_property
    def limit_prices(self) -> Mapping[str, float]:
        """Each limit that moved the rule, with what it takes from the goal's objective."""
        return limit_prices(self.goal.every_limit, self.best_under)

    def best_under(self, limits: Collection[str]) -> Optimum:
        """Search again with just some of the goal's limits. By default no limit moves a rule."""
        return Optimum(self.rule, 0.0)

    @property
    def condensed(self) -> ScoredData:
        """The rows, in its `lines` if those hold all of them."""
        return self.data.recast(self.lines) if self.lines and not self.searched else self.data

    @property
    def split(self) -> Slots | None:
        """The sums of the flagged and of the passed rows, if its search has counted them."""
        return None


@dataclass(frozen=True, eq=False)
class AgreedFit(Fit):
    """A rule whose thresholds were not chosen on these rows, though its ranking may have been."""

    @property
    def choices(self) -> Sequence[Choice]:
        return ()
