"""CSV and its relatives. Polars reads regular text, and the `csv` module any other block."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import IO, Any

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, quote, uncapitalised
from cutline.sources.files.dialect import find_dialect
from cutline.sources.files.layout import HEAD_ROWS, filled
from cutline.sources.files.parts import BLOCK, Chunk, File, Hint, Part, Request
from cutline.sources.files.regular import RegularReader
from cutline.sources.files.totals import foot, starts_with_total

_NUMBER = re.compile(r"[-+.]*\d[-+.,eE\d]*\s*")


class DelimitedPart(Part):
    """A text file with a header and a separator."""

    is_escaped = True

    def __init__(self, file: File, head: list[str], wanted: Collection[str]) -> None:
        # The module's own limit on a cell, 128 kB, is less than a line may hold.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))
        self.dialect = dialect = find_dialect(head, wanted)
        super().__init__(file, dialect.header, file.estimate_rows(head), dialect.titles)
        self.separator, self.point_is_usual = dialect.separator, dialect.separator == ","

    def chunks_in_memory(self, request: Request) -> Iterator[Chunk]:
        if self.file.options.encoding is None and not self.file.is_gzip:
            cells = RegularReader(self.dialect, self._by_position(request)).file(self.file.path)
            if cells is not None:
                return iter([self._regular(cells, self.dialect.skipped)])
        return self.chunks(request)

    def chunks(self, request: Request) -> Iterator[Chunk]:
        hints, done = self._by_position(request), self.dialect.skipped
        regular = RegularReader(self.dialect, hints)
        with self.file.text() as stream:
            for _ in range(done):
                self.file.line(stream)
            while text := self.file.block(stream):
                if (cells := regular.block(text)) is not None:
                    yield self._regular(cells, done)
                    done += cells.height
                else:
                    rows, done = self._split(text, stream, done)
                    yield self._irregular(rows, hints)

    def cells(self, rows: int) -> Iterator[Any]:
        return (chunk.cells.to_arrow() for chunk in self.chunks(dict.fromkeys(self.names)))

    def _by_position(self, request: Request) -> Mapping[int, Hint]:
        return {at: request[name] for at, name in enumerate(self.names) if name in request}

    def _regular(self, cells: pl.DataFrame, done: int) -> Chunk:
        named = pl.DataFrame({self.names[int(at)]: cells[at] for at in cells.columns})
        return Chunk(named, range(done + 1, done + 1 + cells.height))

    def _split(self, text: str, stream: IO[str], done: int) -> tuple[dict[int, list[str]], int]:
        """Split a block, finishing its last row. Return the rows by line, and the lines read."""
        lines = io.StringIO(text, newline="").readlines()
        rows, read, last = {}, 0, [""]
        try:
            more = iter(lambda: self.file.line(stream), "")
            for row, end in self.dialect.records(chain(lines, more)):
                if end > read + 1 and self._are_rows(lines[read:end]):
                    raise csv.Error
                # A lone "" is how a table of one column writes a missing value.
                if "".join(row).strip() or (row == [""] and self.dialect.width == 1):
                    rows[done + read + 1] = last = row
                read = end
                # Only the rows that follow can show that a row named "Total" is no footer.
                if (past := read - len(lines)) >= 0 and (
                    past > HEAD_ROWS or not starts_with_total(last)
                ):
                    break
        except csv.Error:
            opening = quote("".join(lines[read : read + 1]).strip())
            raise InputError(
                f"The row at line {done + read + 1} of {self.file.name} has a quotation mark that "
                f"does not close at the end of its cell: {opening}.\n"
                'Close it, and write a quotation mark inside a quoted cell as "". In R, that is '
                'qmethod = "double".'
            ) from None
        return rows, done + read

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether one row's lines each look like a whole row, as after a stray quote."""
        rows = [line.split(self.dialect.separator) for line in lines if line.strip()]
        if len(rows) < 2 or any(len(row) != self.dialect.width for row in rows):
            return False
        return any(all(map(_NUMBER.fullmatch, cells)) for cells in zip(*rows, strict=True))

    def _irregular(self, rows: dict[int, list[str]], positions: Collection[int]) -> Chunk:
        records, columns = list(rows.values()), len(self.names)
        ending = foot(records)
        for at, (line, row) in enumerate(rows.items()):
            if len(row) != columns and (len(row) > columns or at < len(rows) - len(ending)):
                self._check_width(row, line, all_alike=len(set(map(len, records))) == 1)
        cells = {
            self.names[at]: [row[at] or None if at < len(row) else None for row in records]
            for at in positions
        }
        return Chunk(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)), list(rows), ending)

    def _check_width(self, row: list[str], line: int, *, all_alike: bool) -> None:
        columns, separator = len(self.names), self.dialect.separator
        if len(row) == self.dialect.width and not filled(row[columns:]):
            return
        cure = f"Put quotes around any cell that holds {quote(separator)}."
        if separator == " " and len(row) > columns:
            cure = "Put quotes around any cell that holds a space, such as a time, or write a CSV."
        elif len(row) < columns:
            cure = "Complete the row or remove it. If it is the last, the file may be cut off."
        elif all_alike and len(row) == columns + 1:
            cure = (
                "If each row begins with its name, as R's write.table writes it, put a name for "
                f"that column first in the header. If not, {uncapitalised(cure)}"
            )
        raise InputError(
            f"The header of {self.file.name} has {counted(columns, 'column')}, but line {line} has "
            f"{len(row):,}: {quote(separator.join(row))}.\n{cure}"
        )
