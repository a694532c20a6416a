"""The tally: sums of the rows at and between sorted cuts, on which every answer rests."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from cutline.core.arrays import Floats, Integers, above, running, union
from cutline.core.costs import Prices
from cutline.core.threads import blocks

#: One class's sums, a value for each slot. "rows" is always there. "weight" is there for weighted
#: rows, and an outcome such as "fn" where its cost varies by row. Each of those comes with its sum
#: of squares, which resampling needs.
Sums = Mapping[str, Floats]

#: Where labels are incomplete, the part of the positives' weight that is estimated and not known.
HIDDEN = "hidden"


def squares(channel: str) -> str:
    """Name the sum of squares that goes with a channel."""
    return f"{channel}^2"


def channels(sums: Sums) -> list[str]:
    """Name the sums that differ from row to row, and so come with their squares."""
    return [name for name in sums if squares(name) in sums]


def weight(sums: Sums) -> Floats:
    """Return how many rows each slot counts as."""
    return sums.get("weight", sums["rows"])


def weight_squares(sums: Sums) -> Floats:
    """Return the sum of the squared weights in each slot."""
    return sums.get(squares("weight"), sums["rows"])


def common_weight(*classes: Sums) -> float | None:
    """Return the weight of every observation, if there are some and they all weigh the same."""
    rows, total, squared = (
        sum(float(of(sums).sum()) for sums in classes)
        for of in (itemgetter("rows"), weight, weight_squares)
    )
    return total / rows if rows and math.isclose(total**2, rows * squared, rel_tol=1e-9) else None


@dataclass(frozen=True)
class Slots:
    """Sums of each class over neighbouring ranges of score, highest first.

    Slots run along the last axis. A leading axis, if any, holds resampled copies.
    """

    positive: Sums
    negative: Sums
    prices: Prices

    def __len__(self) -> int:
        return int(self.positive["rows"].shape[-1])

    def __getitem__(self, slots: slice) -> "Slots":
        return self.map(lambda sums: sums[..., slots])

    def __add__(self, other: "Slots") -> "Slots":
        return self.zip(other, np.add)

    def map(self, change: Callable[[Floats], Floats]) -> "Slots":
        """Apply one function to every sum."""
        return self.zip(self, lambda sums, _: change(sums))

    def zip(self, other: "Slots", combine: Callable[[Floats, Floats], Floats]) -> "Slots":
        """Combine every sum with its counterpart in `other`."""
        return Slots(
            {name: combine(sums, other.positive[name]) for name, sums in self.positive.items()},
            {name: combine(sums, other.negative[name]) for name, sums in self.negative.items()},
            self.prices,
        )

    def gathered(self, into: Integers, size: int) -> "Slots":
        """Add each slot into the one of `size` new slots that `into` names."""
        return self.map(lambda sums: np.bincount(into, sums, size).astype(np.float64))

    def packed(self) -> Floats:
        """Return all the sums as one array, with the channels along a new last axis."""
        return np.stack([*self.positive.values(), *self.negative.values()], axis=-1)

    def unpacked(self, table: Floats) -> "Slots":
        """Return slots with these channels, from an array such as `packed` gives."""
        channels = iter(np.moveaxis(table, -1, 0))
        positive = {name: next(channels) for name in self.positive}
        return Slots(positive, {name: next(channels) for name in self.negative}, self.prices)

    @property
    def rows(self) -> Floats:
        """The number of observations in each slot."""
        return self.positive["rows"] + self.negative["rows"]

    @property
    def weight(self) -> Floats:
        """How many rows each slot counts as."""
        return weight(self.positive) + weight(self.negative)


@dataclass(frozen=True)
class Tally:
    """Sums of the rows that score exactly at each cut, and strictly between neighbouring cuts.

    The cuts descend. Slot `i` of `gaps` lies just above cut `i`, and its last slot lies below every
    cut. `ties` ends in an empty slot, so that the two line up.
    """

    cuts: Floats
    gaps: Slots
    ties: Slots

    def __add__(self, other: "Tally") -> "Tally":
        """Add a tally of other rows on the same cuts."""
        return Tally(self.cuts, self.gaps + other.gaps, self.ties + other.ties)

    @cached_property
    def slots(self) -> Slots:
        """Gaps and ties in turn, in order of falling score."""
        return self.gaps.zip(self.ties, lambda gap, tie: np.stack([gap, tie], axis=-1).ravel())

    @cached_property
    def total(self) -> Slots:
        """All the rows, in one slot."""
        return self._block_totals.map(lambda sums: sums.sum(keepdims=True))

    def stretch(self, block: slice) -> "Tally":
        """Keep one of the `blocks` of cuts. The rows above and below it join its outer gaps."""
        place = self._block_starts.index(block.start)

        def widened(gaps: Floats, totals: Floats) -> Floats:
            higher, lower = totals[:place].sum(), totals[place + 1 :].sum()
            return np.concatenate([gaps[:1] + higher, gaps[1:], [lower]])

        gaps = self.gaps[block].zip(self._block_totals, widened)
        return Tally(self.cuts[block], gaps, self.ties[block].map(lambda sums: np.append(sums, 0)))

    def reaching(self, depth: float) -> tuple[int, float]:
        """Return the first slot that ends `depth` rows down, or the last, and the rows above it."""
        passed = running(self._block_totals.weight)
        place = int(np.searchsorted(passed[1:-1], depth))
        block = slice(*[*self._block_starts, len(self.gaps)][place : place + 2])
        reached = passed[place] + running(self.gaps[block].weight + self.ties[block].weight)
        step = int(np.searchsorted(reached[1:-1], depth))
        return block.start + step, float(reached[step])

    def bounds(self, gap: int) -> tuple[float, float]:
        """Return the scores that a gap lies strictly between, the lower first."""
        low = self.cuts[gap] if gap < len(self.cuts) else -np.inf
        return float(low), float(self.cuts[gap - 1] if gap else np.inf)

    def on(self, cuts: Floats) -> "Tally":
        """Move the sums to other cuts. This is exact unless a new cut splits a gap with rows."""
        size = len(cuts) + 1
        own = np.append(self.cuts, -np.inf)
        home = above(cuts, own)
        kept = np.append(cuts, np.nan)[home] == own
        gap_home = np.concatenate([[0], (home + kept)[:-1]])
        ties = self.ties.gathered(home + size * kept, 2 * size)
        gaps = self.gaps.gathered(gap_home, size) + ties.map(lambda sums: sums[:size])
        return Tally(cuts, gaps, ties.map(lambda sums: sums[size:]))

    def joined(self, other: "Tally") -> "Tally":
        """Add a tally of other rows, where each has a cut at every score that it spans."""
        cuts = union(self.cuts, other.cuts)
        return self.on(cuts) + other.on(cuts)

    def head(self, depth: float) -> "Tally":
        """Keep only the cuts that it takes to reach `depth` rows from the top."""
        needed = self.reaching(depth)[0] + 1
        return self if needed >= len(self.cuts) else self.on(self.cuts[:needed])

    @cached_property
    def _block_starts(self) -> list[int]:
        return sorted({block.start for block in blocks(len(self.cuts))} | {len(self.cuts)})

    @cached_property
    def _block_totals(self) -> Slots:
        """The sums of each block of cuts with their gaps, and then of the last gap."""
        starts = self._block_starts
        return self.gaps.zip(
            self.ties, lambda gap, tie: np.add.reduceat(gap, starts) + np.add.reduceat(tie, starts)
        )
