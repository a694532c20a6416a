"""A threshold that a team can commit to, and what to expect of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cutline.assessment.alternatives.agreed import best_instead, broken_limits
from cutline.assessment.alternatives.swaps import Swaps, swaps
from cutline.assessment.assess import assess
from cutline.assessment.gain import gain
from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.out_of_sample import expect
from cutline.assessment.performance import Performance
from cutline.assessment.tables.parity import Group, parity
from cutline.core.messages.findings import Finding, Note
from cutline.core.output.result import Result
from cutline.fitting import sensitivity
from cutline.fitting.fitted import AgreedFit
from cutline.fitting.goal import LIMITS
from cutline.fitting.rankings import ranked
from cutline.fitting.segments import SegmentFit
from cutline.fitting.threshold import ThresholdFit
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point
from cutline.results import points
from cutline.results.answer import worded
from cutline.results.decision_context import DecisionContext
from cutline.results.fields import DIAGNOSTIC, Diagnostics, Field, FieldContext, FieldTables
from cutline.results.points import OperatingPoint
from cutline.results.recommendation import Recommendation
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold

if TYPE_CHECKING:
    import polars as pl

#: The clinic's measures that get a correction of their own. The others follow from these.
_CORRECTED = ("recall", "specificity", "precision")


@dataclass(frozen=True)
class Adoption(Result):
    """How an agreed threshold stands against the goal."""

    #: What the threshold that the goal would give does on these rows. `None` if there is none.
    best: OperatingPoint | None
    #: What that one would gain on new data: in cost, or in the measure maximised.
    price: Estimate | None
    #: The limits that the agreed one does not meet.
    broken: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Decision(Recommendation[DecisionContext], FieldTables):
    """Where to cut. Estimates are means on new data of the same size, with 95% intervals."""

    _shown: tuple[Field, ...] = ()
    _today: Performance | None = None

    _in_json = (
        *("threshold", "point", "file_optimum", "binding", "limit_prices"),
        *("expected_cost", "expected_precision", "expected_recall", "expected_alerts"),
        *("expected_value_recall", "expected_in_goal", "expected_loss_saving", "miss_chances"),
        *("good_thresholds", "good_cost_ratios", "pin_down", "adoption"),
        *("current", "saving", "swaps", "thresholds", "segment_saving", "segments", "notes"),
    )

    @property
    def threshold(self) -> float:
        """Flag the rows from here onwards: by their score, or their expected saving.

        With `per_segment` it is the common threshold, for segments that were not seen.
        """
        fit = self._future.fit
        if isinstance(fit, SegmentFit):
            return fit.rule.within(None).boundary
        return self.point.threshold

    @cached_property
    def point(self) -> OperatingPoint:
        """What the rule does on these rows."""
        return self.outcome

    @property
    def expected_cost(self) -> Estimate | None:
        """The mean cost of as many new rows, where there are costs."""
        return self._future.expected.get("cost")

    @property
    def expected_precision(self) -> Estimate:
        """The share of alerts that will be real on new data."""
        return self._future.expected["precision"]

    @property
    def expected_recall(self) -> Estimate:
        """The share of positives that will be caught on new data."""
        return self._future.expected["recall"]

    @property
    def expected_alerts(self) -> Estimate:
        """The mean number of alerts on as many new rows."""
        return self._future.expected["alerts"]

    @cached_property
    def expected_value_recall(self) -> Estimate | None:
        """The share of the misses' cost that the rule will catch, where there are costs."""
        return self.expected_cost and self._future.estimate("value_recall")

    @cached_property
    def expected_in_goal(self) -> Mapping[str, Estimate]:
        """The other metrics that the goal limits or makes the most of, on new data."""
        future, goal = self._future, self._future.fit.goal
        names = [*(LIMITS[name].metric.name for name in goal.limits), goal.objective]
        return {n: future.estimate(n) for n in names if n not in future.expected and n != "cost"}

    @cached_property
    def limit_prices(self) -> Mapping[str, float]:
        """What each limit that moved the answer adds to the cost, or takes from the measure."""
        return self._future.fit.limit_prices

    @property
    def binding(self) -> tuple[str, ...]:
        """The limits that moved the answer."""
        return tuple(self.limit_prices)

    @cached_property
    def miss_chances(self) -> Mapping[str, float]:
        """The chance that each limit on a rate is missed in the long run, if none is guaranteed."""
        return {} if self._future.fit.goal.confidence else self._future.miss_chances()

    @cached_property
    def file_optimum(self) -> OperatingPoint:
        """What the threshold that is best on these rows alone does."""
        if (search := self._search) is None:
            return self.point
        choice = search.choice
        optimum = choice.sweep.point(choice.file_optimum)
        if search.searched:  # The forced rows count too.
            rule = Threshold.at(search.rule.ranking, optimum.cut)
            optimum = Point(optimum.cut, assess(rule, search.data).counts)
        return points.operating_point(optimum, choice.data)

    @cached_property
    def good_thresholds(self) -> tuple[float, float]:
        """The lowest and the highest threshold that are within 5% of the best."""
        if (search := self._search) is None:
            return math.nan, math.nan
        to_user_units = search.choice.data.direction.to_user_units
        low, high = sorted(map(to_user_units, sensitivity.good_cuts(search.choice)))
        return low, high

    @cached_property
    def good_cost_ratios(self) -> tuple[float, float] | None:
        """The ratios of a miss to a false alarm for which the threshold is within 5% of best."""
        fit = self._future.fit
        return sensitivity.good_cost_ratios(fit.choice) if isinstance(fit, ThresholdFit) else None

    @cached_property
    def pin_down(self) -> Mapping[str, float]:
        """How far knowing each of the costs' ranges would bring `worst_regret` down, most first."""
        regret = self._context.regret
        return regret.pin_down() if regret else {}

    @cached_property
    def adoption(self) -> Adoption | None:
        """How the threshold stands against the goal, where it was given and not chosen."""
        future, fit, search = self._future, self._future.fit, self._search
        if not isinstance(fit, AgreedFit):
            return None
        broken = broken_limits(
            fit.rule.ranking.direction.from_user_units(self.threshold), fit.goal, self._ranked
        )
        if search is None:
            return Adoption(None, None, broken)
        best = expect(search, future.seed)
        price = gain(future, best, fit.goal.objective)
        return Adoption(points.outcome_of(best.performance), price, broken)

    @cached_property
    def current(self) -> OperatingPoint | None:
        """What today's threshold does on these rows."""
        return points.outcome_of(self._today) if self._today else None

    @cached_property
    def saving(self) -> Estimate | None:
        """What the rule saves on new data against today's threshold."""
        if self._today is None or self.expected_cost is None:
            return None
        return gain(self._today, self._future, "cost")

    @cached_property
    def swaps(self) -> Swaps | None:
        """The rows that the rule treats otherwise than today's threshold does."""
        if self._today is None:
            return None
        return swaps(self._today.rule, self._future.fit.rule, self._scored.source)

    @property
    def thresholds(self) -> Mapping[str, float]:
        """With `per_segment`, each segment's threshold."""
        fit = self._future.fit
        if not isinstance(fit, SegmentFit):
            return {}
        return {name: fit.rule.within(name).boundary for name in fit.rule.thresholds}

    @cached_property
    def segment_saving(self) -> Estimate | None:
        """With `per_segment`, what the thresholds gain on new data over the best single one."""
        future, fit = self._future, self._future.fit
        if not (isinstance(fit, SegmentFit) and fit.common):
            return None
        return gain(expect(fit.common, future.seed), future, fit.goal.objective)

    @cached_property
    def segments(self) -> tuple[points.Segment, ...]:
        """What the rule does in each segment of `by` or, failing that, of `per_segment`."""
        future, limits = self._future, self._future.fit.goal.limits
        if not isinstance(future.fit, SegmentFit):
            return points.segment_points(future.performance.segments, self.threshold, limits)
        found = points.segment_points(future.performance.segments, math.nan, limits)
        return found or self._context.own_segments

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        future, segments = self._future, self.segments
        notes: list[Note] = [*future.notes, *too_few(self._scored)]
        if missing := sum(bool(s.missed_floors) and not s.too_small for s in segments):
            holds = all(future.fit.goal.masks(future.counts).values())
            kind = "floors_hold_overall" if holds else "floors_missed"
            notes.append(Finding(kind, missing=missing, segments=len(segments)))
        return worded(notes, self._scored.origin.money)

    @cached_property
    def diagnostics(self) -> tuple[Diagnostics, ...]:
        """Sensitivity, specificity, predictive values, likelihood ratios and Youden's J."""
        future = self._future
        measures = {
            name: future.estimate(name) if name in _CORRECTED else future.implied(name)
            for name in DIAGNOSTIC
        }
        return (Diagnostics(self.point.threshold, measures),)

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """Each segment of `by`: its size, its alert rate, and its pass rate against the highest."""
        run = self._future.performance
        return parity(run.segments, run.data, run.cases, run.flags, self._future.seed)

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each `measure`: its value `here`, and on new data.

        The value on new data is `expected`, from `low` to `high`. With `per_segment` the rows are
        instead each `segment`'s operating point under its own threshold.
        """
        import polars as pl

        if segments := self._context.own_segments:
            return points.named_points_frame("segment", ((s.segment, s) for s in segments))
        rows = [
            (name, getattr(self.point, name), estimate.value, estimate.low, estimate.high)
            for name, estimate in {**self._future.expected, **self.expected_in_goal}.items()
        ]
        figures = dict.fromkeys(("here", "expected", "low", "high"), pl.Float64)
        return pl.DataFrame(rows, schema={"measure": pl.String, **figures}, orient="row")

    def to_dict(self) -> dict[str, Any]:
        """Return the decision in strict JSON's types, as `--json` prints it."""
        more: dict[str, Any] = {"goal": self._future.fit.goal.fields(), **self._tables()}
        if self.point.cost is not None:
            more["nothing_cost"] = float(self._scored.sweep.ends.cost[0])
            more["over_file_optimum"] = self.point.cost - (self.file_optimum.cost or 0)
        return {**super().to_dict(), **more}

    @cached_property
    def _search(self) -> ThresholdFit | None:
        """The search along one sweep that gave the threshold, or would replace an agreed one."""
        fit = self._future.fit
        if isinstance(fit, AgreedFit):
            return best_instead(fit)
        return fit if isinstance(fit, ThresholdFit) else None

    @cached_property
    def _ranked(self) -> ScoredData:
        """The rows in the order that was decided on."""
        fit, search = self._future.fit, self._search
        return search.choice.data if search else ranked(fit.data, fit.rule.ranking)

    @cached_property
    def _context(self) -> DecisionContext:
        return DecisionContext(self._future, self._ranked)

    @cached_property
    def _fields(self) -> FieldContext:
        is_on_scores = self._future.fit.rule.is_one_threshold
        reported = reported_thresholds(self) if is_on_scores else self._marked
        return FieldContext(
            self._scored, self._shown, self._marked, reported, self.point, self.current
        )

    @property
    def _marked(self) -> tuple[float, ...]:
        marked = [self.threshold] if self.rank_by == "score" and not self.thresholds else []
        return (*marked, self.current.threshold) if self.current else tuple(marked)

    @property
    def _scored(self) -> ScoredData:
        return self._future.fit.data


def beside(
    decision: Decision, data: ScoredData, current: float | None, shown: tuple[Field, ...]
) -> Decision:
    """Return a decision on some rows set beside today's threshold, with the tables to show."""
    today = None
    if current is not None:
        rule = Threshold.at(ByScore.for_rows(data.origin), data.direction.from_user_units(current))
        today = Performance(rule, data)
    return replace(decision, _shown=shown, _today=today)


def reported_thresholds(decision: Decision) -> tuple[float, ...]:
    """Return the thresholds whose figures a decision gives, on the ranking that it uses."""
    shown = [decision.point, decision.file_optimum]
    if decision.adoption and decision.adoption.best:
        shown.append(decision.adoption.best)
    if decision.current and decision.rank_by == "score":
        shown.append(decision.current)
    return tuple(point.threshold for point in shown)


def too_few(data: ScoredData) -> list[Finding]:
    """Say so if a class has too few rows to decide on."""
    return [
        Finding("too_few", rows=rows, label=label, wanted=FEW_POSITIVES)
        for label, rows in zip(("positive", "negative"), data.observed, strict=True)
        if rows < FEW_POSITIVES
    ]
