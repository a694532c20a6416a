"""A policy document as the objects that the rest of cutline works with."""

import math
import sys
from dataclasses import dataclass
from typing import Any

from cutline.core.costs import Costs, how_to_give_costs, scaled
from cutline.core.errors import InputError, option, quote
from cutline.core.sample import Sample
from cutline.decisions.calibration import Calibrator
from cutline.decisions.goal import LIMITS, Goal
from cutline.decisions.policy.document import Document, RowCost
from cutline.decisions.queue.rule import QueueRule, weekly
from cutline.sources.groups import Calendar


@dataclass(frozen=True)
class Terms:
    """What a policy says to do."""

    document: Document
    queue: QueueRule | None
    calendar: Calendar

    @classmethod
    def of(cls, document: Document) -> "Terms":
        """Interpret a document, or refuse a queue that cannot be run."""
        rule = document.rule
        if rule.kind == "threshold":
            return cls(document, None, Calendar())
        capacities = weekly(
            rule.capacity if isinstance(rule.capacity, int) else dict(rule.capacity)
        )
        settings = rule.model_dump(exclude={"kind", "capacity", "calibration", "min_score"})
        settings["threshold"] = math.inf if rule.min_score == sys.float_info.max else rule.min_score
        return cls(document, QueueRule(capacities, **settings), Calendar(rule.per, rule.timezone))

    @property
    def by_saving(self) -> bool:
        """Whether rows are ranked by expected saving."""
        return self.document.rule.rank_by == "expected-loss"

    @property
    def threshold(self) -> float:
        """The threshold of a policy that is no queue."""
        rule = self.document.rule
        return math.inf if rule.kind == "queue" or rule.threshold is None else rule.threshold

    @property
    def goal(self) -> Goal:
        """What was optimised, and under which limits."""
        aim = self.document.goal
        limits = {name: value for name in LIMITS if (value := getattr(aim, name)) is not None}
        return Goal(limits, aim.maximize, aim.confidence, aim.exact)

    @property
    def costs(self) -> dict[str, float | str | None]:
        """Each cost as `Costs` takes it, or `None` where it was an array. Empty without costs."""
        return {
            cell: scaled(cost.column, cost.times) if isinstance(cost, RowCost) else cost
            for cell, cost in self.document.costs or ()
        }

    def own_costs(self, data: Any) -> Costs | None:
        """Return the policy's costs for new rows, or refuse if those rows' costs are unknown."""
        costs = self.costs
        for cell, cost in costs.items():
            if cost is None or (isinstance(cost, str) and data is None):
                source = f" (column {quote(cost)}), so pass data= or" if cost else ", so"
                raise InputError(
                    f"The policy's cost {cell} varies by row{source} give the new rows' costs, "
                    f"in the way of {how_to_give_costs()}."
                )
        return Costs(**costs) if costs else None

    def column(self, role: str, given: Any, data: Any) -> Any:
        """Return what the user gave for a role, or else the policy's column for it."""
        if given is not None:
            return given
        if data is None or (name := getattr(self.document.columns, role)) is None:
            argument = (
                option(role) if role in ("time", "entity") or data is not None else role + "s"
            )
            raise InputError(f"This policy needs each row's {role}. Give {argument}.")
        return name

    def probabilities(self, rows: Sample) -> Sample:
        """Return rows scored as the policy's ranking needs them."""
        knots = self.document.rule.calibration
        if knots is not None:
            return Calibrator(knots.scores, knots.probabilities).rescored(rows)
        if self.by_saving and (rows.span[0] < 0 or rows.span[1] > 1):
            raise InputError(
                "This policy takes its scores as probabilities, but these run from "
                f"{rows.span[0]:.4g} to {rows.span[1]:.4g}. "
                "Give the same kind of score, or decide anew."
            )
        return rows
