"""Parquet files, through PyArrow: Polars clips far dates, and fails on columns that go unused."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.sources.columns import INT96, from_arrow
from cutline.sources.files.parts import Chunk, File, Part, Request, numbered
from cutline.sources.files.stacking import RowCursor

#: How many rows are read at a time: of a few columns, and of all of them.
_CHUNK_ROWS, _WHOLE_ROWS = 1_000_000, 131_072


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

    def chunks_in_memory(self, request: Request) -> Iterator[Chunk]:
        with self._opened() as parquet:
            yield from numbered([self._frame(parquet.read(list(request)), request)])

    def chunks(self, request: Request) -> Iterator[Chunk]:
        return numbered(self._frame(t, request) for t in self._batches(list(request), _CHUNK_ROWS))

    def cells(self, rows: int) -> Iterator[Any]:
        needing = self._nanosecond_columns
        finer = {name: RowCursor(self._batches([name], _CHUNK_ROWS, "ns")) for name in needing}
        for table in self._batches(None, _WHOLE_ROWS):
            table.validate(full=True)
            for name in self._int96.intersection(table.column_names):
                rest = finer[name].take(len(table)) if name in finer else [table]
                at, column = table.column_names.index(name), pa.concat_tables(rest)[name]
                table = table.set_column(at, pa.field(name, column.type, metadata=INT96), column)
            yield table.rename_columns(self.names).replace_schema_metadata()

    @cached_property
    def _nanosecond_columns(self) -> list[str]:
        """The INT96 columns that microseconds would round. Nanoseconds wrap round past 2262."""
        found = []
        for name in self._int96.intersection(self._schema.names):
            is_coarse = is_near = True
            both = (self._batches([name], _CHUNK_ROWS, unit) for unit in ("us", "ns"))
            for pair in zip(*both, strict=True):
                micros, nanos = (pl.Series(times[name]).to_physical() for times in pair)
                is_coarse &= (micros * 1000 == nanos).all()
                is_near &= (micros == nanos // 1000).all()
            if not (is_coarse or is_near):
                raise InputError(
                    f"Column {quote(name)} in {self.file.name} holds nanoseconds and far dates, "
                    "which no one type can keep."
                )
            if not is_coarse:
                found.append(name)
        return found

    def _batches(self, columns: list[str] | None, rows: int, unit: str = "us") -> Iterator[Any]:
        with self._opened(unit) as parquet:
            for batch in parquet.iter_batches(rows, columns=columns):
                yield pa.Table.from_batches([batch])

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
