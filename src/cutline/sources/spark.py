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

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, missing_extra, quote, speaks_flags, uncapitalised
from cutline.core.rows.origin import Origin
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Merge
from cutline.sources.batched import Batched, columns_of, rebatched
from cutline.sources.columns import ColumnsMismatchError, from_arrow
from cutline.sources.faults import ValidationReport
from cutline.sources.fields import ReadOptions
from cutline.sources.files.columns import Columns, Converter, Parser, Place, add_facts, at_position
from cutline.sources.frames import check_names, fields
from cutline.sources.keys import spellings
from cutline.sources.validation import Validator

try:
    from py4j.protocol import Py4JJavaError
    from pyspark import TaskContext, cloudpickle
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StringType, StructField, StructType
except ImportError as error:
    raise InputError(missing_extra("spark")) from error

T = TypeVar("T")

#: Past this many partitions, their sums are merged on the cluster in runs of this length. Fewer
#: spare the driver's memory, and add a shuffle to smaller jobs.
_PARTITIONS_PER_MERGE = 64
#: The most rows that are brought to the driver, for the questions that need them all at once.
MOST_ROWS_COLLECTED = 50_000_000
_CURES = {
    "maxResultSize": "Raise spark.driver.maxResultSize, or round the scores to fewer digits.",
    "MALFORMED_CSV": "That row is ragged, or a cell of it spans lines. Mend it, or use Parquet.",
    "No module named|PYTHON_VERSION": "Check that PYSPARK_PYTHON has cutline on every executor.",
}
_SUMS = "part long, sums binary"


class Spark(Batched):
    """The named columns of a Spark DataFrame, of a classic session or of Spark Connect."""

    def __init__(self, frame: Any, origin: Origin, validator: Validator) -> None:
        super().__init__(validator, _places)
        frame = plain_frame(frame)
        wanted = fields(origin, frame.columns.__contains__)
        named = {role: field.name for role, field in wanted.items()}
        if unnamed := [
            uncapitalised(validator.names[role]) for role in origin.columns if role not in named
        ]:
            raise ColumnsMismatchError(
                f"On Spark, give {listing(unnamed)} as the name of a column."
            )
        check_names(named, frame.columns)
        self._frame = _numbered(frame, list(named.values()))
        self._roles = list(named)
        #: How many partitions had rows. The first pass finds this, as its results are small.
        self._partitions = 0
        parser = Parser.of(wanted, ReadOptions.among(origin.options))
        types = self._gathered(self._frame.limit(0))
        if parser.needs_values(types):
            self._parser = parser.with_facts(self._pass(parser.survey, add_facts))
        else:
            self._parser = parser.surveyed([types])
        self.notes = self._parser.notes
        self._convert: Callable[[Columns, Place], pl.DataFrame] = self._parser.convert

    def join(self, records: pl.DataFrame, on: str) -> None:
        """Give each row the record of its key, by a broadcast join, which moves no row."""
        parser, rows, names = self._parser, self._frame, records.columns
        keyed = rows.mapInArrow(
            partial(_with_keys, parser.converters["key"], self._roles.index("key"), on),
            StructType([*rows.schema, StructField(on, StringType())]),
        )
        table = records.to_arrow(compat_level=pl.CompatLevel.oldest())
        small = rows.sparkSession.createDataFrame(table).hint("broadcast")
        self._frame = keyed.join(small, on, "left").select(*rows.columns, *names)
        self._roles += names

        def joined(columns: Columns, place: Place) -> pl.DataFrame:
            return parser.convert(columns, place).with_columns(columns[name] for name in names)

        self._convert = joined

    def transform(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        """Change each batch from now on, before it is validated."""
        convert = self._convert
        self._convert = lambda columns, place: change(convert(columns, place))

    def reduce(self, step: Callable[[pl.DataFrame], T], merge: Merge[T]) -> T:
        convert = self._convert  # The step is sent to other machines, and `self` may not be.
        return self._pass(lambda columns: step(convert(columns, _value)), merge)

    def _pass(self, step: Callable[[Columns], T], merge: Merge[T]) -> T:
        job = cloudpickle.dumps((step, merge, self._roles, speaks_flags.get()))
        sums = self._frame.mapInArrow(partial(_task, job), _SUMS)
        if self._partitions > _PARTITIONS_PER_MERGE:
            runs = sums.repartition(
                self._partitions // _PARTITIONS_PER_MERGE + 1,
                (sums.part / _PARTITIONS_PER_MERGE).cast("long"),
            )
            merging = partial(_merge_runs, job, _PARTITIONS_PER_MERGE)
            sums = runs.sortWithinPartitions("part").mapInArrow(merging, _SUMS)
        with _spark_errors_explained():
            rows = sorted(sums.collect(), key=lambda row: row.part)
        self._partitions = self._partitions or len(rows)
        if not rows:
            self.validator.accept(ValidationReport(0), _places)
        result: T = _merged(merge, (row.sums for row in rows))
        if isinstance(result, InputError):
            raise result
        return result

    def collect(self, purpose: str) -> Sample:
        with _spark_errors_explained():
            if (size := self._frame.count()) > MOST_ROWS_COLLECTED:
                raise InputError(
                    f"On Spark, {purpose} brings the columns that it needs to the driver, for up "
                    f"to {MOST_ROWS_COLLECTED:,} rows. These are {size:,}.\n"
                    "Give fewer periods, or a sample that keeps each entity whole."
                )
        frame = self._convert(self._gathered(self._frame), at_position)
        sample, self.report = self.validator.prepare(columns_of(frame))
        self.validator.accept(self.report, _places)
        return sample

    def _gathered(self, frame: DataFrame) -> Columns:
        import pyarrow as pa

        with _spark_errors_explained():
            rows = frame.toArrow()
        # Spark gives these times in UTC, and those on its executors in the session's zone.
        local = pa.timestamp("us", frame.sparkSession.conf.get("spark.sql.session.timeZone"))
        kinds = [f.with_type(local) if getattr(f.type, "tz", None) else f for f in rows.schema]
        return _by_role(rows.cast(pa.schema(kinds)), self._roles).to_dict()


def plain_frame(data: Any) -> DataFrame:
    """Return a Spark DataFrame as it is, and refuse any other of Spark's types."""
    if not isinstance(data, DataFrame):
        raise InputError(
            f"data is a {type(data).__name__} of Spark's, and not its plain DataFrame. "
            "Convert it: pandas-on-Spark does so with to_spark()."
        )
    return data


def fetch_outcomes(data: Any, names: Sequence[str]) -> dict[str, Any]:
    """Bring some columns of an outcome table to the driver, or refuse one that is too long."""
    frame = _numbered(plain_frame(data), names)
    with _spark_errors_explained():
        if (size := frame.count()) > MOST_ROWS_COLLECTED:
            raise InputError(
                f"An outcome table is brought to the driver, for up to {MOST_ROWS_COLLECTED:,} "
                f"rows. This one has {size:,}.\nGive only its positives, or join it to the rows."
            )
        return dict(zip(names, frame.toArrow().columns, strict=True))


def _numbered(frame: DataFrame, names: Sequence[str]) -> DataFrame:
    """Select some columns, under names that need no quoting."""
    columns = (frame[f"`{name.replace('`', '``')}`"] for name in names)
    return frame.select(*columns).toDF(*(f"c{i}" for i in range(len(names))))


def _with_keys(
    converter: Converter, position: int, name: str, batches: Iterable[Any]
) -> Iterator[Any]:
    """Run on an executor: add each row's key. One with no spelling is refused when it is read."""
    import pyarrow as pa

    for batch in batches:
        keys = spellings(converter.to_basic_type(from_arrow(batch.column(position))))
        yield batch.append_column(name, keys.to_arrow().cast(pa.string()))


def run_sql(frame: DataFrame, query: Callable[[str], str], position: str | None) -> DataFrame:
    """Run SQL on a frame. `query` takes a table's name, and returns the SQL.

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
def _spark_errors_explained() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        causes = re.findall(r"(?m)^(?:Caused by: )?[\w.]+(?:Error|Exception): (.*)", str(error))
        cause = causes[-1] if causes else str(error).strip().partition("\n")[0]
        cures = (cure for sign, cure in _CURES.items() if re.search(sign, str(error)))
        raise InputError("\n".join([f"Spark could not count the rows: {cause}", *cures])) from error


def _task(job: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    """Run on an executor: merge the step's results over one partition, if it has any rows."""
    step, merge, roles, flags = pickle.loads(job)
    speaks_flags.set(flags)
    results = (step(frame.to_dict()) for frame in rebatched(_by_role(b, roles) for b in batches))
    try:
        if (first := next(results, None)) is None:
            return
        result = reduce(merge, results, first)
    except InputError as error:  # Raised here, it would be retried and then buried in a Java trace.
        result = error
    yield _sums(TaskContext.get().partitionId(), result)  # type: ignore[union-attr]


def _merge_runs(job: bytes, length: int, batches: Iterable[Any]) -> Iterator[Any]:
    """Run on an executor: merge the sums of neighbouring partitions, which come in order."""
    _, merge, _, flags = pickle.loads(job)
    speaks_flags.set(flags)
    rows = (row for batch in batches for row in batch.to_pylist())
    for run, members in groupby(rows, lambda row: row["part"] // length):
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


def _by_role(rows: Any, roles: list[str]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(roles, map(from_arrow, rows.columns), strict=True)))


def _value(row: int, value: object) -> str:
    return quote(value)


def _places(role: str, rows: Sequence[int]) -> list[str]:
    return [f"row {row + 1:,} (in partition order)" for row in rows]
