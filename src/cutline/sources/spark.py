"""Rows on a Spark cluster. Each partition is counted where it lies, and only sums come back."""

import pickle
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import groupby
from typing import Any, TypeVar

import polars as pl

from cutline.core.errors import (
    InputError,
    listing,
    missing_extra,
    speaks_flags,
    uncapitalised,
)
from cutline.core.origin import Origin
from cutline.core.sample import Sample
from cutline.core.source import Merge
from cutline.sources.batched import BATCH_ROWS, Batched, columns_of
from cutline.sources.frames import check_names, parsed
from cutline.sources.validation import ValidationReport, Validator

try:
    from py4j.protocol import Py4JJavaError
    from pyspark import TaskContext, cloudpickle
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrame
except ImportError as error:
    raise InputError(missing_extra("spark")) from error

T = TypeVar("T")

#: Past this many partitions, their sums are merged on the cluster in runs of this length. Fewer
#: spare the driver's memory, and add a shuffle to smaller jobs.
_RUN = 64
#: The most rows that are brought to the driver, for the questions that need them all at once.
MOST_ROWS_COLLECTED = 50_000_000
_SUMS = "part long, sums binary"


class Spark(Batched):
    """The named columns of a Spark DataFrame, of a classic session or of Spark Connect."""

    def __init__(self, frame: Any, origin: Origin, validator: Validator) -> None:
        super().__init__(validator, _places)
        frame = plain_frame(frame)
        named = {role: name for role, name in origin.columns.items() if name is not None}
        if unnamed := [
            uncapitalised(validator.names[role]) for role in origin.columns if role not in named
        ]:
            raise InputError(f"On Spark, give {listing(unnamed)} as the name of a column.")
        check_names(named, frame.columns)
        columns = (frame[f"`{name.replace('`', '``')}`"] for name in named.values())
        self._frame = frame.select(*columns).toDF(*(f"c{i}" for i in range(len(named))))
        self._origin = origin
        #: How many partitions had rows in the first pass, whose sums are small.
        self._partitions = 0

    def reduce(self, step: Callable[[pl.DataFrame], T], merge: Merge[T]) -> T:
        job = cloudpickle.dumps((step, merge, self._origin, speaks_flags.get()))
        sums = self._frame.mapInArrow(partial(_task, job), _SUMS)
        if self._partitions > _RUN:
            runs = sums.repartition(self._partitions // _RUN + 1, (sums.part / _RUN).cast("long"))
            sums = runs.sortWithinPartitions("part").mapInArrow(partial(_merge_runs, job), _SUMS)
        with _naming_causes():
            rows = sorted(sums.collect(), key=lambda row: row.part)
        self._partitions = self._partitions or len(rows)
        if not rows:
            self.validator.accept(ValidationReport(0), _places)
        result: T = _merged(merge, (row.sums for row in rows))
        if isinstance(result, InputError):
            raise result
        return result

    def collect(self, purpose: str) -> Sample:
        with _naming_causes():
            if (size := self._frame.count()) > MOST_ROWS_COLLECTED:
                raise InputError(
                    f"On Spark, {purpose} brings the columns that it needs to the driver, for up "
                    f"to {MOST_ROWS_COLLECTED:,} rows. These are {size:,}.\n"
                    "Give fewer periods, or a sample that keeps each entity whole."
                )
            frame = pl.DataFrame(self._frame.toArrow())
        # Spark gives these times in UTC, and those on its executors in the session's zone.
        zone = self._frame.sparkSession.conf.get("spark.sql.session.timeZone")
        zoned = pl.selectors.datetime(time_zone="*")
        frame = _parse(frame.with_columns(zoned.dt.convert_time_zone(zone)), self._origin)
        sample, self.report = self.validator.prepare(columns_of(frame))
        self.validator.accept(self.report, _places)
        return sample


def plain_frame(data: Any) -> DataFrame:
    """Return a table of Spark's, if it is a DataFrame."""
    if not isinstance(data, DataFrame):
        raise InputError(
            f"data is a {type(data).__name__} of Spark's, and not its plain DataFrame. "
            "Convert it: pandas-on-Spark does so with to_spark()."
        )
    return data


def queried(frame: DataFrame, query: Callable[[str], str], position: str | None) -> DataFrame:
    """Run a query on a frame, given its text for a table's name.

    The query may use a column named `position`, which rises with the rows' own order.
    """
    table = f"cutline_{uuid.uuid4().hex}"
    # Spark drops its view of the frame at once, and would uncache a plan that was the user's own.
    marker = position or table
    rows = frame.selectExpr(
        "*", f"{'monotonically_increasing_id()' if position else 0} AS {marker}"
    )
    text = query(table).replace("{", "{{").replace("}", "}}").replace(f"`{table}`", "{rows}")
    return frame.sparkSession.sql(text, rows=rows).drop(marker)


@contextmanager
def _naming_causes() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        causes = re.findall(r"(?m)^(?:Caused by: )?[\w.]+(?:Error|Exception): (.*)", str(error))
        raise InputError(
            f"Spark could not count the rows: {causes[-1] if causes else error}\n"
            "Check the file, and that PYSPARK_PYTHON has cutline on every executor."
        ) from error


def _task(job: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    """Run on an executor: merge the step's results over one partition, if it has any rows."""
    step, merge, origin, flags = pickle.loads(job)
    speaks_flags.set(flags)
    results = (step(_parse(frame, origin)) for frame in _joined(batches))
    try:
        if (first := next(results, None)) is None:
            return
        result = reduce(merge, results, first)
    except InputError as error:  # Raised here, it would be retried and then buried in a Java trace.
        result = error
    yield _sums(TaskContext.get().partitionId(), result)  # type: ignore[union-attr]


def _merge_runs(job: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    """Run on an executor: merge the sums of neighbouring partitions, which come in order."""
    _, merge, _, flags = pickle.loads(job)
    speaks_flags.set(flags)
    rows = (row for batch in batches for row in batch.to_pylist())
    for run, members in groupby(rows, lambda row: row["part"] // _RUN):
        yield _sums(run, _merged(merge, (row["sums"] for row in members)))


def _merged(merge: Merge[Any], pickles: Iterable[bytes]) -> Any:
    """Merge some sums in order, or return the first error among them."""
    total = None
    for result in map(pickle.loads, pickles):
        if isinstance(result, InputError):
            return result
        total = result if total is None else merge(total, result)
    return total


def _sums(part: int, result: Any) -> Any:
    import pyarrow as pa

    return pa.RecordBatch.from_pydict({"part": [part], "sums": [pickle.dumps(result)]})


def _joined(batches: Iterable[Any]) -> Iterator[pl.DataFrame]:
    """Join Spark's small Arrow batches into ones that are worth the kernel."""
    held: list[pl.DataFrame] = []
    rows = 0
    for batch in batches:
        held.append(pl.DataFrame(batch))
        rows += batch.num_rows
        if rows >= BATCH_ROWS:
            yield pl.concat(held)
            held, rows = [], 0
    if rows:
        yield pl.concat(held)


def _parse(frame: pl.DataFrame, origin: Origin) -> pl.DataFrame:
    pairs = zip(origin.columns, frame, strict=True)
    return pl.DataFrame({role: parsed(role, column, origin) for role, column in pairs})


def _places(role: str, rows: Sequence[int]) -> list[str]:
    return [f"row {row + 1:,} (in partition order)" for row in rows]
