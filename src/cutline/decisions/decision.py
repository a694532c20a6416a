"""A threshold that a team can commit to, and what to expect of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cutline.core.errors import InfeasibleError, InputError, counted, option
from cutline.core.result import Answer, plain
from cutline.core.sample import Sample
from cutline.decisions import ranking, sensitivity
from cutline.decisions.calibration import Calibration
from cutline.decisions.choice import Choice
from cutline.decisions.evidence import Evidence
from cutline.decisions.expectation import Expectation
from cutline.decisions.goal import Goal
from cutline.decisions.ranking import RankBy
from cutline.metrics.points import Estimate, OperatingPoint
from cutline.metrics.segments import FEW_POSITIVES, Segment, segments

if TYPE_CHECKING:
    from cutline.decisions.policy.policy import Policy


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Answer):
    """Where to cut. Estimates are means on new data of the same size, with 95% intervals."""

    #: Flag the rows at or above this: their score, or their expected saving if ranked by that.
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
    rank_by: RankBy
    calibration: Calibration | None
    segments: tuple[Segment, ...]
    notes: tuple[str, ...]
    #: The rows in the order that was decided on.
    _evidence: Evidence
    _goal: Goal
    _expectation: Expectation

    @cached_property
    def policy(self) -> "Policy":
        """The decision as a rule that can be saved, applied and reviewed."""
        from cutline.decisions.policy.adoption import from_decision

        return from_decision(self)

    @cached_property
    def expected_loss_saving(self) -> float | None:
        """What ranking by expected loss would take off the expected cost, where costs vary."""
        if (
            self.rank_by != "score"
            or self._goal.maximize
            or not ranking.worth_trying(self._evidence)
        ):
            return None
        try:
            ranked = decide(self._evidence, self._goal, "expected-loss", self._expectation.seed)
        except (InfeasibleError, InputError):  # That ranking cannot keep the same promises.
            return None
        if self.expected_cost is None or ranked.expected_cost is None:
            return None
        return self.expected_cost.value - ranked.expected_cost.value

    def to_dict(self) -> dict[str, Any]:
        """Return the decision in strict JSON's types, as `--json` prints it."""
        more = {"goal": self._goal.fields(), "expected_loss_saving": self.expected_loss_saving}
        return {**super().to_dict(), **plain({**more, **self._evidence.summary()})}


def decide(evidence: Evidence, goal: Goal, rank_by: RankBy = "score", seed: int = 0) -> Decision:
    """Choose the threshold for a goal."""
    notes, calibration = [*evidence.notes, *_doubts(evidence)], None
    if rank_by == "expected-loss":
        evidence, calibration = ranking.by_expected_loss(evidence)
        if calibration.recalibrated and goal.confidence is not None:
            raise InputError(
                "These scores must be recalibrated to rank by expected loss, and a guarantee does "
                "not hold for a ranking fitted on the same rows.\n"
                f"Leave out {option('confidence')}, or calibrate the scores on other rows first."
            )
    choice = Choice(evidence, goal, by_saving=calibration is not None)
    point, prices = choice.sweep.point(choice.position), choice.prices
    expectation = Expectation(choice, seed)
    by_segment = _segments(evidence, goal, point.threshold)
    if missing := sum(bool(s.missed_floors) and not s.too_small for s in by_segment):
        notes.append(
            f"The floors hold overall, but not in {missing} of {len(by_segment)} segments."
        )
    return Decision(
        threshold=point.threshold,
        point=point,
        file_optimum=choice.sweep.point(choice.file_optimum),
        binding=tuple(prices),
        limit_prices=prices,
        expected_cost=expectation.estimate("cost") if evidence.prices else None,
        expected_precision=expectation.estimate("precision"),
        expected_recall=expectation.estimate("recall"),
        expected_alerts=expectation.estimate("alerts"),
        miss_chances={} if goal.confidence else expectation.miss_chances(),
        good_thresholds=sensitivity.good_thresholds(choice),
        good_cost_ratios=sensitivity.good_cost_ratios(choice),
        rank_by=rank_by,
        calibration=calibration,
        segments=by_segment,
        notes=tuple(notes),
        _evidence=evidence,
        _goal=goal,
        _expectation=expectation,
    )


def _doubts(evidence: Evidence) -> list[str]:
    return [
        f"With {counted(rows, name)} there are too few to decide on: take this threshold as a "
        f"first guess, and decide again with {FEW_POSITIVES} or more."
        for name, rows in zip(("positive", "negative"), evidence.observed, strict=True)
        if rows < FEW_POSITIVES
    ]


def _segments(evidence: Evidence, goal: Goal, threshold: float) -> tuple[Segment, ...]:
    if "segment" not in evidence.origin.columns:
        return ()
    floors = {measure: goal.limits.get(f"min_{measure}") for measure in ("precision", "recall")}
    flagged = partial(Sample.flagged, threshold=threshold)
    return segments(evidence.ledger.source, flagged, threshold, floors)
