"""A rule with several actions, and what to expect of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from cutline.assessment.actions import ActionPerformance
from cutline.assessment.alternatives import actions as alternatives
from cutline.assessment.alternatives.actions import CapacityWorth
from cutline.assessment.alternatives.live import live_fit
from cutline.assessment.gain import gain
from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.assessment.tables.grid import GridCell, grid_of
from cutline.core.messages.findings import Finding
from cutline.core.output.result import Result, plain, tidy
from cutline.fitting.actions import ActionFit
from cutline.fitting.least_cost import LeastCostFit
from cutline.metrics.estimate import Estimate
from cutline.results.answer import context_of, worded
from cutline.results.decision import too_few
from cutline.results.points import Segment, segment_points
from cutline.results.recommendation import Recommendation, RuleContext
from cutline.rules.bands import Bands
from cutline.rules.least_cost import LeastCost
from cutline.rules.rankings import RankBy

if TYPE_CHECKING:
    import polars as pl

_OF_A_LIVE_RULE = ("cost", "expected_cost", "forecast_cost", "actions", "outcome")


@dataclass(frozen=True)
class Action(Result):
    """The rows that got one action: how many, how many of each class, and what they cost."""

    rows: float
    counts: Mapping[str, float]
    cost: float
    capacity: int | Mapping[str, int] | None


@dataclass(frozen=True)
class Band(Result):
    """The scores that get an action. Its riskier end is open, and its other end is its own."""

    action: str
    low: float
    high: float


@dataclass(frozen=True)
class Pair(Result):
    """The best rule with just two of the actions: its cost on these rows, and on new data."""

    actions: tuple[str, ...]
    cost: float
    expected_cost: float


class TriageContext(RuleContext):
    """What a presenter may know of a triage, and the what-ifs that its page holds."""

    rule: Bands | LeastCost

    @cached_property
    def live_answer(self) -> "Triage | None":
        """What the live rule does on these rows, if the answer is shown with it."""
        live = live_fit(self._future) if self.live else None
        return Triage(live) if live else None

    def resized(self, action: str, capacity: int) -> "Triage | None":
        """Return the answer with another capacity for an action, if its limits can hold."""
        return self._answer(alternatives.resized(self._future, action, capacity))

    def repriced(self, action: str, factor: float) -> "Triage | None":
        """Return the answer with an action's costs multiplied, if its limits can hold."""
        return self._answer(alternatives.repriced(self._future, action, factor))

    def _answer(self, other: OutOfSample | None) -> "Triage | None":
        if other is None:
            return None
        live = self.live_instead(other)
        return None if self.live and live is None else Triage(other, _live=live)


@dataclass(frozen=True, eq=False)
class Triage(Recommendation[TriageContext]):
    """Which action each row gets. Estimates are means on new data, with 95% intervals."""

    _in_json = (
        *("cost", "expected_cost", "actions", "bands", "outcome", "saving", "pairs", "unused"),
        *("capacity_worth", "most_probable_cost", "binding", "limit_prices", "segment_saving"),
        *("grid", "segments", "notes"),
    )

    @property
    def cost(self) -> float:
        """What the rule costs on these rows."""
        return float(self._future.counts.cost)

    @property
    def expected_cost(self) -> Estimate:
        """The mean cost of as many new rows."""
        return self._future.reported(self._future.expected["cost"])

    @cached_property
    def actions(self) -> Mapping[str, Action]:
        """The rows that got each action: how many, of which classes, and at what cost."""
        costs, capacity = self._performance.action_costs, self._fit.rule.capacity
        capacities = capacity.by_action() if capacity else {}
        return {
            name: Action(
                tidy(sum(counts.values())),
                {label: tidy(rows) for label, rows in counts.items()},
                costs[name],
                capacities.get(name),
            )
            for name, counts in self._performance.by_action.items()
        }

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        """Each action's scores, from the lowest. Empty where rows go by their expected costs."""
        rule, to_user_units = self._fit.rule, self._fit.data.direction.to_user_units
        bands = [
            Band(name, *sorted(map(to_user_units, ends)))
            for name in rule.actions
            if (ends := rule.ends(name))
        ]
        return tuple(sorted(bands, key=lambda band: band.low))

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """What the rule does in each segment of `by`."""
        return segment_points(self._performance.segments, math.nan, {})

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        data = self._fit.data
        notes = [*self._future.notes, *too_few(data), *_thin_classes(self._performance)]
        return worded(notes, data.origin.money)

    @property
    def rank_by(self) -> RankBy:
        """Whether the rows go by their scores, or by their expected costs."""
        return "expected-loss" if self._fit.rule.needs.costs else "score"

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The best rule with each two of the actions, the cheapest on new data first."""
        return tuple(
            Pair(each.fit.rule.needs.actions, float(each.counts.cost), each.mean("cost"))
            for each in self._pairs
        )

    @cached_property
    def saving(self) -> Estimate | None:
        """What the rule saves on new data against the best rule with two actions."""
        return gain(self._pairs[0], self._future, "cost") if self._pairs else None

    @cached_property
    def unused(self) -> Mapping[str, float]:
        """For each action that is never worth taking, how far its cost for a row must fall."""
        idle = [name for name, own in self.actions.items() if not own.rows and own.capacity != 0]
        return {
            name: self._fit.shortfall(name) for name in idle if name not in self._fit.goal.max_rate
        }

    @cached_property
    def capacity_worth(self) -> Mapping[str, CapacityWorth]:
        """What other capacities of each limited action would have cost."""
        return {
            name: alternatives.capacity_worth(self._future, name) for name in self._fit.rule.sizes
        }

    @cached_property
    def limit_prices(self) -> Mapping[str, float]:
        """What each limit that moved the rule adds to the cost on these rows."""
        return self._fit.limit_prices

    @property
    def binding(self) -> tuple[str, ...]:
        """The limits that moved the rule: "min_recall", or such as "max_rate:decline"."""
        return tuple(self.limit_prices)

    @cached_property
    def segment_saving(self) -> Estimate | None:
        """What a calibration for each segment saves on new data against one for all."""
        common = self._fit.common if isinstance(self._fit, LeastCostFit) else None
        return gain(expect(common, self._future.seed), self._future, "cost") if common else None

    @cached_property
    def grid(self) -> tuple[GridCell, ...]:
        """The action at a few scores and amounts or, under a capacity, what such rows got."""
        return grid_of(self._performance)

    @cached_property
    def most_probable_cost(self) -> float | None:
        """What giving each row its most probable class would cost, if each class is an action."""
        return alternatives.most_probable_cost(self._fit)

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each `action`: its `rows`, their count in each class, and their `cost`.

        The column of a class is named `rows_` and the class.
        """
        import polars as pl

        rows = [
            {
                "action": name,
                "rows": action.rows,
                **{f"rows_{label}": count for label, count in action.counts.items()},
                "cost": action.cost,
            }
            for name, action in self.actions.items()
        ]
        return pl.DataFrame(rows, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        """Return the answer in strict JSON's types, as `--json` prints it."""
        whole = super().to_dict()
        if live := self._context.live_answer:
            whole["live"] |= plain({name: getattr(live, name) for name in _OF_A_LIVE_RULE})
        return {
            **whole,
            "per": self._fit.rule.needs.per,
            "goal": self._fit.goal.fields(),
        }

    @cached_property
    def _context(self) -> TriageContext:
        return TriageContext(self._future, self._live)

    @property
    def _performance(self) -> ActionPerformance:
        return cast(ActionPerformance, self._future.performance)

    @property
    def _fit(self) -> ActionFit:
        return cast(ActionFit, self._future.fit)

    @property
    def _rival(self) -> OutOfSample | None:
        return self._pairs[0] if self._pairs else None

    @cached_property
    def _pairs(self) -> list[OutOfSample]:
        return alternatives.with_two_actions(self._fit, self._future.seed)


def to_be_saved(triage: Triage) -> Triage:
    """Return the answer whose rule is the advice: that of the live rule, if that was asked for."""
    return context_of(triage).live_answer or triage


def _thin_classes(own: ActionPerformance) -> list[Finding]:
    sizes = {c: sum(counts[c] for counts in own.by_action.values()) for c in own.classes}
    return [
        Finding("thin_class", label=label, rows=rows, wanted=FEW_POSITIVES)
        for label, rows in sizes.items()
        if rows < FEW_POSITIVES and len(sizes) > 2
    ]
