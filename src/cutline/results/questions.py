"""What an evaluation was asked, and the answers to that which it reports."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.core.messages.numbers import amount, typed
from cutline.core.output.result import Result
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.results.context import Context
from cutline.results.points import OperatingPoint, Segment, TopK

_BASELINES = {
    "half": "at 0.5",
    "best_f1": "best F1",
    "nothing": "flag nothing",
    "everything": "flag everything",
}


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
class Reported(Result):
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

    @property
    def f1_loss(self) -> float | None:
        """What the threshold with the best F1 costs above the cheapest."""
        by_f1, best = self.baselines.get("best_f1"), self.min_cost
        return (by_f1.cost or 0) - (best.cost or 0) if by_f1 and best else None

    @property
    def asked_points(self) -> list[tuple[str, OperatingPoint]]:
        """Each threshold, floor and top k that was asked about and has an answer, by its name."""
        named: list[tuple[str, OperatingPoint]] = [
            (f"at {typed(point.threshold)}", point) for point in self.at
        ]
        if self.recall_at_precision and self.min_precision is not None:
            named.append((f"precision {typed(self.min_precision)}+", self.recall_at_precision))
        if self.precision_at_recall and self.min_recall is not None:
            named.append((f"recall {typed(self.min_recall)}+", self.precision_at_recall))
        return [*named, *((f"top {amount(top.k)}", top) for top in self.top_k)]

    @property
    def points(self) -> list[tuple[str, OperatingPoint]]:
        """The cheapest threshold, the points that were asked about, and the baselines."""
        named = {"cheapest": self.min_cost} if self.min_cost else {}
        named |= self.asked_points
        for key, name in _BASELINES.items():
            if key in self.baselines:
                named.setdefault(name, self.baselines[key])
        return list(named.items())


class EvaluationContext(Context):
    """What a presenter may know of an evaluation, besides its public attributes."""

    def __init__(
        self, data: ScoredData, reported: Reported, first_rule: OperatingPoint | None
    ) -> None:
        super().__init__(data)
        self.reported = reported
        #: The rule that the segments and the volume are of.
        self.first_rule = first_rule
        self.given_thresholds = tuple(point.threshold for point in reported.at if point.alerts)
