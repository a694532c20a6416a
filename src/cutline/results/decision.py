"""A threshold that a team can commit to, and what to expect of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.labels import censoring
from cutline.assessment.threshold import ThresholdExpectation
from cutline.core.errors import counted
from cutline.core.result import plain
from cutline.fitting import sensitivity
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.results.context import Context
from cutline.results.fitted import FittedAnswer
from cutline.results.points import OperatingPoint, Segment, operating_point, segment_points


@dataclass(frozen=True, eq=False, repr=False)
class Decision(FittedAnswer):
    """Where to cut. Estimates are means on new data of the same size, with 95% intervals."""

    #: Flag the rows from here onwards: by their score, or their expected saving if ranked by that.
    threshold: float
    #: What the threshold does on these rows, and what the best one for these rows alone does.
    point: OperatingPoint
    file_optimum: OperatingPoint
    #: The limits that moved the answer, and what each adds to the cost or takes from the measure.
    binding: tuple[str, ...]
    limit_prices: Mapping[str, float]
    expected_cost: Estimate | None
    expected_precision: Estimate
    expected_recall: Estimate
    expected_alerts: Estimate
    #: The chance that each limit on a rate is missed in the long run. Empty under a guarantee.
    miss_chances: Mapping[str, float]
    #: The thresholds, and the miss-to-false-alarm cost ratios, within 5% of the best.
    good_thresholds: tuple[float, float]
    good_cost_ratios: tuple[float, float] | None
    segments: tuple[Segment, ...]
    notes: tuple[str, ...]
    _ranked: ScoredData
    #: With `per_segment`, each segment's threshold, and what they save on new data against one.
    thresholds: Mapping[str, float] = field(default_factory=dict)
    segment_saving: Estimate | None = None

    @classmethod
    def of(cls, expectation: ThresholdExpectation) -> "Decision":
        """Return the answer of a fitted threshold."""
        choice, goal, expected = expectation.choice, expectation.fit.goal, expectation.expected
        data, direction = expectation.fit.data, choice.data.direction
        point = operating_point(choice.point, direction)
        segments = segment_points(expectation.assessment.segments, point.threshold, goal.limits)
        low, high = sorted(map(direction.turn, sensitivity.good_cuts(choice)))
        return cls(
            threshold=point.threshold,
            point=point,
            file_optimum=operating_point(choice.sweep.point(choice.file_optimum), direction),
            binding=tuple(choice.limit_prices),
            limit_prices=choice.limit_prices,
            expected_cost=expected.get("cost"),
            expected_precision=expected["precision"],
            expected_recall=expected["recall"],
            expected_alerts=expected["alerts"],
            miss_chances={} if goal.confidence else expectation.miss_chances(),
            good_thresholds=(low, high),
            good_cost_ratios=sensitivity.good_cost_ratios(choice),
            segments=segments,
            notes=notes_on(data, segments),
            _expectation=expectation,
            _ranked=choice.data,
        )

    @cached_property
    def context(self) -> Context:
        """What a presenter may know of the rows, in the order that was decided on."""
        return Context(self._ranked)

    def to_dict(self) -> dict[str, Any]:
        """Return the decision in strict JSON's types, as `--json` prints it."""
        more = {
            "rank_by": self.rank_by,
            "calibration": self.calibration,
            "labels": self.labels,
            "goal": self.goal.fields(),
            "expected_loss_saving": self.expected_loss_saving,
        }
        return {**super().to_dict(), **plain({**more, **self.context.summary()})}


def too_few(observed: tuple[int, int]) -> list[str]:
    """Say so if a class has too few rows to decide on."""
    return [
        f"With {counted(rows, name)} there are too few to decide on: take this threshold as a "
        f"first guess, and decide again with {FEW_POSITIVES} or more."
        for name, rows in zip(("positive", "negative"), observed, strict=True)
        if rows < FEW_POSITIVES
    ]


def notes_on(data: ScoredData, segments: tuple[Segment, ...]) -> tuple[str, ...]:
    """Return what a reader should know before trusting a decision."""
    notes = [*data.notes, *censoring.hints(data), *too_few(data.observed)]
    if missing := sum(bool(s.missed_floors) and not s.too_small for s in segments):
        notes.append(f"The floors hold overall, but not in {missing} of {len(segments)} segments.")
    return tuple(notes)
