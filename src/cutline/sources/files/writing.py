"""Writing a table as CSV, TSV, Parquet or a workbook, whole or not at all."""

import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from cutline.core.atomic import replacing
from cutline.core.errors import InputError, counted, listing, option
from cutline.sources.columns import INT96, from_arrow
from cutline.sources.files.paths import refuse_url

_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
_FORMULA = r"^(?:\s*[=+@-]|[\t\r])"
_JUST_A_NUMBER = (
    r"^\s*[+-]\p{Sc}?(?:[0-9.,'\s]*(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))\s*[%\p{Sc}]?$"
)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a name that `write_table` would refuse, before the work is done."""
    refuse_url(os.fspath(path))
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write {path}: end its name in {listing(_SUFFIXES, 'or')}.")


def write_table(
    table: Any, path: str | os.PathLike[str], *, escape_formulas: bool = True, separator: str = ","
) -> list[str]:
    """Write an Arrow or Polars table as the suffix says, and return notes on what was altered."""
    check_writable(path)
    table = table.to_arrow() if isinstance(table, pl.DataFrame) else table
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(table, scratch)
            return []
        frame = pl.DataFrame(
            {f.name: _flat(table[f.name], f.metadata == INT96) for f in table.schema}
        )
        if suffix == ".xlsx":
            from cutline.sources.files.sheetwriting import write_sheet

            return write_sheet(frame, scratch)
        return _write_text(frame, scratch, "\t" if suffix == ".tsv" else separator, escape_formulas)


def _write_parquet(table: Any, path: Path) -> None:
    """Write INT96 times as they came or, beside times of another type, as the instants they are."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    int96 = {field.metadata == INT96 for field in table.schema if "timestamp" in str(field.type)}
    for at, field in enumerate(table.schema):
        if field.metadata == INT96 and False in int96:
            instants = table[at].cast(pa.timestamp(field.type.unit, "UTC"))
            table = table.set_column(at, field.name, instants)
    pq.write_table(table, path, compression="zstd", use_deprecated_int96_timestamps=int96 == {True})


def _flat(cells: Any, is_instant: bool) -> pl.Series:
    """Return an Arrow column in a type that a cell can hold."""
    if cells.type.num_fields:
        texts = (json.dumps(value, ensure_ascii=False, default=str) for value in cells.to_pylist())
        return pl.Series(texts, dtype=pl.String).replace("null", None)
    column = from_arrow(cells, is_instant)
    if column.dtype == pl.Struct:
        return column.struct["wall"].cast(pl.String) + str(cells.type.tz)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    # The shortest digits of a 32-bit score would read back as another 64-bit one.
    return column.cast(pl.Float64) if column.dtype.is_float() else column


def _write_text(frame: pl.DataFrame, path: Path, separator: str, escape: bool) -> list[str]:
    header, altered = pl.Series(frame.columns, dtype=pl.String), 0
    # Polars takes a name such as "^a$" for a pattern.
    columns = [column.alias(str(at)) for at, column in enumerate(frame)]
    if escape:
        (header, *columns), counts = zip(*map(_escaped, [header, *columns]), strict=True)
        altered = sum(counts)
    with path.open("wb") as stream:
        # The header is written as a row, since escaping may make two of its names equal.
        for rows in (pl.DataFrame([list(header)], orient="row"), pl.DataFrame(columns)):
            rows.write_csv(stream, include_header=False, separator=separator)
    note = (
        f"Put an apostrophe before {counted(altered, 'cell')} that a spreadsheet would run as a "
        f"formula. To leave such cells as they are, use {option('keep_formulas', True)}."
    )
    return [note] if altered else []


def _escaped(column: pl.Series) -> tuple[pl.Series, int]:
    if column.dtype != pl.String:
        return column, 0
    risky = (column.str.contains(_FORMULA) & ~column.str.contains(_JUST_A_NUMBER)).fill_null(False)
    return column.zip_with(~risky, "'" + column), int(risky.sum())
