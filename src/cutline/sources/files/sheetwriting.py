"""Writing a table as a workbook, with text for whatever a sheet's own types would change."""

import math
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, quote

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


class _AllDigits(float):
    """A float that keeps its 17th digit, where XlsxWriter would format it with 16."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


def write_sheet(frame: pl.DataFrame, path: Path) -> list[str]:
    """Write one sheet, and return a note if a column had to become text."""
    as_text = [column.name for column in frame if not _fits(column.alias("cells"))]
    book = xlsxwriter.Workbook(path, {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    formats = {kind: book.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
    for at, column in enumerate(frame):
        # A date in a column that is too narrow shows as ####.
        sheet.set_column(at, at, 20 if column.dtype.is_temporal() else 12)
        values = column.alias("cells").cast(pl.String) if column.name in as_text else column
        for row, value in enumerate([column.name, *values]):
            _write_cell(sheet, row, at, value, formats)
    try:
        book.close()
    except XlsxFileError as error:
        raise OSError(str(error)) from error
    note = f"Wrote {listing(map(quote, as_text))} as text, since a sheet would change the values."
    return [note] if as_text else []


def _write_cell(sheet: Any, row: int, at: int, value: object, formats: dict[type, Any]) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, at, value)
    elif isinstance(value, int):
        sheet.write_number(row, at, value)
    elif isinstance(value, float | Decimal) and math.isfinite(value):
        sheet.write_number(row, at, _AllDigits(value))
    elif isinstance(value, date | time):
        sheet.write_datetime(row, at, value, formats[type(value)])
    elif isinstance(value, str) and value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, at, value[0], value[1], value[2:])
    elif value is not None:
        sheet.write_string(row, at, str(value))


def _fits(column: pl.Series) -> bool:
    """Say whether a sheet's numbers or dates hold every value of a column."""
    dtype = column.dtype
    if dtype.is_integer():
        return (column.cast(pl.Float64).abs() < 1e15).all()
    if dtype.is_decimal():
        digits = column.cast(pl.String).str.replace(r"\.0*$|(\.\d*[1-9])0+$", "${1}")
        return (digits.str.replace_all(r"^[-0.]+|\.", "").str.len_bytes() <= 15).all()
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return False
    if dtype in (pl.Datetime, pl.Time) and (column.dt.nanosecond() % 1_000_000 != 0).any():
        return False
    return dtype not in (pl.Date, pl.Datetime) or column.dt.year().is_between(1901, 9999).all()


def check_limits(frame: pl.DataFrame, rows: int) -> None:
    """Refuse what a sheet cannot hold, given the latest of so many `rows`."""
    cure = "Write a .csv or .parquet file instead."
    if rows > _MOST_ROWS or frame.width > _MOST_COLUMNS:
        raise InputError(
            f"A sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns, and this table has "
            f"at least {rows:,} of {frame.width:,}. {cure}"
        )
    for column in frame:
        text = column.alias("cells") if column.dtype == pl.String else pl.Series(dtype=pl.String)
        if len(column.name) > _LONGEST_CELL or (text.str.len_chars() > _LONGEST_CELL).any():
            raise InputError(
                f"Column {quote(column.name)} has a cell of more than {_LONGEST_CELL:,} "
                f"characters, which a sheet cannot hold. {cure}"
            )
