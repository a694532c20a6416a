"""Rows sorted into periods, entities or segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core import threads
from cutline.core.arrays import Integers, Rows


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
