"""Putting the files of a table together to be written back, with no cell changed."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from cutline.core.errors import InputError, quote


def stacked(parts: Sequence[tuple[Any, Mapping[str, str | None]]], name: str) -> Any:
    """Return one Arrow table from each file's, and the columns that its folders stand for."""
    tables = []
    for table, partitions in parts:
        for key, value in partitions.items():
            cells = pl.repeat(value, len(table), dtype=pl.String, eager=True)
            table = table.append_column(key, cells.to_arrow())
        tables.append(table)
    try:
        # PyArrow refuses to round an integer, but not a decimal.
        whole = pa.concat_tables(tables, promote_options="permissive")
        for field in (field for table in tables for field in table.schema):
            if pa.types.is_decimal(field.type) and pa.types.is_floating(whole[field.name].type):
                raise TypeError(f"{quote(field.name)} holds decimals and floats")
    except (pa.ArrowInvalid, TypeError) as error:
        raise InputError(
            f"The files of {name} give a column different types, and no one type keeps all their "
            f"cells: {error}.\nUse one file at a time."
        ) from error
    return whole
