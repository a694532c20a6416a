"""Reading the files that people have, and writing tables."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from cutline.core.atomic import replacing
from cutline.core.errors import InputError, quote, unknown_column

Kind = Literal["number", "label", "text", "time"]
Wanted = Mapping[str, tuple[str, Kind]]


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None


def parse_column(column: pl.Series, kind: Kind, options: ReadOptions) -> pl.Series:
    if kind == "number":
        return column.cast(pl.Float64)
    if kind == "time":
        return column.str.to_datetime() if column.dtype == pl.String else column
    return column.cast(pl.String) if kind == "text" else column


class FileTable:
    def __init__(self, path: Path, wanted: Wanted, options: ReadOptions) -> None:
        self.name = path.name
        self.size = path.stat().st_size // 20
        self.notes: list[str] = []
        self._wanted, self._options = wanted, options
        parquet = path.suffix == ".parquet"
        self._scan = pl.scan_parquet(path) if parquet else pl.scan_csv(path, infer_schema=False)
        names = self._scan.collect_schema().names()
        for name, _ in wanted.values():
            if name not in names:
                raise unknown_column(name, names, self.name)

    def read(self) -> pl.DataFrame:
        frame = self.whole()
        return pl.DataFrame(
            {r: parse_column(frame[n], k, self._options) for r, (n, k) in self._wanted.items()}
        )

    def batches(self) -> Iterator[pl.DataFrame]:
        return self.read().iter_slices(1_000_000)

    def locate(self, role: str, rows: Sequence[int]) -> list[str]:
        column = self.whole()[self._wanted[role][0]]
        return [f"line {row + 2} ({quote(column[row])})" for row in rows]

    def whole(self) -> pl.DataFrame:
        return self._scan.collect()


def open_table(path: str | os.PathLike[str], wanted: Wanted, options: ReadOptions) -> FileTable:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    return FileTable(Path(path), wanted, options)


def check_writable(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix not in (".csv", ".parquet"):
        raise InputError(f"Cannot write {path}: name a .csv or .parquet file.")


def write_table(
    frame: pl.DataFrame, path: str | os.PathLike[str], *, escape_formulas: bool = True
) -> list[str]:
    check_writable(path)
    with replacing(path) as scratch:
        (frame.write_csv if scratch.suffix == ".csv" else frame.write_parquet)(scratch)
    return []
