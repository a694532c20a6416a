"""Rows on a Spark cluster. Each partition is counted where it lies, and only sums come back."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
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
from cutline.sources.batched import BATCH_ROWS, Batched
from cutline.sources.frames import check_names, parsed
from cutline.sources.validation import ValidationReport, Validator

try:
    from py4j.protocol import Py4JJavaError
    from pyspark import cloudpickle
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrame
except ImportError as error:
    raise InputError(missing_extra("spark")) from error

T = TypeVar("T")

#: Each task sends one tally to the driver, so many small partitions are first joined into this
#: many for each core.
_TASKS_PER_CORE = 4


class Spark(Batched):
    """The named columns of a Spark DataFrame."""

    def __init__(self, frame: Any, origin: Origin, validator: Validator) -> None:
        super().__init__(validator, _places)
        if not isinstance(frame, DataFrame) or ".connect." in type(frame).__module__:
            raise InputError(
                "Spark Connect and pandas-on-Spark frames are not supported yet. "
                "Give a DataFrame of a classic Spark session."
            )
        named = {role: name for role, name in origin.columns.items() if name is not None}
        if unnamed := [
            uncapitalised(validator.names[role]) for role in origin.columns if role not in named
        ]:
            raise InputError(f"On Spark, give {listing(unnamed)} as the name of a column.")
        check_names(named, frame.columns)
        columns = (frame[f"`{name.replace('`', '``')}`"] for name in named.values())
        self._frame = frame.select(*columns).toDF(*(f"c{i}" for i in range(len(named))))
        self._origin = origin

    def reduce(self, step: Callable[[pl.DataFrame], T], merge: Merge[T]) -> T:
        context = self._frame.sparkSession.sparkContext
        # The step holds the cuts, so this is what broadcasts them.
        job = context.broadcast(cloudpickle.dumps((step, merge, self._origin, speaks_flags.get())))
        try:
            tasks = self._frame.coalesce(_TASKS_PER_CORE * context.defaultParallelism)
            rows = tasks.mapInArrow(
                lambda batches: _task(job.value, batches), "sums binary"
            ).collect()
        except (PySparkException, Py4JJavaError) as error:
            causes = re.findall(r"(?m)^(?:Caused by: )?[\w.]+(?:Error|Exception): (.*)", str(error))
            raise InputError(
                f"Spark could not count the rows: {causes[-1] if causes else error}\n"
                "Check the file, and that PYSPARK_PYTHON has cutline on every executor."
            ) from error
        finally:
            job.destroy()
        results: list[T] = [pickle.loads(row.sums) for row in rows]
        for result in results:
            if isinstance(result, InputError):
                raise result
        if not results:
            self.validator.accept(ValidationReport(0), _places)
        return reduce(merge, results)

    def collect(self, purpose: str) -> Sample:
        raise InputError(
            f"On Spark, {purpose} is not supported yet: it would bring every row to the driver.\n"
            "Save the columns that it needs as Parquet, and run it on that file without Spark."
        )


def _task(job: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    """Run on an executor: merge the step's results over one partition, if it has any rows."""
    import pyarrow as pa

    step, merge, origin, flags = pickle.loads(job)
    speaks_flags.set(flags)
    results = (step(_parse(frame, origin)) for frame in _joined(batches))
    try:
        if (first := next(results, None)) is None:
            return
        result = reduce(merge, results, first)
    except InputError as error:  # Raised here, it would be retried and then buried in a Java trace.
        result = error
    yield pa.RecordBatch.from_pydict({"sums": [pickle.dumps(result)]})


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
