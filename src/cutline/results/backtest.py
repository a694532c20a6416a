"""What a rule would have cost, frozen, retuned and with hindsight."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Literal

from cutline.assessment.monitoring.backtest import History
from cutline.assessment.monitoring.limits import LimitCheck
from cutline.metrics.completeness import Labels
from cutline.metrics.counts import stacked
from cutline.metrics.estimate import Estimate
from cutline.results import points
from cutline.results.answer import Answer, worded
from cutline.results.context import Context

if TYPE_CHECKING:
    import polars as pl

WAYS = ("frozen", "retuned", "hindsight")


class BacktestContext(Context):
    """What a presenter may know of a backtest, besides its public attributes."""

    def __init__(self, history: History) -> None:
        super().__init__(history.data)
        self.plan = history.plan
        self.first_rule, self.last_rule = history.steps[0].rule, history.steps[-1].rule
        #: "frozen" or "retuned", if the limits clearly favour either.
        self.nearer_the_limits = history.nearer_the_limits
        #: "labels" or "limits", if for those no rule could be fitted after the first.
        self.never_retuned = history.never_retuned


@dataclass(frozen=True, eq=False)
class Backtest(Answer[BacktestContext]):
    """Every period but the first, under three ways of setting the rule."""

    _history: History

    _in_json = (
        *("frozen", "retuned", "hindsight", "saving", "saving_in", "verdict", "limits"),
        *("periods", "labels", "notes"),
    )

    @cached_property
    def frozen(self) -> points.OperatingPoint:
        """What the first rule does, kept throughout."""
        threshold = self._history.steps[0].rule.boundary
        return self._total("frozen", math.nan if threshold is None else threshold)

    @cached_property
    def retuned(self) -> points.OperatingPoint:
        """What the rule does, fitted again before each period."""
        return self._total("retuned")

    @cached_property
    def hindsight(self) -> points.OperatingPoint:
        """What each period's own best rule does."""
        return self._total("hindsight")

    @property
    def saving(self) -> Estimate:
        """What retuning gains over the frozen rule, with a 95% interval; `nan` if none was done."""
        return self._history.saving

    @property
    def saving_in(self) -> str:
        """The measure of `saving`: "cost", or the measure that is maximised."""
        return self._history.plan.goal.measure(self._history.data)

    @property
    def labels(self) -> Labels | None:
        """How complete the labels are, where they come late or never."""
        labels = self._history.data.completeness
        return labels and labels.summary()

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        data = self._history.data
        return worded([*data.notes, *self._history.notes], data.origin.money)

    @property
    def verdict(self) -> Literal["retune", "freeze", "unclear"]:
        """Whether retuning clearly does better than the frozen rule, or clearly worse."""
        if way := self._history.nearer_the_limits:  # A gain that comes of breaking a limit is none.
            return "retune" if way == "retuned" else "freeze"
        if self.saving.low > 0:
            return "unclear" if self._history.thin_start else "retune"
        return "freeze" if self.saving.high < 0 else "unclear"

    @property
    def limits(self) -> Mapping[str, Mapping[str, LimitCheck]]:
        """How each limit fared over all the periods, under "frozen" and under "retuned"."""
        return self._history.limits

    @cached_property
    def periods(self) -> "pl.DataFrame":
        """One row a period: the retuned rule's operating point, and the other two beside it."""
        steps, measure = self._history.steps, self.saving_in
        before = {
            **points.period_column([step.start for step in steps]),
            "threshold": [step.threshold for step in steps],
        }
        after: dict[str, Any] = {
            f"{way}_{measure}": [float(getattr(getattr(step, way), measure)) for step in steps]
            for way in ("frozen", "hindsight")
        }
        after |= {"refitted": [step.refitted for step in steps]}
        after |= points.coverage_columns(step.coverage for step in steps)
        return points.points_frame(stacked([step.retuned for step in steps]), before, after)

    def to_frame(self) -> "pl.DataFrame":
        """Return the operating point of each `rule`: "frozen", "retuned" and "hindsight"."""
        return points.named_points_frame("rule", ((way, getattr(self, way)) for way in WAYS))

    def to_dict(self) -> dict[str, Any]:
        """Return the backtest in strict JSON's types, as `--json` prints it."""
        context = self._context
        plan = {
            "first_rule": context.describe(context.first_rule),
            "last_rule": context.describe(context.last_rule),
            "every": context.plan.every,
            "window": context.plan.window,
            "goal": context.plan.goal.fields(),
        }
        return {**context.summary(), **plan, **super().to_dict()}

    @cached_property
    def _context(self) -> BacktestContext:
        return BacktestContext(self._history)

    def _total(self, way: str, threshold: float = math.nan) -> points.OperatingPoint:
        counts = reduce(operator.add, (getattr(step, way) for step in self._history.steps))
        return points.point_of(points.Total, counts, threshold)
