"""The tally: sums of the rows at and between sorted cuts, on which every answer rests."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from cutline.core.money.costs import Cell, Prices
from cutline.core.numeric.arrays import Floats, Integers, running, sums_by, union
from cutline.core.numeric.threads import in_threads
from cutline.core.tallies.lookup import bins_of

#: One class's sums, a value for each slot. "rows" is always there. "weight" is there for weighted
#: rows, and an outcome such as "fn" where its cost varies by row. Each of those comes with its sum
#: of squares, which resampling needs.
Sums = Mapping[str, Floats]

#: Where labels are incomplete, the part of the positives' weight that is estimated and not known.
HIDDEN = "hidden"

#: A tally with more cuts than this is long: what needs no single cut is read from its outline.
LONG = 1 << 14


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
        return self.map(lambda sums: sums_by(into, sums, size))

    def packed(self) -> Floats:
        """Return all the sums as one array, with the channels along a new last axis."""
        return np.stack([*self.positive.values(), *self.negative.values()], axis=-1)

    def unpacked(self, table: Floats) -> "Slots":
        """Return slots with these channels, from an array such as `packed` gives."""
        channels = iter(np.moveaxis(table, -1, 0))
        positive = {name: next(channels) for name in self.positive}
        return Slots(positive, {name: next(channels) for name in self.negative}, self.prices)

    def spent(self, cell: Cell) -> Floats:
        """Return what the rows of each slot cost, where they have this outcome."""
        sums, price = self.positive if cell in ("tp", "fn") else self.negative, self.prices[cell]
        return sums[cell] if price is None else price * weight(sums)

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
        return self.outline.steps.map(lambda sums: sums.sum(keepdims=True))

    @property
    def steps(self) -> Slots:
        """Each gap together with the tie below it."""
        return self.gaps + self.ties

    @property
    def is_long(self) -> bool:
        """Whether the tally's outline leaves any cuts out."""
        return len(self.cuts) > LONG

    @cached_property
    def landmarks(self) -> Integers:
        """The positions of the outline's cuts: evenly spaced, and ever closer towards both ends."""
        size = len(self.cuts)
        if not self.is_long:
            return np.arange(size)
        even, ends = np.linspace(1, size, max(LONG // 4, 2)), np.geomspace(1, size, LONG // 64)
        return union(*map(np.round, (even - 1, ends - 1, size - ends)))[::-1].astype(int)

    @property
    def outline(self) -> "Tally":
        """The tally on a few thousand of its cuts, at which it is still exact."""
        return self._outline if self.is_long else self

    @cached_property
    def _outline(self) -> "Tally":
        return self.thinned(self.landmarks)

    def thinned(self, kept: Integers) -> "Tally":
        """Keep the cuts at some rising positions. The others' rows join the gaps."""
        if len(kept) == len(self.cuts):
            return self
        starts = np.append(0, kept + 1)
        # The ties that are not kept lie from each start up to the next cut that is.
        ends = np.append(kept, len(self.cuts))
        runs = np.column_stack([starts, ends]).ravel()

        def pooled(gaps: Floats, ties: Floats) -> Floats:
            skipped = np.where(starts < ends, np.add.reduceat(ties, runs)[::2], 0)
            return np.add.reduceat(gaps, starts) + skipped

        def side(sums: tuple[Sums, Sums]) -> Sums:
            return {name: pooled(gaps, sums[1][name]) for name, gaps in sums[0].items()}

        sides = (self.gaps.positive, self.ties.positive), (self.gaps.negative, self.ties.negative)
        positive, negative = in_threads(side, sides, len(self.cuts))
        gaps = Slots(positive, negative, self.gaps.prices)
        return Tally(self.cuts[kept], gaps, self.ties.map(lambda sums: sums[ends]))

    def stretch(self, start: int, stop: int) -> "Tally":
        """Keep a run of neighbouring cuts. The rows above and below it join its outer gaps."""
        start, stop = max(start, 0), min(stop, len(self.cuts))
        if stop - start == len(self.cuts):
            return self
        first, last = np.searchsorted(self.landmarks, [start, stop - 1])
        after = self.landmarks[first - 1] + 1 if first else 0
        higher = self.outline.between(0, first) + self.between(after, start)
        lower = self.between(stop, self.landmarks[last] + 1) + self.outline.between(last + 1, None)
        gaps = self.gaps[start:stop].zip(lower, np.append).zip(higher, _with_top)
        ties = self.ties[start:stop].map(lambda sums: np.append(sums, 0))
        return Tally(self.cuts[start:stop], gaps, ties)

    def spliced(self, gap: int, inner: "Tally") -> "Tally":
        """Return the tally with the cuts of `inner`, which holds just the rows of one gap."""

        def joined(own: Slots, middle: Slots, resume: int) -> Slots:
            return own.zip(middle, lambda a, b: np.concatenate([a[:gap], b, a[resume:]]))

        cuts = np.insert(self.cuts, gap, inner.cuts)
        return Tally(
            cuts, joined(self.gaps, inner.gaps, gap + 1), joined(self.ties, inner.ties[:-1], gap)
        )

    def reaching(self, depth: float) -> tuple[int, float]:
        """Return the first step that ends `depth` rows down, or the last, and the rows above it."""
        start, stop, passed = 0, None, 0.0
        if self.is_long:
            place, passed = self.outline.reaching(depth)
            start = int(self.landmarks[place - 1]) + 1 if place else 0
            stop = self.landmarks[place] + 1 if place < len(self.landmarks) else None
        reached = passed + running(self.gaps[start:stop].weight + self.ties[start:stop].weight)
        step = int(np.searchsorted(reached[1:-1], depth))
        return start + step, float(reached[step])

    def bounds(self, gap: int) -> tuple[float, float]:
        """Return the scores that a gap lies strictly between, the lower first."""
        low = self.cuts[gap] if gap < len(self.cuts) else -np.inf
        return float(low), float(self.cuts[gap - 1] if gap else np.inf)

    def on(self, cuts: Floats) -> "Tally":
        """Move the sums to other cuts. This is exact unless a new cut splits a gap with rows."""
        size = len(cuts) + 1
        own = np.append(self.cuts, -np.inf)
        home = bins_of(cuts, own)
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

    def between(self, start: int, stop: int | None) -> Slots:
        """Return the sums of a run of steps."""
        return self.gaps[start:stop].zip(
            self.ties[start:stop], lambda gaps, ties: gaps.sum(keepdims=True) + ties.sum()
        )


def _with_top(gaps: Floats, higher: Floats) -> Floats:
    gaps[:1] += higher
    return gaps


def split_at(tally: Tally, threshold: float) -> Slots:
    """Return the flagged rows and the passed rows of a tally with a cut at the threshold."""
    flagged = len(tally.cuts) - int(np.searchsorted(tally.cuts[::-1], threshold))
    steps = tally.stretch(flagged - 1, flagged + 1).steps
    flagged = len(steps) if threshold == -np.inf else min(flagged, 1)
    return steps.map(lambda sums: np.array([sums[:flagged].sum(), sums[flagged:].sum()]))
