"""One table of outcomes, in a file or a frame."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import capitalised, option, quote
from cutline.sources.columns import from_arrow, is_spark, to_column
from cutline.sources.fields import ReadOptions, Wanted
from cutline.sources.files.columns import Parser
from cutline.sources.files.layout import SeveralSheetsError
from cutline.sources.files.table import NoRowsError, TableFiles
from cutline.sources.frames import as_table, column_names, select, spelling


class OutcomeFile:
    """A file, a folder or a glob of outcomes."""

    def __init__(self, path: str, known: Collection[str], options: ReadOptions) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else path
        self._files = TableFiles(path, known, replace(options, sheet=None))
        with _one_sheet():
            self.header: list[Any] = self._files.header
        self.notes: list[str] = []
        if not self.header:
            raise InputError(f"{self.name} is empty. With no outcomes yet, it needs its header.")

    def spelling(self, name: str) -> str | None:
        """Return the name by which to ask for a column, or `None` if the table lacks it."""
        return name if self._files.has_column(name) else None

    def read(self, wanted: Wanted) -> pl.DataFrame:
        """Return the wanted columns, named by role. There may be no rows."""
        with _one_sheet():
            self._table = self._files.open(wanted)
        try:
            rows = self._table.read()
        except NoRowsError:
            return _no_rows(wanted)
        self.notes = self._table.notes
        return rows

    def locate(self, role: str, rows: Sequence[int]) -> list[str]:
        """Say where some of the rows that were read are."""
        return self._table.locate(role, rows)

    def columns(self) -> Iterator[tuple[str, pl.Series]]:
        """Give every column of the rows that were read, with its name. It may come in pieces."""
        for cells in self._table.cells():
            yield from zip(cells.column_names, map(from_arrow, cells.columns), strict=True)


class OutcomeFrame:
    """A frame of outcomes, of any library."""

    path = None

    def __init__(self, data: Any, name: str, options: ReadOptions) -> None:
        self.name, self._data, self._options = name, as_table(data), options
        self.notes: list[str] = []
        try:
            self.header = column_names(self._data)
        except InputError:
            raise InputError(
                f"{capitalised(name)} is of type {type(data).__name__}, which is no table."
                f"\nIn {option('outcomes')}, give files' paths, or frames with distinct names."
            ) from None

    def spelling(self, name: str) -> str | None:
        """Return the name by which to ask for a column, or `None` if the table lacks it."""
        return spelling(self._data, name)

    def read(self, wanted: Wanted) -> pl.DataFrame:
        """Return the wanted columns, named by role. There may be no rows."""
        given = self._select({field.name for field in wanted.values()})
        parser = Parser.of(wanted, self._options, f" in {self.name}")
        cells = {}
        for role, field in wanted.items():
            title, are_keys = parser.converters[role].title, field.kind == "key"
            cells[role] = pl.Series(to_column(given[field.name], title, are_keys=are_keys))
        if len(lengths := set(map(len, cells.values()))) > 1:
            raise InputError(
                f"The columns of {self.name} differ in length. Give one value a row in each."
            )
        if lengths == {0}:
            return _no_rows(wanted)
        parser = parser.surveyed([cells])
        self._cells, self.notes = cells, parser.notes
        return parser.convert(cells)

    def locate(self, role: str, rows: Sequence[int]) -> list[str]:
        """Say where some of the rows that were read are."""
        cells = self._cells[role]
        return [
            f"row {row + 1:,} ({'empty' if cells[row] is None else quote(cells[row])})"
            for row in rows
        ]

    def columns(self) -> Iterator[tuple[str, pl.Series]]:
        """Give every column that holds numbers or text, with its name."""
        for name, values in self._select(self.header).items():
            with suppress(InputError):
                yield str(name), pl.Series(to_column(values, str(name)))

    def _select(self, names: Collection[str]) -> dict[str, Any]:
        if is_spark(self._data):
            from cutline.sources.spark import fetch_outcomes

            return fetch_outcomes(self._data, list(names))
        return select(self._data, {name: name for name in names})


OutcomeTable = OutcomeFile | OutcomeFrame


def open_tables(given: Any, known: Collection[str], options: ReadOptions) -> list[OutcomeTable]:
    """Open one table, or each of a list. `known` names the columns that a header may hold."""
    each = given if isinstance(given, list | tuple) else [given]
    tables: list[OutcomeTable] = []
    for number, data in enumerate(each, start=1):
        if isinstance(data, str | os.PathLike):
            tables.append(OutcomeFile(os.fspath(data), known, options))
        else:
            name = f"outcome table {number}" if len(each) > 1 else "the outcome table"
            tables.append(OutcomeFrame(data, name, options))
    return tables


@contextmanager
def _one_sheet() -> Iterator[None]:
    """Give the cure for a workbook of outcomes, since the option on sheets is for the rows."""
    try:
        yield
    except SeveralSheetsError as error:
        raise InputError(f"{error.cause}\nSave the outcomes in a file of their own.") from None


def _no_rows(wanted: Wanted) -> pl.DataFrame:
    return pl.DataFrame(schema={r: pl.Datetime if r == "label_time" else pl.String for r in wanted})
