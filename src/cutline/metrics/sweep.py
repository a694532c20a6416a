"""The counts at every cut of a tally, and the best of them for each question."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cutline.core.arrays import Bools, Floats, above
from cutline.core.tally import Tally
from cutline.core.threads import blocks, over_blocks
from cutline.metrics import counts as counting
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import MEASURES, Counts
from cutline.metrics.points import OperatingPoint, point

if TYPE_CHECKING:
    import polars as pl

R = TypeVar("R")

#: Values closer than this share of their scale differ by rounding alone, and count as equal.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Sweep:
    """The counts from flagging nothing, at each cut in turn, and from flagging everything.

    Alerts rise along it, so the first of several equal optima has the fewest.
    """

    tally: Tally
    #: The lowest score of the rows.
    lowest: float

    @property
    def cuts(self) -> Floats:
        """The thresholds between flagging nothing and flagging everything."""
        return self.tally.cuts

    @cached_property
    def counts(self) -> Counts:
        """The counts at every position."""
        return counting.sweep(self.tally.gaps + self.tally.ties)

    @cached_property
    def ends(self) -> Counts:
        """The counts from flagging nothing and from flagging everything."""
        return self.counts[[0, -1]] if self._is_short else counting.sweep(self.tally.total)

    @property
    def thresholds(self) -> Floats:
        """The threshold of each position."""
        return np.concatenate([[np.inf], self.cuts, [self.lowest]])

    def threshold(self, index: int) -> float:
        """Return the threshold of one position."""
        if index == 0:
            return np.inf
        return float(self.cuts[index - 1]) if index <= len(self.cuts) else self.lowest

    def point(self, index: int) -> OperatingPoint:
        """Return the operating point at one position."""
        return point(self.counts[index], self.threshold(index))

    def position(self, threshold: float) -> int:
        """Return the position of a threshold that is one of the cuts, or infinite."""
        return 0 if threshold == np.inf else int(above(self.cuts, threshold)) + 1

    def at(self, threshold: float) -> OperatingPoint:
        """Return the operating point at a threshold that is one of the cuts, or infinite."""
        return point(self.counts[self.position(threshold)], threshold)

    def best(self, measure: str) -> OperatingPoint | None:
        """Return the point that is best in a measure, if the measure is defined anywhere."""
        return self.find(lambda counts: best(counts, measure))

    def find(self, search: Callable[[Counts], "np.ndarray"]) -> OperatingPoint | None:
        """Return the point at the position that a search for an optimum gives, unless it is -1."""

        def winner(part: Sweep) -> tuple[float, Counts] | None:
            index = int(search(part.counts))
            return None if index < 0 else (part.threshold(index), part.counts[[index]])

        winners = sorted(filter(None, self._in_stretches(winner)), key=lambda won: -won[0])
        if not winners:
            return None
        finalists = counting.joined([counts for _, counts in winners])
        index = int(search(finalists))
        return point(finalists[index], winners[index][0])

    @cached_property
    def areas(self) -> dict[str, float]:
        """The areas under the curves."""
        parts = self._in_stretches(
            lambda part: [area.part(part.counts, part.tally.ties) for area in AREAS.values()]
        )
        sums = zip(AREAS.items(), np.sum(parts, axis=0), strict=True)
        return {name: float(area.of(total, self.ends)) for (name, area), total in sums}

    def frame(self) -> "pl.DataFrame":
        """Return a row for flagging nothing and one for each cut."""
        return frame(self.counts[:-1], self.thresholds[:-1])

    @property
    def _is_short(self) -> bool:
        return len(blocks(len(self.cuts))) == 1

    def _in_stretches(self, work: Callable[["Sweep"], R]) -> list[R]:
        """Map `work` over sweeps of a block of cuts each, which stay in cache and are not kept."""
        if self._is_short:
            return [work(self)]
        return over_blocks(
            lambda block: work(Sweep(self.tally.stretch(block), self.lowest)), len(self.cuts)
        )


def best(counts: Counts, measure: str, where: Bools | None = None) -> "np.ndarray":
    """Return the best position along each sweep, or -1 where none is allowed and defined.

    Cost is minimised and any other measure maximised. Equal optima go to the fewest alerts,
    except that equal precision goes to the higher recall.
    """
    if measure == "cost":
        cost = counts.cost if where is None else np.where(where, counts.cost, np.inf)
        first = cost.argmin(axis=-1, keepdims=True)
        least = np.take_along_axis(cost, first, axis=-1)
        scale = counts.map(lambda values: np.take_along_axis(values, first, axis=-1)).gross
        return np.where(least[..., 0] < np.inf, (cost <= least + ROUNDING * scale).argmax(-1), -1)
    values = getattr(counts, measure)
    allowed = values == values if where is None else where & (values == values)
    most = np.max(values, axis=-1, keepdims=True, where=allowed, initial=-np.inf)
    allowed &= values >= (most if measure == "recall" else most * (1 - ROUNDING))
    if measure == "precision":
        allowed &= counts.tp == np.max(counts.tp, -1, keepdims=True, where=allowed, initial=0)
    return np.where(allowed.any(axis=-1), allowed.argmax(axis=-1), -1)


def recall_at_precision(counts: Counts, floor: float) -> "np.ndarray":
    """Return the position of highest recall whose precision is at least `floor`."""
    # Precision is not monotone in the threshold, so every candidate is checked.
    return best(counts, "recall", where=counts.precision >= floor)


def precision_at_recall(counts: Counts, floor: float) -> "np.ndarray":
    """Return the position of highest precision whose recall is at least `floor`."""
    return best(counts, "precision", where=counts.recall >= floor)


def pick(values: Floats, positions: "np.ndarray") -> Floats:
    """Return the value at one position of each sweep, or `nan` where the position is -1."""
    values = np.broadcast_to(values, (*positions.shape, values.shape[-1]))
    picked = np.take_along_axis(values, positions[..., None], axis=-1)[..., 0]
    return np.where(positions < 0, np.nan, picked)


def frame(counts: Counts, thresholds: Floats) -> "pl.DataFrame":
    """Return a table with one operating point a row."""
    import polars as pl

    table = pl.DataFrame({"threshold": thresholds, **{m: getattr(counts, m) for m in MEASURES}})
    cells = (counts.tp, counts.fp, counts.fn, counts.tn)
    whole = all(np.all((cell % 1 == 0) & (cell < 2**53)) for cell in cells)
    return table.with_columns(
        pl.col(MEASURES[:5]).cast(pl.Int64 if whole else pl.Float64),
        cost=pl.Series(counts.cost + 0.0) if counts.prices else pl.lit(None, pl.Float64),
    )
