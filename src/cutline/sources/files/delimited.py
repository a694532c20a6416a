"""CSV and its relatives. Polars reads regular text, and the `csv` module any other block."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import IO

import polars as pl

from cutline.core.errors import InputError, counted, quote
from cutline.sources.files.dialect import find_dialect
from cutline.sources.files.layout import (
    count_totals,
    distinct_names,
    filled,
    find_columns,
    is_totals,
)
from cutline.sources.files.parts import BLOCK, Chunk, File, Hint, Part, Request
from cutline.sources.files.regular import RegularReader


class DelimitedPart(Part):
    """A text file with a header and a separator."""

    def __init__(self, file: File, head: list[str], wanted: Collection[str]) -> None:
        super().__init__(file)
        # The module's own limit on a cell, 128 kB, is less than a line may hold.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))
        self._dialect = dialect = find_dialect(head, wanted)
        positions = find_columns(dialect.header, wanted, file.name)
        self.header, self.remarks = distinct_names(dialect.header, file.name)
        if dialect.titles:
            titles = counted(dialect.titles, "line")
            self.remarks.append(f"Left out {titles} above the header of {file.name}.")
        self.names = {name: self.header[at] for name, at in positions.items()}
        self.point_is_usual = dialect.separator == ","
        self.size = file.estimate_rows(head)

    def at_once(self, request: Request) -> Iterator[Chunk]:
        if self.file.options.encoding is None and not self.file.is_gzip:
            hints = self._by_position(request)
            cells = RegularReader(self._dialect, hints).file(self.file.path)
            if cells is not None:
                first = self._dialect.skipped + 1
                return iter([Chunk(self._named(cells), range(first, first + cells.height))])
        return self.chunks(request)

    def chunks(self, request: Request | None) -> Iterator[Chunk]:
        hints = self._by_position(dict.fromkeys(self.header) if request is None else request)
        regular = RegularReader(self._dialect, hints)
        with self.file.text() as stream:
            for _ in range(self._dialect.skipped):
                self.file.line(stream)
            done = self._dialect.skipped
            while text := self.file.block(stream):
                if (cells := regular.block(text)) is not None:
                    yield Chunk(self._named(cells), range(done + 1, done + 1 + cells.height))
                    done += cells.height
                else:
                    rows, done = self._irregular(text, stream, done)
                    yield self._chunk(rows, hints)

    def _by_position(self, request: Request) -> Mapping[int, Hint]:
        positions = {name: at for at, name in enumerate(self.header)}
        return {positions[name]: hint for name, hint in request.items()}

    def _named(self, cells: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({self.header[int(at)]: cells[at] for at in cells.columns})

    def _irregular(self, text: str, stream: IO[str], done: int) -> tuple[dict[int, list[str]], int]:
        """Split a block, and the rest of its last row. Return rows by line, and the lines done."""
        lines = io.StringIO(text, newline="").readlines()
        rows, read = {}, 0
        try:
            more = iter(lambda: self.file.line(stream), "")
            for row, end in self._dialect.records(chain(lines, more)):
                # A lone "" is how a table of one column writes a missing value.
                if "".join(row).strip() or (row == [""] and self._dialect.width == 1):
                    rows[done + read + 1] = self._checked(row, done + read + 1)
                read = end
                if read >= len(lines):
                    break
        except csv.Error:
            raise InputError(
                f"The row at line {done + read + 1} of {self.file.name} has a quotation mark that "
                f"does not close at the end of its cell: {quote(lines[read].strip())}.\n"
                'Close it, and write a quotation mark inside a quoted cell as "".'
            ) from None
        return rows, done + read

    def _checked(self, row: list[str], line: int) -> list[str]:
        columns = len(self.header)
        if len(row) == columns or (len(row) == self._dialect.width and not filled(row[columns:])):
            return row
        if is_totals(row):
            return row
        cure = (
            f"Put quotes around any cell that holds {quote(self._dialect.separator)}."
            if len(row) > columns
            else "Complete the row or remove it. If it is the last, the file may be cut off."
        )
        raise InputError(
            f"The header of {self.file.name} has {counted(columns, 'column')}, but line {line} has "
            f"{len(row):,}: {quote(self._dialect.separator.join(row))}.\n{cure}"
        )

    def _chunk(self, rows: dict[int, list[str]], positions: Collection[int]) -> Chunk:
        records = list(rows.values())
        cells = {
            self.header[at]: [row[at] or None if at < len(row) else None for row in records]
            for at in positions
        }
        frame = pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
        return Chunk(frame, list(rows), count_totals(records))
