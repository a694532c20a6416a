"""Rows that are too many to hold, read a batch at a time."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

from cutline.core.sample import Sample
from cutline.core.source import Merge
from cutline.sources.batched import Batched, columns_of
from cutline.sources.validation import Locate, Validator

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

Frames = Iterable["pl.DataFrame"]

#: Wraps each pass's batches, given the pass's number and the rows expected, to show progress.
watcher: ContextVar[Callable[[Frames, int, int], Frames]] = ContextVar(
    "watcher", default=lambda frames, number, rows: frames
)


class Stream(Batched):
    """A file or a lazy frame. `frames` starts a new pass each time it is called."""

    def __init__(
        self, frames: Callable[[], Frames], size: int, validator: Validator, locate: Locate
    ):
        super().__init__(validator, locate)
        self._frames, self._size, self._passes = frames, size, 0

    def reduce(self, step: Callable[["pl.DataFrame"], T], merge: Merge[T]) -> T:
        self._passes += 1
        frames = watcher.get()(self._frames(), self._passes, self.report.rows or self._size)
        return reduce(merge, map(step, frames))

    def collect(self, purpose: str) -> Sample:
        import polars as pl

        frame = pl.concat(self._frames(), how="vertical_relaxed")
        sample, self.report = self.validator.prepare(columns_of(frame))
        self.validator.accept(self.report, self._locate)
        return sample
