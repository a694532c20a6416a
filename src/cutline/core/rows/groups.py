"""Rows sorted into periods, entities or segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Bools, Floats, Integers, Rows, sums_by


@dataclass(frozen=True)
class Groups:
    """The period, entity or segment of each row, as a position in `names`."""

    codes: Integers
    names: Sequence[Any]
    #: For names that were read from a column, a number for each that is the same in every batch.
    keys: Integers | None = None

    def __getitem__(self, rows: Rows) -> "Groups":
        return Groups(self.codes[rows], self.names, self.keys)

    @property
    def row_keys(self) -> Integers:
        """The key of each row's group."""
        return np.asarray(self.keys)[self.codes]

    def are(self, name: Any) -> Bools:
        """Return the rows of one group."""
        return np.array([each == name for each in self.names], dtype=bool)[self.codes]

    def members(self) -> dict[Any, Rows]:
        """Return the rows of each group that has any."""
        sizes = self.sizes
        ends = np.cumsum(sizes)
        present = np.flatnonzero(sizes).tolist()
        runs = {self.names[i]: slice(ends[i] - sizes[i], ends[i]) for i in present}
        if self.are_in_order:
            return dict(runs)
        return {name: self.order[run] for name, run in runs.items()}

    @cached_property
    def are_in_order(self) -> bool:
        """Whether each group's rows lie together, in the order of the names."""
        return bool(np.all(self.codes[1:] >= self.codes[:-1]))

    @cached_property
    def sizes(self) -> Integers:
        """The number of rows in each group."""
        if self.are_in_order:
            return np.diff(
                self.codes.searchsorted(np.arange(len(self.names) + 1, dtype=self.codes.dtype))
            )
        return sums_by(self.codes, None, len(self.names)).astype(np.intp)

    @cached_property
    def order(self) -> Integers:
        """The rows by group, and within each as they came."""
        if not threads.has_kernels(len(self.codes)):
            return np.argsort(self.codes, kind="stable")
        from cutline.core.numeric import kernels

        order, starts = np.empty(len(self.codes), dtype=np.intp), np.cumsum(self.sizes) - self.sizes
        kernels.deal(self.codes.astype(np.int32, copy=False), starts, order)
        return order


def coded(numbers: Integers) -> tuple[Integers, Integers]:
    """Return the distinct integers in order, and each row's position among them."""
    first, last = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 1)
    if last - first > 4 * len(numbers):  # A lookup table would be mostly empty.
        return np.unique(numbers, return_inverse=True)
    size, codes = last - first + 1, np.empty(len(numbers), np.int32)

    def counted(block: slice) -> Floats:
        return sums_by(numbers[block] - first, None, size)

    if size > threads.BLOCK // 4:  # Each block's counts would be as large as the block.
        present = counted(slice(None)) > 0
    else:
        present = np.any(threads.over_blocks(counted, len(numbers)), axis=0)
    if present.all():
        np.subtract(numbers, first, out=codes, casting="unsafe")
    else:
        positions = np.cumsum(present, dtype=np.int32) - 1
        threads.over_blocks(
            lambda block: positions.take(numbers[block] - first, out=codes[block], mode="clip"),
            len(numbers),
        )
    return np.flatnonzero(present) + first, codes
