"""How many rows a whole period holds, and how much of its time they span."""

import datetime
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.core.numeric.arrays import raise_to_highest, sums_by
from cutline.core.rows.as_of import DAY
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.core.rows.times import Per, period_ends
from cutline.metrics.scored import ScoredData

#: A quiet period is one at this quantile, which takes in weekends and leaves out rare holidays.
_QUIET = 0.1


class Extent(NamedTuple):
    """Some rows of one period: how many, and the times of the first and the last."""

    rows: float
    first: np.datetime64
    last: np.datetime64

    def times(self, per: Per) -> tuple[np.datetime64, np.datetime64]:
        """Return when the rows begin and end. In a week or a month, a date is its whole day."""
        are_dates = all(each == each.astype("datetime64[D]") for each in (self.first, self.last))
        return self.first, self.last + DAY if are_dates and per in ("week", "month") else self.last

    def merged(self, other: "Extent") -> "Extent":
        """Add more rows of the same period."""
        return Extent(
            self.rows + other.rows, min(self.first, other.first), max(self.last, other.last)
        )


def extents(rows: Sample, per: Per) -> dict[Any, Extent]:
    """Return the extent of each period that has rows, by its start."""
    periods, micros = rows.periods(per), rows.when.wall.view(np.int64)
    size = len(periods.names)
    weights = sums_by(periods.codes, rows.row_weights if rows.is_weighted else None, size)
    minus_first, last = np.full((2, size), np.iinfo(np.int64).min + 1)
    raise_to_highest(minus_first, periods.codes, -micros)
    raise_to_highest(last, periods.codes, micros)
    times = (each.astype(rows.when.wall.dtype) for each in (-minus_first, last))
    return dict(zip(periods.names, map(Extent, weights.tolist(), *times), strict=True))


@dataclass(frozen=True)
class UsualPeriod:
    """The rows of a quiet but whole period, and the share of its time between the first and last.

    Each is null where it is not known.
    """

    rows: float | None
    span: float | None

    @classmethod
    def of_one(cls, extent: Extent, start: datetime.date, per: Per) -> "UsualPeriod":
        """Describe one period. Rows that all have one time, as a day's dates do, show no span."""
        begins, ends = period_ends(start, per)
        first, last = extent.times(per)
        return cls(extent.rows, float((last - first) / (ends - begins)) or None)

    @classmethod
    def of(cls, data: ScoredData, per: Per) -> "UsualPeriod":
        """Describe a quiet period of some rows. Their first and last may be cut short."""
        found = data.source.fold(partial(extents, per=per), by_key(Extent.merged))
        starts = sorted(found)[1:-1] or sorted(found)
        periods = [cls.of_one(found[start], start, per) for start in starts]
        rows, span = np.quantile([(p.rows, p.span or 0) for p in periods], _QUIET, axis=0).tolist()
        return cls(None if data.restated else rows, span or None)
