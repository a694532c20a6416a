"""The base of the sources that read their rows again on each pass."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from cutline.core.rows.source import Merge, Source, Step, changed_rows
from cutline.sources.columns import Column, from_polars
from cutline.sources.faults import ValidationReport
from cutline.sources.validation import Locate, Validator

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

BATCH_ROWS = 1_000_000


@dataclass(frozen=True)
class PartialResult(Generic[T]):
    """A step's result on some batches, with their validation report and their checksum."""

    value: T
    report: ValidationReport
    #: The sum of the rows' hashes, which depends neither on their order nor on the batching.
    fingerprint: int


class Batched(Source):
    """A source that validates its rows on the first pass, and checks that they never change."""

    most_cuts = 20_000_000
    #: Notes on how the columns were read, where a user might have meant otherwise.
    notes: Sequence[str] = ()

    def __init__(self, validator: Validator, locate: Locate) -> None:
        self.validator = validator
        self.report = ValidationReport(0)
        self._locate = locate
        self._fingerprint: int | None = None

    @abstractmethod
    def reduce(self, step: Callable[["pl.DataFrame"], T], merge: Merge[T]) -> T:
        """Apply `step` to every frame of parsed columns, named by role, and merge in order.

        There is always at least one frame, if only an empty one.
        """

    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        validator = self.validator  # `run` may be sent to other machines, and `self` may not.

        def run(frame: "pl.DataFrame") -> PartialResult[T]:
            sample, report = validator.prepare(columns_of(frame))
            fingerprint = int(frame.hash_rows().to_numpy().sum()) if frame.height else 0
            return PartialResult(step(sample), report, fingerprint)

        def add(left: PartialResult[T], right: PartialResult[T]) -> PartialResult[T]:
            fingerprint = (left.fingerprint + right.fingerprint) % 2**64
            return PartialResult(
                merge(left.value, right.value), left.report + right.report, fingerprint
            )

        result = self.reduce(run, add)
        if self._fingerprint is None:
            validator.accept(result.report, self._locate)
            self.report, self._fingerprint = result.report, result.fingerprint
        elif (result.fingerprint, result.report.rows) != (self._fingerprint, self.report.rows):
            raise changed_rows()
        return result.value


def rebatched(frames: Iterable["pl.DataFrame"]) -> Iterator["pl.DataFrame"]:
    """Join small frames into batches of at least `BATCH_ROWS` rows, but for the last."""
    import polars as pl

    held, rows = [], 0
    for frame in frames:
        held.append(frame)
        if (rows := rows + frame.height) >= BATCH_ROWS:
            yield pl.concat(held, how="vertical_relaxed")
            held, rows = [], 0
    if rows:
        yield pl.concat(held, how="vertical_relaxed")


def columns_of(frame: "pl.DataFrame") -> Mapping[str, Column]:
    """Return a frame's columns by name."""
    return {series.name: from_polars(series) for series in frame}
