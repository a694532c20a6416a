"""An exact description of how scores do on a file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cutline.core import checks
from cutline.core.costs import missing_costs
from cutline.core.errors import InputError, listing, option
from cutline.core.result import Answer, Result, plain
from cutline.core.sample import Sample, flag_shares
from cutline.decisions import ranking, uncertainty
from cutline.decisions.evidence import Evidence
from cutline.metrics import sweep as sweeps
from cutline.metrics.areas import AREAS
from cutline.metrics.bounds import error_bounds
from cutline.metrics.points import Estimate, OperatingPoint, TopK, point
from cutline.metrics.segments import Segment, segments
from cutline.metrics.sweep import Sweep
from cutline.metrics.thresholds import grid

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Questions:
    """What the user asked besides the areas and the cheapest threshold."""

    thresholds: tuple[float, ...] = ()
    top_k: tuple[float, ...] = ()
    min_precision: float | None = None
    min_recall: float | None = None
    intervals: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Findings(Result):
    """The answers that an evaluation prints. Those that were not asked for are empty."""

    at: tuple[OperatingPoint, ...]
    top_k: tuple[TopK, ...]
    min_cost: OperatingPoint | None
    #: What the cheapest threshold is set beside: "half", "nothing", "everything" and "best_f1".
    baselines: Mapping[str, OperatingPoint]
    min_precision: float | None
    recall_at_precision: OperatingPoint | None
    #: The highest precision at any threshold: the most that a floor can ask.
    best_precision: float
    min_recall: float | None
    precision_at_recall: OperatingPoint | None
    intervals: Mapping[str, Estimate]
    error_bounds: Mapping[str, Estimate]
    segments: tuple[Segment, ...]
    #: What ranking by expected loss would take off the least cost, where costs vary by row.
    expected_loss_saving: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Answer):
    """Every threshold's counts and cost on one set of rows. Each answer is computed on request."""

    _evidence: Evidence
    _questions: Questions

    @property
    def rows(self) -> float:
        """The number of rows, each counted by its weight."""
        return self._evidence.rows

    @property
    def positives(self) -> float:
        """The number of positives, each counted by its weight."""
        return self._evidence.positives

    @property
    def prevalence(self) -> float:
        """The share of positives: also the average precision of a random model."""
        return self.positives / self.rows

    @cached_property
    def roc_auc(self) -> float:
        """The chance that a positive outscores a negative, a tie counting one half."""
        return self._evidence.area("roc_auc")

    @cached_property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, as a step sum."""
        return self._evidence.area("average_precision")

    @cached_property
    def pr_auc(self) -> float:
        """The area under the precision-recall curve, by trapezoids from recall 0, precision 1."""
        return self._evidence.area("pr_auc")

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        return tuple(self._evidence.notes)

    @property
    def segments(self) -> tuple[Segment, ...]:
        """How the first rule asked about does in each segment of `by`."""
        return self._findings.segments

    def at(self, threshold: float) -> OperatingPoint:
        """Return what flagging the scores at or above `threshold` does."""
        return self._evidence.at(checks.threshold(threshold))[0]

    def min_cost(self) -> OperatingPoint:
        """Return the cheapest threshold on these rows, which may be to flag nothing."""
        if not self._evidence.prices:
            raise missing_costs("The cheapest threshold")
        return cast(OperatingPoint, self._sweep.best("cost"))

    def top_k(self, k: float) -> TopK:
        """Return what the `k` highest-scoring rows catch."""
        return self._evidence.top_k(checks.amount("top_k", k))[0]

    def recall_at_precision(self, floor: float) -> OperatingPoint | None:
        """Return the point of highest recall whose precision is at least `floor`, if any is."""
        return self._found(sweeps.recall_at_precision, checks.share("min_precision", floor))

    def precision_at_recall(self, floor: float) -> OperatingPoint | None:
        """Return the point of highest precision whose recall is at least `floor`, if any is."""
        return self._found(sweeps.precision_at_recall, checks.share("min_recall", floor))

    def table(self, step: float | None = None) -> "pl.DataFrame":
        """Return one operating point a row, highest threshold first.

        The thresholds are "flag nothing" and every distinct score, or the multiples of `step`.
        """
        ledger = self._evidence.ledger
        if step is not None:
            points = grid(ledger, checks.amount("step", step, zero=False))
            return Sweep(ledger.count(points), self._sweep.lowest).frame()[1:]
        return Sweep(ledger.complete(), self._sweep.lowest).frame()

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
        `floor`; or "precision", "recall", "fpr", "f1", "mcc", "lift", "alerts" or "cost", with
        `threshold` or `k`. ROC-AUC gets DeLong's interval unless `bootstrap` is set.
        """
        checks.choice("measure", measure, uncertainty.MEASURES)
        evidence = self._evidence
        resampling = evidence.resampling(
            self._questions.seed if seed is None else checks.whole("seed", seed),
            checks.share("level", level, ends=False),
            uncertainty.checked_replicates(replicates),
        )
        given = {"threshold": threshold, "k": k, "floor": floor}
        uncertainty.check_arguments(measure, [name for name in given if given[name] is not None])
        if measure in ("cost", "min_cost") and not evidence.prices:
            raise missing_costs("The cost")
        if threshold is not None:
            return uncertainty.at(evidence, resampling, checks.threshold(threshold))(measure)
        if k is not None:
            return uncertainty.in_top(evidence, resampling, self.top_k(k), measure)
        if floor is not None:
            return uncertainty.at_floor(evidence, resampling, measure, checks.share("floor", floor))
        if measure == "roc_auc" and not bootstrap:
            return uncertainty.delong(evidence, resampling.level)
        return uncertainty.overall(evidence, resampling, measure)

    def to_dict(self) -> dict[str, Any]:
        """Return the evaluation in strict JSON's types, as `--json` prints it."""
        areas = {name: getattr(self, name) for name in AREAS}
        chance = {"roc_auc": 0.5, "average_precision": self.prevalence, "pr_auc": self.prevalence}
        overview = {**self._evidence.summary(), **areas, "random": chance}
        return {**plain(overview), **self._findings.to_dict(), "notes": list(self.notes)}

    @property
    def _sweep(self) -> Sweep:
        return self._evidence.sweep

    def _found(self, search: Callable[..., Any], floor: float) -> OperatingPoint | None:
        return self._sweep.find(lambda counts: search(counts, floor))

    @cached_property
    def _findings(self) -> Findings:
        asked, evidence = self._questions, self._evidence
        cheapest = self.min_cost() if evidence.prices else None
        half = [0.5] if cheapest and evidence.ledger.probabilities else []
        points = evidence.at(*asked.thresholds, *half)
        at = tuple(points[: len(asked.thresholds)])
        top = tuple(evidence.top_k(*asked.top_k))
        by_precision, by_recall = (
            None if floor is None else find(floor)
            for find, floor in (
                (self.recall_at_precision, asked.min_precision),
                (self.precision_at_recall, asked.min_recall),
            )
        )
        most_precise = self._sweep.best("precision")
        coarse = evidence.ledger.survey.lost_bits
        return Findings(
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
            error_bounds=error_bounds(self._sweep.counts, evidence.tally.ties) if coarse else {},
            segments=self._segments([*at, cheapest, by_precision, by_recall, *top]),
            expected_loss_saving=ranking.saving_at_best(evidence) if cheapest else None,
        )

    def _baselines(self, half: list[OperatingPoint]) -> dict[str, OperatingPoint]:
        sweep = self._sweep
        points = {
            "half": half[0] if half else None,
            "nothing": point(sweep.ends[0], math.inf),
            "everything": point(sweep.ends[1], sweep.lowest),
            "best_f1": sweep.best("f1") if self.positives else None,
        }
        return {name: found for name, found in points.items() if found}

    def _intervals(
        self, at: tuple[OperatingPoint, ...], top: tuple[TopK, ...]
    ) -> dict[str, Estimate]:
        asked, evidence = self._questions, self._evidence
        priced = ["cost"] if evidence.prices else []
        found = {name: self.interval(name) for name in AREAS}
        if priced:
            found["min_cost"] = self.interval("min_cost")
        floors = {
            "recall_at_precision": asked.min_precision,
            "precision_at_recall": asked.min_recall,
        }
        found |= {name: self.interval(name, floor=f) for name, f in floors.items() if f is not None}
        resampling = evidence.resampling(asked.seed)
        for rule in (*at, *top):
            if isinstance(rule, TopK):
                place = f"in_top_{rule.k}"
                estimate = partial(uncertainty.in_top, evidence, resampling, rule)
            else:
                place = f"at_{rule.threshold}"
                estimate = partial(uncertainty.at(evidence, resampling, rule.threshold))
            found |= {
                f"{name}_{place}": estimate(name) for name in ("precision", "recall", *priced)
            }
        return found

    def _segments(self, rules: list[OperatingPoint | None]) -> tuple[Segment, ...]:
        if "segment" not in self._evidence.origin.columns:
            return ()
        rule = next(filter(None, rules), None)
        if rule is None:
            ways = listing(["costs", option("threshold"), "a floor that can be met"], "or")
            raise InputError(
                f"{option('by')} shows how one rule does in each segment. Give {ways}."
            )
        floors = {"precision": self._questions.min_precision, "recall": self._questions.min_recall}
        part = 1.0
        if isinstance(rule, TopK) and rule.alerts:
            ends = self._evidence.at(math.nextafter(rule.threshold, math.inf), rule.threshold)
            part = (rule.alerts - ends[0].alerts) / (ends[1].alerts - ends[0].alerts)

        def flagged(rows: Sample) -> Any:
            return flag_shares(rows.scores, np.float64(rule.threshold), part)

        return segments(self._evidence.ledger.source, flagged, rule.threshold, floors)
