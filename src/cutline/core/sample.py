"""A batch of validated rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cutline.core import threads
from cutline.core.arrays import Bools, Floats, Integers
from cutline.core.costs import Cell, Prices
from cutline.core.threads import in_threads, over_blocks

Rows = Integers | slice
K = TypeVar("K")


@dataclass(frozen=True)
class Groups:
    """The period, entity or segment of each row, as a position in `names`."""

    codes: Integers
    names: Sequence[Any]

    def __getitem__(self, rows: Rows) -> "Groups":
        return Groups(self.codes[rows], self.names)

    def members(self) -> dict[Any, Rows]:
        """Return the rows of each group that has any."""
        sizes = np.bincount(self.codes, minlength=len(self.names))
        ends = np.cumsum(sizes)
        present = np.flatnonzero(sizes).tolist()
        runs = {self.names[i]: slice(ends[i] - sizes[i], ends[i]) for i in present}
        if np.all(self.codes[1:] >= self.codes[:-1]):
            return dict(runs)
        if len(self.codes) < threads.LARGE:
            order = np.argsort(self.codes, kind="stable")
        else:
            from cutline.core import kernels

            order = np.empty(len(self.codes), dtype=np.intp)
            kernels.deal(self.codes.astype(np.int32, copy=False), ends - sizes, order)
        return {name: order[run] for name, run in runs.items()}


@dataclass(frozen=True)
class Sample:
    """Labels and scores, with whatever else is known of each row. Nothing in it is missing."""

    labels: Bools
    scores: Floats
    weights: Floats | None = None
    prices: Prices = field(default_factory=dict)
    row_costs: Mapping[Cell, Floats] = field(default_factory=dict)
    groups: Mapping[str, Groups] = field(default_factory=dict)
    #: The scores of further models for the same rows.
    rivals: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Rows) -> "Sample":
        def pick(columns: Mapping[K, Any]) -> dict[K, Any]:
            return {name: column[rows] for name, column in columns.items()}

        weights = None if self.weights is None else self.weights[rows]
        return Sample(
            self.labels[rows],
            self.scores[rows],
            weights,
            self.prices,
            pick(self.row_costs),
            pick(self.groups),
            pick(self.rivals),
        )

    def cost(self, cell: Cell) -> Floats | float:
        """Return what this outcome costs for each row."""
        price = self.prices[cell]
        return self.row_costs[cell] if price is None else price

    @property
    def row_weights(self) -> Floats:
        """The weight of each row, which is 1 where none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest score; both `nan` if any score is."""

        def ends(block: slice) -> tuple[float, float]:
            return self.scores[block].min(initial=np.inf), self.scores[block].max(initial=-np.inf)

        lows, highs = np.array(over_blocks(ends, len(self))).T
        return float(lows.min()) + 0.0, float(highs.max()) + 0.0

    @cached_property
    def by_period(self) -> dict[Any, "Sample"]:
        """The rows of each period."""
        bare = replace(self, groups={}, rivals={})
        members = self.groups["period"].members()
        parts = in_threads(bare.__getitem__, list(members.values()), len(self))
        return dict(zip(members, parts, strict=True))

    @cached_property
    def sorted_classes(self) -> list[Floats]:
        """The positives' scores and the negatives', each ascending. This is for large input."""
        from cutline.core import kernels

        def work(label: bool) -> Floats:
            picked = np.empty(np.count_nonzero(self.labels == label) + 1, self.scores.dtype)
            kernels.pick(self.scores, self.labels, label, picked)
            picked[:-1].sort()
            return picked[:-1]

        return in_threads(work, [True, False], len(self))

    def where(self, test: Callable[[slice], Bools]) -> Integers:
        """Return the positions of the rows that pass `test`, which is given a block at a time."""
        found = over_blocks(lambda block: np.flatnonzero(test(block)) + block.start, len(self))
        return np.concatenate(found)

    def between(self, low: float, high: float) -> "Sample":
        """Return the rows that score strictly between two values."""
        # A bare Python float would be rounded to float32 beside float32 scores.
        scores, lower, upper = self.scores, np.float64(low), np.float64(high)
        return self[self.where(lambda block: (scores[block] > lower) & (scores[block] < upper))]

    def flagged(self, threshold: float) -> Bools:
        """Return which rows a threshold flags."""
        return flag(self.scores, threshold)


def flag(scores: Floats, threshold: float) -> Bools:
    """Return which scores are at or above the threshold, compared as float64."""
    return scores >= np.float64(threshold)


def flag_shares(scores: Floats, threshold: Any, share: Any) -> Floats:
    """Return each row's chance of a flag, if only a `share` of a tie at the threshold gets one."""
    return np.asarray(np.where(scores == threshold, share, scores > threshold))
