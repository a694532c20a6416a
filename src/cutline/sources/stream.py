"""Rows that are too many to hold, read a batch at a time."""

import operator
import shutil
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Merge, Source, Step, by_key, changed_rows
from cutline.core.rows.times import Per
from cutline.sources import batched
from cutline.sources.batched import Batched, columns_of
from cutline.sources.clocks import read_times
from cutline.sources.spool import Spool, has_room
from cutline.sources.validation import Locate, Validator

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

Frames = Iterable["pl.DataFrame"]

#: Most questions take no more passes than this. Any later one reads a copy of the validated rows.
_READINGS = 3

#: Wraps each pass's batches, given the pass's number and the rows expected, to show progress.
watcher: ContextVar[Callable[[Iterable[Any], int, int], Iterable[Any]]] = ContextVar(
    "watcher", default=lambda frames, number, rows: frames
)


class Stream(Batched):
    """A file or a lazy frame. `frames` starts a new pass each time it is called."""

    def __init__(
        self, frames: Callable[[], Frames], size: int, validator: Validator, locate: Locate
    ):
        super().__init__(validator, locate)
        self._frames, self._size, self._passes = frames, size, 0
        self._spool: Spool | None = None
        #: The size of the parsed columns, in bytes.
        self._bytes = 0.0

    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        if self._spool and self._spool.is_whole:
            return reduce(merge, map(step, self._watched(self._spool)))
        if self._spool or self._passes < _READINGS or not has_room(self._bytes):
            return super().fold(step, merge)
        spool = Spool()

        def copied(rows: Sample) -> T:
            spool.add(rows)
            return step(rows)

        result = super().fold(copied, merge)
        self._spool = spool
        return result

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spool": None}  # An open file cannot be copied.

    def reduce(self, step: Callable[["pl.DataFrame"], T], merge: Merge[T]) -> T:
        sizes: list[float] = []

        def measured(frame: "pl.DataFrame") -> T:
            sizes.append(frame.estimated_size())
            return step(frame)

        result = reduce(merge, map(measured, self._watched(self._frames())))
        self._bytes = sum(sizes)
        return result

    def _watched(self, batches: Iterable[Any]) -> Iterable[Any]:
        self._passes += 1
        return watcher.get()(batches, self._passes, self.report.rows or self._size)

    def in_whole_periods(self, per: Per | None, purpose: str) -> Source:
        if per is None:
            return super().in_whole_periods(per, purpose)
        return _Regrouped(self, per)

    def collect(self, purpose: str) -> Sample:
        import polars as pl

        frame = pl.concat(self._frames(), how="vertical_relaxed")
        sample, self.report = self.validator.prepare(columns_of(frame))
        self.validator.accept(self.report, self._locate)
        return sample


class _Regrouped(Source):
    """A stream that is copied to temporary files, so that each batch holds whole periods."""

    def __init__(self, stream: Stream, per: Per) -> None:
        self._stream, self._per, self.most_cuts = stream, per, stream.most_cuts

    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        return reduce(merge, (step(self._read(files)) for files in self._batches))

    def collect(self, purpose: str) -> Sample:
        return self._stream.collect(purpose)

    def _read(self, files: list[Path]) -> Sample:
        import polars as pl

        frame = pl.concat(
            [pl.read_ipc(file.read_bytes()) for file in files], how="vertical_relaxed"
        )
        return self._stream.validator.prepare(columns_of(frame))[0]

    @cached_property
    def _batches(self) -> list[list[Path]]:
        """The files of each batch. Rows with no time, which are to be dropped, are left out."""
        sizes = self._stream.fold(partial(_period_sizes, per=self._per), by_key(operator.add))
        starts = sorted(sizes)
        passed = np.cumsum([0, *(sizes[start] for start in starts)])
        batch_of = dict(zip(starts, passed // batched.BATCH_ROWS, strict=False))
        folder = Path(tempfile.mkdtemp(prefix="cutline-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        files: dict[int, list[Path]] = defaultdict(list)

        def copy(frame: "pl.DataFrame") -> int:
            times = read_times(frame["time"], self._stream.validator.timezone)
            timed = np.flatnonzero(~np.isnat(times.wall))
            periods = times[timed].periods(self._per)
            homes = np.array([batch_of.get(start, 0) for start in periods.names])[periods.codes]
            for batch in np.unique(homes).tolist():
                files[batch].append(folder / f"{batch}-{len(files[batch])}.arrow")
                frame[timed[homes == batch]].write_ipc(files[batch][-1], compression="lz4")
            return frame.height

        if self._stream.reduce(copy, operator.add) != self._stream.report.rows:
            raise changed_rows()
        return [files[batch] for batch in sorted(files)]


def _period_sizes(rows: Sample, per: Per) -> dict[Any, int]:
    periods = rows.periods(per)
    return dict(zip(periods.names, periods.sizes.tolist(), strict=True))
