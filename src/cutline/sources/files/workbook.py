"""A sheet of an Excel workbook."""

import math
import zipfile
import zlib
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree.ElementTree import ParseError

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from cutline.core.messages.errors import InputError
from cutline.core.messages.names import folded
from cutline.core.messages.wording import listing, option, quote
from cutline.sources.files.cells import as_text, typed
from cutline.sources.files.layout import (
    HEAD_ROWS,
    Row,
    SeveralSheetsError,
    filled,
    header_row,
    matches,
)
from cutline.sources.files.parts import Chunk, File, Part, Request
from cutline.sources.files.sheetxml import SheetXml, check_archive
from cutline.sources.files.totals import foot

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, EOFError, KeyError, OSError)


class SheetPart(Part):
    """The sheet that the user named, or the only one that holds the wanted columns."""

    unit = "row"

    def __init__(self, file: File, wanted: Collection[str]) -> None:
        try:
            check_archive(file)
            with file.path.open("rb") as stream, CalamineWorkbook.from_object(stream) as book:
                names = _candidates(book.sheet_names, file)
                sheets = {
                    name: (
                        SheetXml(file, name),
                        book.get_sheet_by_name(name, load_merged_cells=True),
                    )
                    for name in names
                }
        except (*_DAMAGE, RuntimeError, UnicodeError) as error:
            raise file.damaged("workbook (.xlsx)") from error
        heads = {n: _texts(sheet.to_python(False, HEAD_ROWS)) for n, (_, sheet) in sheets.items()}
        name = _chosen(heads, wanted, file)
        (xml, sheet), head = sheets[name], heads[name]
        top, self._left = header_row(head, wanted), (sheet.start or (0, 0))[1]
        self._xml = xml
        self._grid = grid = sheet.to_python(skip_empty_area=False)
        titles = sum(bool(filled(row)) for row in head[:top])
        super().__init__(file, head[top][self._left :], len(grid), titles)
        self._uncalculated = [cell for cell in xml.uncalculated() if cell[0] > top]
        for (row, at), shown in (xml.shown() | dict.fromkeys(self._uncalculated, "")).items():
            if row < len(grid) and at < len(grid[row]):
                grid[row][at] = shown
        self._rows = [row for row in range(top + 1, len(grid)) if _holds_any(grid[row])]
        for (first, at), (last, _) in sheet.merged_cell_ranges or ():
            if first <= top or at >= len(grid[0]):
                continue
            for cells in grid[first + 1 : last + 1]:
                cells[at] = grid[first][at]
                self.notes = [f"In {file.name}, each row of a merged cell has its value."]
        self._foot = foot(_texts([grid[row][self._left :] for row in self._rows[-1000:]]))

    def chunks(self, request: Request) -> Iterator[Chunk]:
        cells = {}
        for name, hint in request.items():
            values = self._column(name, len(self._rows) - len(self._foot))
            if hint == "." and set(map(type, values)) <= {float, type(None)}:
                cells[name] = pl.Series(values, dtype=pl.Float64)
            else:
                cells[name] = pl.Series([as_text(value, hint) for value in values], dtype=pl.String)
        yield Chunk(pl.DataFrame(cells), [row + 1 for row in self._rows], self._foot)

    def cells(self, rows: int) -> Iterator[Any]:
        columns = {name: map(_narrowest, self._column(name, rows)[:rows]) for name in self.names}
        yield pl.DataFrame({name: typed(list(cells)) for name, cells in columns.items()}).to_arrow()

    def values(self, rows: int) -> list[list[Any]]:
        shares = self._xml.percentages()
        return [
            [
                f"{cell:.0%}" if (row, at) in shares and isinstance(cell, float) else cell
                for row, cell in zip(self._rows[:rows], self._column(name, rows), strict=False)
            ]
            for at, name in enumerate(self.names, self._left)
        ]

    def _column(self, name: str, cases: int) -> list[Any]:
        """Return a column's values. An uncalculated formula in its first `cases` is refused."""
        at, end = self._left + self.names.index(name), [*self._rows, math.inf][cases]
        if lacking := [row for row, column in self._uncalculated if column == at and row < end]:
            raise InputError(
                f"Column {quote(name)} in {self.file.name} has formulas that were never "
                f"calculated, as in row {lacking[0] + 1}.\nOpen the workbook in Excel and save it."
            )
        return [None if (value := self._grid[row][at]) == "" else value for row in self._rows]


def _candidates(names: list[str], file: File) -> list[str]:
    if (chosen := file.options.sheet) is None or chosen in names:
        return names if chosen is None else [chosen]
    if len(alike := [name for name in names if folded(name) == folded(chosen)]) != 1:
        sheets = listing(map(quote, names))
        raise InputError(
            f"There is no sheet {quote(chosen)} in {file.name}. Its sheets are {sheets}."
        )
    return alike


def _chosen(heads: dict[str, list[Row]], wanted: Collection[str], file: File) -> str:
    found = {name: max(matches(r, wanted) for r in head) for name, head in heads.items() if head}
    best = [name for name in found if found[name] == max(found.values())]
    if not best:
        raise InputError(
            f"There is nothing in {file.name}. Export it again, or name another sheet."
        )
    if len(best) > 1 and found[best[0]] == len(wanted):
        raise SeveralSheetsError(
            f"In {file.name}, the sheets {listing(map(quote, best))} hold these columns.\n"
            f"Say which one to read: {option('sheet', best[0])}"
        )
    return best[0]


def _texts(rows: list[list[Any]]) -> list[Row]:
    return [[as_text(value) for value in row] for row in rows]


def _holds_any(row: list[Any]) -> bool:
    return any(not isinstance(value, str) or value.strip() for value in row)


def _narrowest(value: Any) -> object:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value
