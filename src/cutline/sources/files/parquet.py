"""Parquet files, through PyArrow: Polars clips far dates, and fails on columns that go unused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from cutline.core.errors import InputError, quote
from cutline.sources.columns import INT96, from_arrow
from cutline.sources.files.parts import Chunk, File, Part, Request

_CHUNK_ROWS = 1_000_000


class ParquetPart(Part):
    """A file that declares its columns and their types."""

    unit = "row"

    def __init__(self, file: File) -> None:
        self.file = file
        with self._opened() as parquet:
            super().__init__(file, parquet.schema_arrow.names, parquet.metadata.num_rows)
            self._schema = parquet.schema_arrow
            self._int96 = {leaf.path for leaf in parquet.schema if leaf.physical_type == "INT96"}

    def types(self, request: Request) -> pl.DataFrame:
        return self._frame(pa.Table.from_batches([], self._schema), request)

    def at_once(self, request: Request) -> Iterator[Chunk]:
        with self._opened() as parquet:
            cells = self._frame(parquet.read(list(request)), request)
        yield Chunk(cells, range(1, cells.height + 1))

    def chunks(self, request: Request) -> Iterator[Chunk]:
        first = 1
        with self._opened() as parquet:
            for batch in parquet.iter_batches(_CHUNK_ROWS, columns=list(request)):
                yield Chunk(self._frame(batch, request), range(first, first + len(batch)))
                first += len(batch)

    def whole(self, rows: int) -> Any:
        with self._opened() as parquet, self._opened("ns") as finer:
            table = parquet.read()
            table.validate(full=True)
            for name in self._int96.intersection(table.column_names):
                at, nanos = table.column_names.index(name), finer.read([name])[name]
                column = _finest(table[name], nanos, f"{quote(name)} in {self.file.name}")
                table = table.set_column(at, pa.field(name, column.type, metadata=INT96), column)
        return table.rename_columns(self.names).replace_schema_metadata()

    def _frame(self, rows: Any, request: Request) -> pl.DataFrame:
        rows.validate(full=True)
        return pl.DataFrame({name: from_arrow(rows[name], name in self._int96) for name in request})

    @contextmanager
    def _opened(self, unit: str = "us") -> Iterator[Any]:
        options = {"coerce_int96_timestamp_unit": unit, "page_checksum_verification": True}
        try:
            with pq.ParquetFile(self.file.path, pre_buffer=False, **options) as parquet:
                yield parquet
        except (pa.ArrowInvalid, OSError, UnicodeError) as error:
            raise self.file.damaged("Parquet") from error


def _finest(micros: Any, nanos: Any, title: str) -> Any:
    """Return INT96 times in the unit that holds them all. Nanoseconds wrap round past 2262."""
    coarse, fine = (pl.Series(times).to_physical() for times in (micros, nanos))
    if (coarse * 1000 == fine).all():
        return micros
    if (coarse == fine // 1000).all():
        return nanos
    raise InputError(f"Column {title} holds nanoseconds and far dates, which no one type can keep.")
