"""Operating points: one at a time, and as tables."""

import datetime
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cutline.assessment.groups import FEW_POSITIVES, GroupCounts
from cutline.assessment.monitoring.periods import Coverage
from cutline.assessment.performance import Performance
from cutline.core.money.costs import CELLS
from cutline.core.output.result import public_fields, tidy
from cutline.core.output.short_repr import short_repr
from cutline.core.rows.direction import Direction
from cutline.fitting.goal import LIMITS
from cutline.metrics.counts import Counts
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import ROUNDING, Point
from cutline.metrics.top_k import TopRows
from cutline.results.answer import Printed

if TYPE_CHECKING:
    import polars as pl

_COUNTED = (*CELLS, "alerts")


@dataclass(frozen=True, kw_only=True)
class OperatingPoint(Printed):
    """What flagging the scores from `threshold` onwards does: the counts, and every metric.

    The threshold is infinite where nothing is flagged. A ratio with an empty denominator is `nan`.
    `cost` is `None` without costs. Points are equal if their thresholds, counts and costs are.
    """

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float
    alerts: float
    precision: float = field(compare=False)
    recall: float = field(compare=False)
    cost: float | None
    value_recall: float = field(compare=False)
    alert_rate: float = field(compare=False)
    fpr: float = field(compare=False)
    specificity: float = field(compare=False)
    npv: float = field(compare=False)
    f1: float = field(compare=False)
    mcc: float = field(compare=False)
    lift: float = field(compare=False)
    youden: float = field(compare=False)
    lr_positive: float = field(compare=False)
    lr_negative: float = field(compare=False)
    net_benefit: float = field(compare=False)

    def __repr__(self) -> str:
        figures = public_fields(self)
        own = {name: figures.pop(name) for name in list(figures) if name not in _POINT}
        return short_repr(type(self).__name__, own | figures)


_POINT = [each.name for each in fields(OperatingPoint)]
_FIGURES = _POINT[1:]


@dataclass(frozen=True, kw_only=True)
class TopK(OperatingPoint):
    """The `k` first rows by score, of which the last scores `threshold`.

    Where a tie lies across rank `k`, the figures are the mean over the tie's orders, and the hits
    lie from `tp_worst` to `tp_best`. `capped` says that there were fewer than `k` rows.
    """

    k: float
    tp_best: float
    tp_worst: float
    capped: bool


@dataclass(frozen=True, kw_only=True)
class Total(OperatingPoint):
    """The sum of several periods, each with its own threshold. `threshold` is the loosest."""


@dataclass(frozen=True, kw_only=True)
class Segment(OperatingPoint):
    """The rule's operating point in one segment, with the floors that it misses there."""

    segment: str
    rows: float
    positives: float
    missed_floors: tuple[str, ...]
    too_small: bool


P = TypeVar("P", bound=OperatingPoint)


def point_of(kind: type[P], counts: Counts, threshold: float, **more: Any) -> P:
    """Return the operating point of one confusion matrix."""
    values: dict[str, Any] = {"threshold": float(threshold), "cost": None}
    for name in _FIGURES:
        if name != "cost" or counts.prices:
            value = float(getattr(counts, name)) + 0.0
            values[name] = tidy(value) if name in _COUNTED else value
    return kind(**values | more)


def operating_point(point: Point, data: ScoredData) -> OperatingPoint:
    """Return a point on the sweep of some rows as users see it."""
    threshold = data.direction.to_user_units(point.cut)
    return point_of(OperatingPoint, point.counts.at_risk(data.risk(threshold)), threshold)


def outcome_of(performance: Performance) -> OperatingPoint:
    """Return what a rule does on some rows."""
    kind = Total if performance.rule.needs.per else OperatingPoint
    return point_of(kind, performance.counts.at_risk(performance.risk), performance.threshold)


def without_labels(point: P) -> P:
    """Return a point with only what is known before any label is."""
    unknown: dict[str, Any] = dict.fromkeys({*_FIGURES} - {"alerts", "alert_rate"}, math.nan)
    if point.cost is None:
        del unknown["cost"]
    return replace(point, **unknown)


def top_k_point(top: TopRows, k: float, direction: Direction) -> TopK:
    """Return the top k as users see it."""
    capped = bool(k > top.counts.rows * (1 + ROUNDING))
    return point_of(
        TopK,
        top.counts,
        direction.to_user_units(top.cut),
        k=tidy(k),
        alerts=tidy(top.counts.alerts if capped else k),
        tp_best=tidy(top.tp_best),
        tp_worst=tidy(top.tp_worst),
        capped=capped,
    )


def segment_points(
    segments: Mapping[str, GroupCounts], threshold: float, limits: Mapping[str, float]
) -> tuple[Segment, ...]:
    """Return every segment, the largest first, held against the floors among some limits."""
    floors = {name: value for name, value in limits.items() if LIMITS[name].is_floor}
    found = [
        point_of(
            Segment,
            group.counts,
            threshold,
            segment=segment,
            rows=tidy(group.counts.rows),
            positives=tidy(group.counts.positives),
            missed_floors=tuple(
                name
                for name, floor in floors.items()
                if getattr(group.counts, LIMITS[name].metric.name) < floor
            ),
            too_small=group.observed_positives < FEW_POSITIVES,
        )
        for segment, group in segments.items()
    ]
    return tuple(sorted(found, key=lambda segment: -segment.rows))


def points_frame(
    counts: Counts, before: Mapping[str, Any], after: Mapping[str, Any] | None = None
) -> "pl.DataFrame":
    """Return one operating point a row, with other columns before and after its fields."""
    import polars as pl

    def column(name: str) -> Any:
        if name == "cost" and not counts.prices:
            return pl.repeat(None, len(counts.tp), dtype=pl.Float64, eager=True)
        return getattr(counts, name) + 0.0

    table = pl.DataFrame({**before, **{name: column(name) for name in _FIGURES}, **(after or {})})
    cells = (getattr(counts, cell) for cell in CELLS)
    whole = all(np.all((cell % 1 == 0) & (cell < 2**53)) for cell in cells)
    return table.cast(dict.fromkeys(_COUNTED, pl.Int64)) if whole else table


def named_points_frame(column: str, named: Iterable[tuple[str, OperatingPoint]]) -> "pl.DataFrame":
    """Return some operating points, one a row, with their names in the first column."""
    import polars as pl

    rows = [[name, *(getattr(point, figure) for figure in _POINT)] for name, point in named]
    schema = {column: pl.String, **dict.fromkeys(_POINT, pl.Float64)}
    return pl.DataFrame(rows, schema=schema, orient="row")


def coverage_columns(periods: Iterable[Coverage]) -> dict[str, list[Any]]:
    """Return whether each period is `partial`, and how `complete` its labels are."""
    return dict(zip(Coverage._fields, map(list, zip(*periods, strict=True)), strict=True))


def period_column(starts: Sequence[datetime.date]) -> dict[str, list[datetime.date]]:
    """Return the periods' starts as the local clock showed them."""
    clock = (s.replace(tzinfo=None) if isinstance(s, datetime.datetime) else s for s in starts)
    return {"period": list(clock)}
