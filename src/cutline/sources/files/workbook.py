"""A sheet of an Excel workbook."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from cutline.core.errors import InputError, counted, listing, option, quote
from cutline.sources.files import layout
from cutline.sources.files.parts import Chunk, File, Part, Request
from cutline.sources.files.sheetxml import check_unpacked_size, inspect_sheet

_DAMAGE = (
    *(fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError),
    *(EOFError, KeyError, OSError, RuntimeError, ValueError),
)


class SheetPart(Part):
    """The sheet that the user named, or the only one that holds the wanted columns."""

    unit = "row"

    def __init__(self, file: File, wanted: Collection[str]) -> None:
        super().__init__(file)
        with self._reading():
            check_unpacked_size(file)
            self._book = fastexcel.read_excel(file.path)
            self._sheet, self._text = self._choose(wanted)
            numbers = self._load(self._sheet, "float")
            self._numbers, self._columns = numbers.to_polars(), numbers.available_columns()
        where = f"sheet {quote(self._sheet)} of {file.name}"
        if self._text.is_empty():
            raise InputError(f"There is nothing in {where}. Export it again, or name another.")
        head = self._text.head(layout.HEAD_ROWS).rows()
        self._top = layout.header_row(head, wanted)
        positions = layout.find_columns(head[self._top], wanted, where)
        self.header, self.remarks = layout.distinct_names(head[self._top], where)
        if titles := sum(bool(layout.filled(row)) for row in head[: self._top]):
            self.remarks.append(f"Left out {counted(titles, 'row')} above the header of {where}.")
        self.names = {name: self.header[at] for name, at in positions.items()}
        self.size = self._text.height

    def chunks(self, request: Request | None) -> Iterator[Chunk]:
        used = self._text.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
        rows = used.arg_true()
        rows = rows.filter(rows > self._top)
        totals = layout.count_totals(self._text[rows.tail(1000)].rows())
        if request is None:
            cells = self._with_types(rows, totals)
        else:
            cells = {
                name: self._column(self.header.index(name), "," if hint == "," else ".")[rows]
                for name, hint in request.items()
            }
        yield Chunk(pl.DataFrame(cells), (rows + 1).to_list(), totals)

    def _column(self, at: int, mark: str) -> pl.Series:
        """Return a column as text. The reader's own text has only nine decimals."""
        text, exact = self._text.to_series(at), self._numbers.to_series(at)
        rounded = text.cast(pl.Float64, strict=False)
        # A text cell such as 000123 or 1.200 is not how the reader writes a number.
        is_number = text.str.contains(r"^-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?$") & exact.is_not_null()
        digits = pl.when(rounded != exact).then(exact.cast(pl.String)).otherwise(text)
        written = pl.when(is_number).then(digits.str.replace(".", mark, literal=True))
        return pl.select(written.otherwise(text)).to_series()

    def _with_types(self, rows: pl.Series, totals: int) -> dict[str, pl.Series]:
        """Return every column, typed if one type holds all of its cells, and otherwise as text."""
        cases = rows.head(len(rows) - totals)
        with self._reading():
            typed = self._book.load_sheet(
                self._sheet,
                header_row=None,
                skip_rows=self._top + 1,
                n_rows=cases[-1] - self._top if len(cases) else 0,
                schema_sample_rows=None,
                # Told nothing of an empty column, the reader would log a warning.
                dtypes={
                    column.absolute_index: "string"
                    for column, text in zip(self._columns, self._text[cases], strict=True)
                    if not text.count()
                },
            ).to_polars()
        cells = {}
        for at, name in enumerate(self.header):
            text = self._column(at, ".")[rows]
            column = _narrowest(typed.to_series(at)[cases - self._top - 1], text.head(len(cases)))
            cells[name] = text if column is None else column.extend_constant(None, totals)
        return cells

    def _choose(self, wanted: Collection[str]) -> tuple[str, pl.DataFrame]:
        names, chosen = self._book.sheet_names, self.file.options.sheet
        if chosen is not None:
            alike = [name for name in names if layout.folded(name) == layout.folded(chosen)]
            if chosen not in names and len(alike) != 1:
                raise InputError(
                    f"There is no sheet {quote(chosen)} in {self.file.name}. "
                    f"Its sheets are {listing(map(quote, names))}."
                )
            names = [chosen] if chosen in names else alike
        sheets = {name: self._as_text(name) for name in names}
        found = {name: _holds(text, wanted) for name, text in sheets.items()}
        best = [name for name in names if found[name] == max(found.values())]
        if len(best) > 1 and found[best[0]] == len(wanted):
            raise InputError(
                f"In {self.file.name}, the sheets {listing(map(quote, best))} hold these columns.\n"
                f"Say which one to read: {option('sheet', best[0])}"
            )
        if not best:
            raise self.file.damaged("workbook")
        return best[0], sheets[best[0]]

    def _as_text(self, name: str) -> pl.DataFrame:
        errors = inspect_sheet(self.file, name)
        sheet = self._load(name, "string")
        text = sheet.to_polars()
        for at, column in enumerate(sheet.available_columns() if errors else []):
            own = {row: error for (row, of), error in errors.items() if of == column.absolute_index}
            if own:
                text.replace_column(at, text.to_series(at).scatter(list(own), list(own.values())))
        return text

    def _load(self, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        # With skip_rows=0, empty rows at the top stay, so positions are the sheet's own.
        return self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except _DAMAGE as error:
            raise self.file.damaged("workbook (.xlsx)") from error


def _holds(text: pl.DataFrame, wanted: Collection[str]) -> int:
    rows = text.head(layout.HEAD_ROWS).rows()
    return max((layout.matches(row, wanted) for row in rows), default=-1)


def _narrowest(typed: pl.Series, text: pl.Series) -> pl.Series | None:
    """Return the typed column, with whole numbers and days as such, unless it loses a cell."""
    if typed.dtype in (pl.String, pl.Null) or typed.null_count() != text.null_count():
        return None
    if typed.dtype.is_numeric() and text.is_in(["true", "false"]).any():
        return None
    if typed.dtype.is_float() and ((typed == typed.round()) & (typed.abs() < 2**53)).all():
        return typed.cast(pl.Int64)
    if typed.dtype == pl.Datetime and (typed == typed.dt.truncate("1d")).all():
        return typed.cast(pl.Date)
    if typed.dtype == pl.Datetime and (typed.dt.year() < 1900).all():
        return typed.dt.time()
    return typed
