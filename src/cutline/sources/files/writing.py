"""Writing a table as CSV, TSV, Parquet or a workbook, whole or not at all."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, listing, option
from cutline.core.output.atomic import replacing
from cutline.sources.columns import INT96, from_arrow
from cutline.sources.files.cells import FORMULA
from cutline.sources.files.paths import refuse_url

_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
#: Parquet's rows are held until they fill this. Less makes the file larger, and slower to read.
_GROUP_BYTES = 40 << 20
_FORMULA = f"^{FORMULA}"
_JUST_A_NUMBER = (
    r"^\s*[+-]\p{Sc}?(?:[0-9.,'\s]*(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))\s*[%\p{Sc}]?$"
)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a name that `write_table` would refuse, before the work is done."""
    refuse_url(os.fspath(path))
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write {path}: end its name in {listing(_SUFFIXES, 'or')}.")


class Writer(ABC):
    """Takes the rows of one file, in Arrow tables of one schema."""

    def __init__(self) -> None:
        #: Notes on the cells that were altered, which are complete after `finish`.
        self.notes: list[str] = []

    @abstractmethod
    def write(self, table: Any) -> None:
        """Add some rows."""

    @abstractmethod
    def finish(self) -> None:
        """Complete the file."""


@contextmanager
def writing(
    path: str | os.PathLike[str], *, escape_formulas: bool = True, separator: str = ","
) -> Iterator[Writer]:
    """Yield a writer of the format that the suffix says. If the block fails, no file changes."""
    check_writable(path)
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch, ExitStack() as opened:
        writer: Writer
        if suffix == ".parquet":
            writer = _Parquet(scratch, opened)
        elif suffix == ".xlsx":
            writer = _Sheet(scratch)
        else:
            stream = opened.enter_context(scratch.open("wb"))
            writer = _Text(stream, "\t" if suffix == ".tsv" else separator, escape_formulas)
        yield writer
        writer.finish()


def write_table(
    table: pl.DataFrame, path: str | os.PathLike[str], *, escape_formulas: bool = True
) -> list[str]:
    """Write a whole table, and return notes on what was altered."""
    with writing(path, escape_formulas=escape_formulas) as writer:
        writer.write(table.to_arrow())
    return writer.notes


class _Parquet(Writer):
    """Writes INT96 times as they came or, beside times of another type, as instants."""

    def __init__(self, path: Path, opened: ExitStack) -> None:
        super().__init__()
        self._path, self._opened = path, opened
        self._file: Any = None
        self._group: list[Any] = []
        self._bytes = 0

    def write(self, table: Any) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        int96 = {f.metadata == INT96 for f in table.schema if "timestamp" in str(f.type)}
        for at, field in enumerate(table.schema):
            if field.metadata == INT96 and False in int96:
                instants = table[at].cast(pa.timestamp(field.type.unit, "UTC"))
                table = table.set_column(at, field.name, instants)
        if self._file is None:
            options = {"compression": "zstd", "use_deprecated_int96_timestamps": int96 == {True}}
            file = pq.ParquetWriter(self._path, table.schema, **options)
            self._file = self._opened.enter_context(file)
        self._group.append(table)
        self._bytes += table.nbytes
        if self._bytes >= _GROUP_BYTES:
            self._write_group()

    def finish(self) -> None:
        self._write_group()
        self._file.close()

    def _write_group(self) -> None:
        import pyarrow as pa

        if self._group:
            self._file.write_table(pa.concat_tables(self._group))
        self._group, self._bytes = [], 0


class _Sheet(Writer):
    """Writes a workbook. It holds all the rows, since one cell may turn a column to text."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._frames: list[pl.DataFrame] = []

    def write(self, table: Any) -> None:
        from cutline.sources.files.sheetwriting import check_limits

        self._frames.append(_flattened(table))
        check_limits(self._frames[-1], sum(map(len, self._frames)))

    def finish(self) -> None:
        from cutline.sources.files.sheetwriting import write_sheet

        self.notes = write_sheet(pl.concat(self._frames), self._path)


class _Text(Writer):
    def __init__(self, stream: IO[bytes], separator: str, escape: bool) -> None:
        super().__init__()
        self._stream, self._separator, self._escape = stream, separator, escape
        self._has_header, self._altered = False, 0

    def write(self, table: Any) -> None:
        if (
            not self._has_header
        ):  # The header is written as a row, since escaping may make two names equal.
            self._write_rows(pl.Series([name]) for name in table.column_names)
            self._has_header = True
        self._write_rows(_flattened(table))

    def finish(self) -> None:
        if self._altered:
            self.notes.append(
                f"Put an apostrophe before {counted(self._altered, 'cell')} that a spreadsheet "
                "would run as a formula. To leave such cells as they are, use "
                f"{option('keep_formulas', True)}."
            )

    def _write_rows(self, columns: Iterable[pl.Series]) -> None:
        # Polars takes a name such as "^a$" for a pattern.
        rows = pl.DataFrame([self._escaped(c.alias(str(at))) for at, c in enumerate(columns)])
        rows.write_csv(self._stream, include_header=False, separator=self._separator)

    def _escaped(self, column: pl.Series) -> pl.Series:
        if not (self._escape and column.dtype == pl.String and column.str.contains(_FORMULA).any()):
            return column
        risky = column.str.contains(_FORMULA) & ~column.str.contains(_JUST_A_NUMBER)
        self._altered += int(risky.sum())
        return column.zip_with(~risky.fill_null(False), "'" + column)


def _flattened(table: Any) -> pl.DataFrame:
    return pl.DataFrame({f.name: _flat(table[f.name], f.metadata == INT96) for f in table.schema})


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
