"""Concatenating the cells of a table's files, unchanged, to be written back."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl
import pyarrow as pa

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.sources.files.parts import Part


class RowCursor:
    """A cursor over the rows of some Arrow tables, which takes any number at a time."""

    def __init__(self, tables: Iterable[Any]) -> None:
        self._tables, self._left = filter(len, tables), None

    def take(self, rows: int) -> Iterator[Any]:
        """Give the next rows, or as many as there are, in one or more tables."""
        while rows and (table := self._left or next(self._tables, None)):
            piece, self._left = table[:rows], table[rows:]
            rows -= len(piece)
            yield piece


def stacked(rows: Mapping[Part, int], name: str) -> Iterator[Any]:
    """Give so many rows of each file, in Arrow tables of one schema."""
    if len(rows) == 1:
        yield from _cells(*next(iter(rows.items())))
        return
    # Any file may lack a column that another requires.
    fields = [[f.with_nullable(True) for f in next(_cells(*each)).schema] for each in rows.items()]
    try:
        schema = pa.unify_schemas(list(map(pa.schema, fields)), promote_options="permissive")
        # PyArrow refuses to round an integer, but not a decimal.
        for field in (field for each in fields for field in each):
            common = schema.field(field.name).type
            if pa.types.is_decimal(field.type) and pa.types.is_floating(common):
                raise TypeError(f"{quote(field.name)} holds decimals and floats")
        empty = pa.Table.from_batches([], schema)
        for table in (table for each in rows.items() for table in _cells(*each)):
            yield pa.concat_tables([empty, table], promote_options="permissive")
    except (pa.ArrowInvalid, TypeError) as error:
        raise InputError(
            f"The files of {name} give a column different types, and no one type keeps all their "
            f"cells: {error}.\nUse one file at a time."
        ) from error


def _cells(part: Part, rows: int) -> Iterator[Any]:
    """Give a file's cells, and the columns that its folders stand for."""
    for table in RowCursor(part.cells(rows)).take(rows):
        for key, value in part.partitions.items():
            cells = pl.repeat(value, len(table), dtype=pl.String, eager=True)
            table = table.append_column(key, cells.to_arrow())
        yield table
