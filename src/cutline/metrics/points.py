"""The small records that answers are made of."""

from dataclasses import dataclass
from typing import Any, Self

from cutline.core.result import Result, tidy
from cutline.metrics.counts import MEASURES, Counts

_COUNTED = MEASURES[:5]


@dataclass(frozen=True)
class OperatingPoint(Result):
    """What flagging the scores at or above `threshold` does.

    The threshold is `inf` where nothing is flagged. A ratio with an empty denominator is `nan`.
    `cost` is `None` without costs.
    """

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float
    alerts: float
    precision: float
    recall: float
    fpr: float
    f1: float
    mcc: float
    lift: float
    cost: float | None

    @classmethod
    def _of(cls, counts: Counts, threshold: float, **more: Any) -> Self:
        measures = {
            name: (tidy if name in _COUNTED else float)(getattr(counts, name)) for name in MEASURES
        }
        cost = float(counts.cost) + 0.0 if counts.prices else None
        return cls(threshold=float(threshold), cost=cost, **{**measures, **more})

    def __str__(self) -> str:
        from cutline.present.terminal import as_text

        return as_text(self)


@dataclass(frozen=True)
class TopK(OperatingPoint):
    """The `k` highest-scoring rows, of which the lowest scores `threshold`.

    Where a tie lies across rank `k`, the figures are the mean over the tie's orders, and the hits
    lie from `tp_worst` to `tp_best`. `capped` says that there were fewer than `k` rows.
    """

    k: float
    tp_best: float
    tp_worst: float
    capped: bool


@dataclass(frozen=True)
class Total(OperatingPoint):
    """The sum of several periods, each with its own threshold. `threshold` is the lowest."""


@dataclass(frozen=True)
class Estimate(Result):
    """A value with the ends of its interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        from cutline.present.terminal import as_text

        return as_text(self)


def point(counts: Counts, threshold: float) -> OperatingPoint:
    """Return the operating point of one confusion matrix."""
    return OperatingPoint._of(counts, threshold)
