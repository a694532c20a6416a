"""An exact description of how scores do on a file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cutline.assessment.alternatives.reranking import saved_by_paying_rows
from cutline.assessment.groups import Flags, GroupCounts, by_segment, straddled
from cutline.assessment.tables import uncertainty
from cutline.assessment.tables.cutoffs import require_probabilities
from cutline.assessment.tables.parity import Group, parity
from cutline.assessment.tables.volume import Amounts, Volume, at_traffic
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option
from cutline.core.money.costs import missing_costs
from cutline.core.numeric.arrays import Bools
from cutline.core.output.result import plain
from cutline.core.rows.sample import Sample, flag
from cutline.core.rows.source import Source
from cutline.metrics import sweep as sweeps
from cutline.metrics.areas import AREAS, error_bounds
from cutline.metrics.completeness import Labels
from cutline.metrics.counts import sweep as sweep_of
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point, Sweep
from cutline.metrics.thresholds import grid
from cutline.results.answer import Answer, context_of, worded
from cutline.results.fields import DIAGNOSTIC, Diagnostics, Field, FieldContext, FieldTables
from cutline.results.points import (
    OperatingPoint,
    Segment,
    TopK,
    named_points_frame,
    operating_point,
    points_frame,
    segment_points,
    top_k_point,
)
from cutline.results.questions import EvaluationContext, Questions, Reported

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Evaluation(Answer[EvaluationContext], FieldTables):
    """Every threshold's counts and cost on one set of rows. Each answer is computed on request."""

    _data: ScoredData
    _questions: Questions
    _shown: tuple[Field, ...] = ()

    @property
    def rows(self) -> float:
        """The number of rows, each counted by its weight."""
        return self._data.rows

    @property
    def positives(self) -> float:
        """The number of positives, each counted by its weight."""
        return self._data.positives

    @property
    def prevalence(self) -> float:
        """The share of positives: also the average precision of a random model."""
        return self.positives / self.rows

    @cached_property
    def roc_auc(self) -> float:
        """The chance that a positive outscores a negative, a tie counting one half."""
        return self._data.area("roc_auc")

    @cached_property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, as a step sum."""
        return self._data.area("average_precision")

    @cached_property
    def pr_auc(self) -> float:
        """The area under the precision-recall curve, by trapezoids from recall 0, precision 1."""
        return self._data.area("pr_auc")

    @property
    def gini(self) -> float:
        """Twice ROC-AUC, less 1."""
        return 2 * self.roc_auc - 1

    @cached_property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest gap between the classes' distributions."""
        if not self._data.has_both_classes:
            return math.nan
        return float(np.abs(sweep_of(self._data.tally.slots).youden).max())

    @cached_property
    def diagnostics(self) -> tuple[Diagnostics, ...]:
        """At each threshold asked about, or at the first rule, or at the highest Youden's J."""
        data, marked = self._data, self._marked
        best = None if marked else self._point(data.sweep.best("youden"))
        resampling, found = data.resampling(self._questions.seed), []
        for threshold in [best.threshold] if best else marked:
            estimate = uncertainty.at(data, resampling, data.direction.from_user_units(threshold))
            found.append(Diagnostics(threshold, {name: estimate(name) for name in DIAGNOSTIC}))
        return tuple(found)

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """Each segment of `by`: its size, its alert rate, and its pass rate against the highest."""
        if not self.segments:
            return ()
        return parity(self._by_segment, self._data, *self._treated, self._questions.seed)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        return worded(self._data.notes)

    @property
    def labels(self) -> Labels | None:
        """How complete the labels are, where they come late or never."""
        labels = self._data.completeness
        return labels and labels.summary()

    @property
    def segments(self) -> tuple[Segment, ...]:
        """How the first rule asked about does in each segment of `by`."""
        return self._reported.segments

    @cached_property
    def volume(self) -> Volume | None:
        """What the first rule asked about comes to at the real traffic, if that was given."""
        if (traffic := self._data.origin.traffic) is None:
            return None
        rule = self._rule_for(f"{option('volume')} shows what one rule comes to at that traffic.")
        at: dict[str, Any] = (
            {"k": rule.k} if isinstance(rule, TopK) else {"threshold": rule.threshold}
        )
        cost = self.interval("cost", **at) if self._data.prices else None
        return at_traffic(Amounts(self.rows, cost, None, self.interval("alerts", **at)), traffic)

    def at(self, threshold: float) -> OperatingPoint:
        """Return what flagging the scores from `threshold` onwards does."""
        return self._at(checks.threshold(threshold))[0]

    def min_cost(self) -> OperatingPoint:
        """Return the cheapest threshold on these rows, which may be to flag nothing."""
        if not self._data.prices:
            raise missing_costs("The cheapest threshold")
        return cast(OperatingPoint, self._point(self._data.sweep.best("cost")))

    def top_k(self, k: float) -> TopK:
        """Return what the `k` highest-scoring rows catch."""
        return self._top(checks.amount("top_k", k))[0]

    def recall_at_precision(self, floor: float) -> OperatingPoint | None:
        """Return the point of highest recall whose precision is at least `floor`, if any is."""
        return self._found(sweeps.recall_at_precision, checks.share("min_precision", floor))

    def precision_at_recall(self, floor: float) -> OperatingPoint | None:
        """Return the point of highest precision whose recall is at least `floor`, if any is."""
        return self._found(sweeps.precision_at_recall, checks.share("min_recall", floor))

    def table(self, step: float | None = None) -> "pl.DataFrame":
        """Return one operating point a row, from the fewest alerts to the most.

        The thresholds are "flag nothing" and every distinct score, or the multiples of `step`.
        """
        data = self._data
        if step is None:
            tally, shown = data.tallied.complete(), slice(0, -1)
        else:
            low, high = (0.0, 1.0) if data.is_unit_scale else data.span
            points = grid(low, high, checks.amount("step", step, zero=False))
            points = points[points <= 1] if data.is_unit_scale else points
            tally, shown = data.tallied.count(data.direction.from_user_units(points)), slice(1, -1)
        sweep = Sweep(tally, self._data.sweep.lowest)
        thresholds = data.direction.to_user_units(sweep.thresholds[shown])
        return points_frame(
            sweep.counts[shown].at_risk(data.risk(thresholds)), {"threshold": thresholds}
        )

    def interval(
        self,
        measure: str,
        level: float = 0.95,
        *,
        threshold: float | None = None,
        k: float | None = None,
        floor: float | None = None,
        bootstrap: bool = False,
        replicates: int = 1000,
        seed: int | None = None,
    ) -> Estimate:
        """Return a figure with its interval.

        `measure` is an area or "min_cost"; "recall_at_precision" or "precision_at_recall", with
        `floor`; or any metric of an operating point, such as "precision" or "npv", with
        `threshold` or `k`. ROC-AUC gets DeLong's interval unless `bootstrap` is set.
        """
        checks.choice("measure", measure, uncertainty.MEASURES)
        data = self._data
        resampling = data.resampling(
            self._questions.seed if seed is None else checks.whole("seed", seed),
            checks.share("level", level, ends=False),
            uncertainty.checked_replicates(replicates),
        )
        given = {"threshold": threshold, "k": k, "floor": floor}
        uncertainty.check_arguments(measure, [name for name in given if given[name] is not None])
        if measure in ("cost", "min_cost") and not data.prices:
            raise missing_costs("The cost")
        if measure == "value_recall" and not data.prices:
            raise missing_costs("The share of the money that is caught")
        if measure == "net_benefit":
            require_probabilities(data)
        if measure == "gini":
            auc = self.interval(
                "roc_auc", level, bootstrap=bootstrap, replicates=replicates, seed=seed
            )
            return Estimate(*(2 * end - 1 for end in astuple(auc)))
        if threshold is not None:
            cut = data.direction.from_user_units(checks.threshold(threshold))
            return uncertainty.at(data, resampling, cut)(measure)
        if k is not None:
            top = data.top_k(checks.amount("top_k", k))[0]
            return uncertainty.in_top(data, resampling, top, measure)
        if floor is not None:
            return uncertainty.at_floor(data, resampling, measure, checks.share("floor", floor))
        if measure == "roc_auc" and not bootstrap:
            return uncertainty.delong(data, resampling.level)
        return uncertainty.overall(data, resampling, measure)

    def to_frame(self) -> "pl.DataFrame":
        """Return the operating point of each `rule` that the evaluation reports, one a row.

        They are the cheapest threshold, each threshold, floor and top k that was asked about, and
        the baselines. With no costs and no questions, it is the whole of `table()`.
        """
        named = self._reported.points
        return named_points_frame("rule", named) if named else self.table()

    def to_dict(self) -> dict[str, Any]:
        """Return the evaluation in strict JSON's types, as `--json` prints it."""
        areas = {name: getattr(self, name) for name in (*AREAS, "ks", "gini")}
        chance = {"roc_auc": 0.5, "average_precision": self.prevalence, "pr_auc": self.prevalence}
        overview = {**self._context.summary(), **areas, "random": chance}
        return {
            **plain(overview),
            **self._reported.to_dict(),
            **self._tables(),
            "min_cost_intervals": plain(min_cost_intervals(self)),
            "f1_loss": self._reported.f1_loss,
            "volume": plain(self.volume),
            "labels": plain(self.labels),
            "notes": list(self.notes),
        }

    @cached_property
    def _context(self) -> EvaluationContext:
        return EvaluationContext(self._data, self._reported, self._rule)

    @cached_property
    def _fields(self) -> FieldContext:
        found, marked = self._reported, self._marked
        shown = [*found.at, *found.top_k, found.min_cost, *self._at_floors]
        shown += [found.baselines.get(name) for name in ("half", "best_f1")]
        exact = [point.threshold for point in shown if point]
        if "clinic" in self._shown:
            exact += [each.threshold for each in self.diagnostics]
        point = self.at(marked[0]) if marked else None
        return FieldContext(self._data, self._shown, marked, tuple(exact), point)

    @property
    def _marked(self) -> tuple[float, ...]:
        rules = self._reported.at or filter(None, [self._rule])
        return tuple(rule.threshold for rule in rules)

    @property
    def _scored(self) -> ScoredData:
        return self._data

    def _found(self, search: Callable[..., Any], floor: float) -> OperatingPoint | None:
        return self._point(self._data.sweep.find(lambda counts: search(counts, floor)))

    def _point(self, point: Point | None) -> OperatingPoint | None:
        return point and operating_point(point, self._data)

    def _at(self, *thresholds: float) -> list[OperatingPoint]:
        direction = self._data.direction
        points = self._data.at(*map(direction.from_user_units, thresholds))
        return [operating_point(point, self._data) for point in points]

    def _top(self, *ks: float) -> list[TopK]:
        tops = zip(self._data.top_k(*ks), ks, strict=True)
        return [top_k_point(top, k, self._data.direction) for top, k in tops]

    @cached_property
    def _reported(self) -> Reported:
        """The answers that are printed."""
        asked, data = self._questions, self._data
        cheapest = self.min_cost() if data.prices else None
        half = [0.5] if cheapest and data.is_unit_scale else []
        points = self._at(*asked.thresholds, *half)
        at = tuple(points[: len(asked.thresholds)])
        top = tuple(self._top(*asked.top_k))
        by_precision, by_recall = self._at_floors
        most_precise = self._point(self._data.sweep.best("precision"))
        coarse = data.is_coarse
        return Reported(
            at=at,
            top_k=top,
            min_cost=cheapest,
            baselines=self._baselines(points[len(at) :]) if cheapest else {},
            min_precision=asked.min_precision,
            recall_at_precision=by_precision,
            best_precision=most_precise.precision if most_precise else math.nan,
            min_recall=asked.min_recall,
            precision_at_recall=by_recall,
            intervals=self._intervals(at, top) if asked.intervals else {},
            error_bounds=error_bounds(self._data.sweep.counts, data.tally.ties) if coarse else {},
            segments=self._segments(),
            expected_loss_saving=saved_by_paying_rows(self._data),
        )

    def _baselines(self, half: list[OperatingPoint]) -> dict[str, OperatingPoint]:
        sweep = self._data.sweep
        points = {
            "half": half[0] if half else None,
            "nothing": self._point(Point(math.inf, sweep.ends[0])),
            "everything": self._point(Point(sweep.lowest, sweep.ends[1])),
            "best_f1": self._point(sweep.best("f1")) if self.positives else None,
        }
        return {name: found for name, found in points.items() if found}

    def _intervals(
        self, at: tuple[OperatingPoint, ...], top: tuple[TopK, ...]
    ) -> dict[str, Estimate]:
        asked, data = self._questions, self._data
        priced = ["cost"] if data.prices else []
        found = {name: self.interval(name) for name in AREAS}
        if priced:
            found["min_cost"] = self.interval("min_cost")
        floors = {
            "recall_at_precision": asked.min_precision,
            "precision_at_recall": asked.min_recall,
        }
        found |= {name: self.interval(name, floor=f) for name, f in floors.items() if f is not None}
        resampling = data.resampling(asked.seed)
        estimate: Callable[[str], Estimate]
        for rule in (*at, *top):
            if isinstance(rule, TopK):
                place = f"in_top_{rule.k}"
                estimate = partial(uncertainty.in_top, data, resampling, data.top_k(rule.k)[0])
            else:
                place = f"at_{rule.threshold}"
                estimate = uncertainty.at(
                    data, resampling, data.direction.from_user_units(rule.threshold)
                )
            found |= {
                f"{name}_{place}": estimate(name)
                for name in ("precision", "recall", *priced, "specificity", "npv")
            }
        return found

    @cached_property
    def _at_floors(self) -> list[OperatingPoint | None]:
        searches = (self.recall_at_precision, self.precision_at_recall)
        floors = (self._questions.min_precision, self._questions.min_recall)
        return [None if f is None else find(f) for find, f in zip(searches, floors, strict=True)]

    @cached_property
    def _rule(self) -> OperatingPoint | None:
        """The first rule that was asked about."""
        asked = self._questions
        if asked.thresholds:
            return self.at(asked.thresholds[0])
        if self._data.prices:
            return self.min_cost()
        return next(filter(None, [*self._at_floors, *self._top(*asked.top_k[:1])]), None)

    def _rule_for(self, purpose: str) -> OperatingPoint:
        """Return the first rule that was asked about, or refuse an argument that needs one."""
        if self._rule is None:
            ways = listing(["costs", option("threshold"), "a floor that can be met"], "or")
            raise InputError(f"{purpose} Give {ways}.")
        return self._rule

    @cached_property
    def _treated(self) -> tuple[Source, Flags]:
        """The rows under that rule, and which of them it flags."""
        rule = self._rule_for(f"{option('by')} shows how one rule does in each segment.")
        source, cut = self._data.source, self._data.direction.from_user_units(rule.threshold)
        if isinstance(rule, TopK) and (share := self._data.top_k(rule.k)[0].share) < 1:
            source = source.rowwise(partial(straddled, cut=cut, share=share))
        return source, partial(_reaches, cut)

    @cached_property
    def _by_segment(self) -> Mapping[str, GroupCounts]:
        return by_segment(*self._treated)

    def _segments(self) -> tuple[Segment, ...]:
        if "segment" not in self._data.origin.columns:
            return ()
        asked = {name: getattr(self._questions, name) for name in ("min_precision", "min_recall")}
        floors = {name: floor for name, floor in asked.items() if floor is not None}
        return segment_points(self._by_segment, cast(OperatingPoint, self._rule).threshold, floors)


def min_cost_intervals(evaluation: Evaluation) -> Mapping[str, Estimate]:
    """Return the precision, recall and cost at the cheapest threshold, if that flags anything."""
    best = context_of(evaluation).reported.min_cost
    if best is None or not best.alerts:
        return {}
    measures = ("precision", "recall", "cost")
    return {name: evaluation.interval(name, threshold=best.threshold) for name in measures}


def _reaches(cut: float, rows: Sample) -> Bools:
    return flag(rows.scores, cut)
