"""Writing a table as CSV, TSV, Parquet or a workbook, whole or not at all."""

import json
import os
from pathlib import Path

import polars as pl

from cutline.core.atomic import replacing
from cutline.core.errors import InputError, counted, listing, option
from cutline.sources.files.paths import refuse_url

_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
_FORMULA = r"^(?:\s*[=+@-]|[\t\r])"
_JUST_A_NUMBER = (
    r"^\s*[+-]\p{Sc}?(?:[0-9.,'\s]*(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))\s*[%\p{Sc}]?$"
)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `write_table` would refuse, before the work is done."""
    refuse_url(os.fspath(path))
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write {path}: end its name in {listing(_SUFFIXES, 'or')}.")
    target = os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 - Path's own may raise
    folder = Path(target).parent
    if os.access(target, os.F_OK) and not Path(target).is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Name a file.")
    if not os.access(folder, os.W_OK | os.X_OK) or not folder.is_dir():
        raise InputError(
            f"Cannot write {path}. Choose a folder that exists and that you may write to."
        )


def write_table(
    frame: pl.DataFrame, path: str | os.PathLike[str], *, escape_formulas: bool = True
) -> list[str]:
    """Write `frame` in the format that the suffix names, and return notes on what was altered."""
    check_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix != ".parquet":
        frame = pl.DataFrame({column.name: _flat(column.alias("cells")) for column in frame})
    with replacing(path) as scratch:
        try:
            if suffix == ".parquet":
                frame.write_parquet(scratch)
                return []
            if suffix == ".xlsx":
                from cutline.sources.files.sheetwriting import write_sheet

                return write_sheet(frame, scratch)
            return _write_text(frame, scratch, "\t" if suffix == ".tsv" else ",", escape_formulas)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot write {path}: {str(error).splitlines()[0]}") from error


def _flat(column: pl.Series) -> pl.Series:
    """Return a column in a type that a cell can hold."""
    dtype = column.dtype
    if dtype.is_nested():
        cells = [
            None if value is None else json.dumps(value, ensure_ascii=False, default=str)
            for value in column.to_list()
        ]
        return pl.Series(cells, dtype=pl.String)
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    # The shortest digits of a 32-bit score would read back as another 64-bit one.
    return column.cast(pl.Float64) if dtype.is_float() else column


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
