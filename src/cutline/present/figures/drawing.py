"""The part of a curve that is drawn, and the points that are marked on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers
from cutline.metrics.counts import Counts
from cutline.metrics.curve import MOST_POINTS, Curve, spread
from cutline.present.chart import GOLD, GREEN, GREY, PURPLE, Spec
from cutline.present.figures.traces import dots
from cutline.present.wording.names import ROUNDED
from cutline.results.context import Context
from cutline.results.points import OperatingPoint

MOST_DRAWN = 800
#: A curve keeps its whole convex hull, which weights can make too long for a page.
MOST_HELD = 30_000

_OUTLINES = (
    (PURPLE, "square-open"),
    (GOLD, "triangle-up-open"),
    (GREY, "circle-open"),
    (GREEN, "triangle-down-open"),
)


@dataclass(frozen=True)
class Mark:
    """One or more operating points under one name in the legend."""

    name: str
    points: Sequence[OperatingPoint]


@dataclass(frozen=True)
class Drawing:
    """A curve with the answer that was `chosen` on it, if any, and `others` to mark."""

    curve: Curve
    chosen: Mark
    others: Sequence[Mark] = ()
    #: The best threshold on these rows, where that is not the chosen one. A page moves this mark.
    best: Sequence[OperatingPoint] = ()
    #: What the thresholds are thresholds of.
    noun: str = "score"

    @classmethod
    def of(
        cls,
        context: Context,
        chosen: Mark,
        others: Sequence[Mark] = (),
        best: Sequence[OperatingPoint] = (),
        reported: Sequence[float] = (),
    ) -> "Drawing":
        """Return the curve of some rows, through every marked point and `reported` threshold."""
        marked = [point.threshold for mark in (chosen, *others) for point in mark.points]
        marked += [point.threshold for point in best]
        if context.hides_rows:
            curve = context.curve([*marked, *reported])
        else:
            curve = _with_round_thresholds(context, marked)
        if len(curve.thresholds) > MOST_HELD:
            kept = _thinned(curve, MOST_HELD, list(map(curve.shown, marked)))
            curve = replace(curve[kept], thinned=True, decisive=False)

        def shown(points: Sequence[OperatingPoint]) -> list[OperatingPoint]:
            return [replace(point, threshold=curve.shown(point.threshold)) for point in points]

        chosen, *others = (Mark(mark.name, shown(mark.points)) for mark in (chosen, *others))
        noun = "score" if context.is_by_score else "expected saving"
        return cls(curve, chosen, others, shown(best), noun)

    @property
    def points(self) -> list[OperatingPoint]:
        """Every marked point."""
        return [*(p for mark in (self.chosen, *self.others) for p in mark.points), *self.best]

    @property
    def named(self) -> dict[str, Mark]:
        """The other marks, by the `uid` of their traces."""
        return {f"mark-{number}": mark for number, mark in enumerate(self.others)}

    @property
    def remark(self) -> str:
        """The end of a caption, which says so if the curve's costs are rounded."""
        return ROUNDED if self.curve.errors else ""

    def position(self, point: OperatingPoint) -> int:
        """Return the position along the curve of a marked point."""
        cut = self.curve.direction.from_user_units(self.curve.shown(point.threshold))
        return int(np.count_nonzero(self.curve.cuts >= cut)) - 1

    def holds(self, point: OperatingPoint) -> bool:
        """Whether a threshold gives a marked point, which none does for a top k across a tie."""
        return math.isclose(self.curve.counts.alerts[self.position(point)], point.alerts)

    @cached_property
    def positions(self) -> Integers:
        """The positions along the curve that its lines pass through."""
        return _thinned(self.curve, MOST_DRAWN, [point.threshold for point in self.points])

    @property
    def thresholds(self) -> Floats:
        """The thresholds that are drawn."""
        return self.curve.thresholds[self.positions]

    @cached_property
    def counts(self) -> Counts:
        """The counts that are drawn."""
        return self.curve.counts[self.positions]

    def markers(self, place: Callable[[Any], tuple[Any, Any]]) -> list[Spec]:
        """Return a trace for each mark, with a `uid` to move it by. The chosen one is last."""

        def trace(mark: Mark, *look: str) -> Spec:
            places = [place(point) for point in mark.points]
            return dots(mark.name, [x for x, _ in places], [y for _, y in places], *look)

        looks = zip(self.named.items(), cycle(_OUTLINES))
        others = [trace(mark, *look) | {"uid": uid} for (uid, mark), look in looks]
        best = trace(Mark("Best on these rows", self.best), GREEN, "diamond-open")
        return [*others, best | {"uid": "best"}, trace(self.chosen) | {"uid": "chosen"}]


def _with_round_thresholds(context: Context, marked: Sequence[float]) -> Curve:
    """Return the curve. If it is thinned, it still holds the thresholds that people would type."""
    if context.observations <= MOST_POINTS:
        return context.curve(marked)
    sizes = [float(f"{digits}e{power}") for digits in range(10, 100) for power in range(-6, 5)]
    sizes += [digits / scale for digits in range(100, 1000) for scale in (1, 1000)]
    typed = [0.0, *sizes, *(-size for size in sizes)]
    curve = context.curve([*marked, *typed])
    alerts = curve.counts.alerts
    before = np.append(np.nan, alerts[:-1])
    idle = (alerts == before) & ((alerts == 0) | (alerts == alerts[-1]) | (not curve.thinned))
    kept = ~(idle & np.isin(curve.thresholds, typed)) | np.isin(curve.thresholds, marked)
    return curve[kept]


def _thinned(curve: Curve, most: int, marked: Sequence[float]) -> Integers:
    kept = np.concatenate([spread(curve.thresholds, most), marked])
    return np.flatnonzero(np.isin(curve.thresholds, kept))
