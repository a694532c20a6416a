"""Converting one column: survey all of it, then convert each chunk by the same decisions."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from cutline.core.errors import InputError, listing, quote
from cutline.sources.files import numbers, times
from cutline.sources.files.cells import CellError, Facts, blanked, is_missing
from cutline.sources.files.options import Kind, Mark, ReadOptions

_NOUNS = {"number": "numbers", "label": "labels", "text": "names", "time": "dates"}


@dataclass
class Converter:
    """Turns the chunks of one column into its kind, once `survey` has seen them all."""

    title: str
    kind: Kind
    options: ReadOptions
    point_is_usual: bool = True
    facts: Facts = field(default_factory=Facts)
    #: Whether a time may be missing, so that text which is no time cannot pass for missing.
    may_lack_time: bool = False

    def __post_init__(self) -> None:
        if self.kind == "time or none":
            self.kind, self.may_lack_time = "time", True

    @property
    def mark(self) -> Mark | None:
        """The decimal mark of a column of numbers, or None if only the user can tell."""
        found = numbers.decimal_mark(self.facts, point_is_usual=self.point_is_usual)
        return self.options.decimal or found

    def survey(self, column: pl.Series) -> None:
        """Take note of one chunk."""
        column = self._simplified(column)
        if self.kind == "number":
            self.facts.update(numbers.survey(column))
        elif self.kind == "time":
            self.facts.update(times.survey(column))
        if self.kind in ("label", "time") and column.dtype != pl.String:
            self.facts[column.dtype] += 1
        elif self.kind in ("label", "time"):
            self.facts[pl.String() if self.kind == "label" else pl.Datetime("us")] += 1

    def needs_values(self, column: pl.Series) -> bool:
        """Say whether the survey must see this column's values, and not only its type."""
        return self.kind in ("number", "time") and self._simplified(column).dtype == pl.String

    def convert(self, column: pl.Series, locate: Callable[[list[int]], list[str]]) -> pl.Series:
        """Convert one chunk. `locate` describes its rows for a message."""
        try:
            return self._convert(self._simplified(column))
        except CellError as error:
            places = listing(locate(error.rows))
            raise InputError(
                f"Column {self.title} holds {error.problem}, as in {places}.\n{error.cure}"
            ) from None

    def _convert(self, column: pl.Series) -> pl.Series:
        if self.kind == "number":
            return numbers.convert(column, self.mark, self.facts)
        if self.kind == "text":
            names = _as_text(column).str.strip_chars().str.normalize("NFC")
            return blanked(names, names == "")
        if self.kind == "label":
            return _labels(column).cast(self._common_type())
        stamps = times.convert(column, self.options.date_order, self.facts)
        if self.may_lack_time and column.dtype == pl.String:
            unread = stamps.is_null() & ~is_missing(column)
            if unread.any():
                cure = "Mend them, or leave them empty if nothing has been reported."
                raise CellError(unread, "values that are not times", cure)
        return stamps if stamps.dtype == pl.Struct else stamps.cast(self._common_type())

    def _common_type(self) -> pl.DataType:
        """The one type that every chunk is given, where the parts of a table differ."""
        types = [fact for fact in self.facts if isinstance(fact, pl.DataType)]
        if len({getattr(dtype, "time_zone", None) for dtype in types}) > 1:
            raise InputError(f"Column {self.title} differs in time zone between files. Use one.")
        empties = [pl.DataFrame(schema={"column": dtype}) for dtype in types]
        return pl.concat(empties, how="vertical_relaxed").dtypes[0]

    def _simplified(self, column: pl.Series) -> pl.Series:
        """Reduce the many types of a column to text, numbers, booleans and times."""
        # Polars takes a name such as "^a$" for a pattern.
        column, dtype = column.alias("cells"), column.dtype
        no_times = self.may_lack_time and dtype == pl.Boolean and column.is_null().all()
        if no_times or dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            return column.cast(pl.String)
        if dtype.is_decimal():
            # By way of its digits a decimal becomes the nearest float, as it would in a CSV.
            digits = column.cast(pl.String)
            if self.kind in ("number", "label"):
                return digits.cast(pl.Float64)
            return digits.str.replace(r"\.0+$", "")
        if self.kind == "time" and dtype in (pl.Date, pl.Datetime):
            return column.cast(pl.Datetime("us")) if dtype == pl.Date else column
        if self.kind == "time" and dtype.is_numeric():
            return _as_text(column)
        if self.kind != "time" and (dtype.is_numeric() or dtype == pl.Boolean):
            return column
        if self.kind == "text" and dtype in (pl.Date, pl.Datetime, pl.Time):
            return column.cast(pl.String)
        if self.kind == "text" and dtype == pl.Binary:
            return column.bin.encode("hex")
        raise InputError(
            f"Column {self.title} holds values of type {dtype}, not {_NOUNS[self.kind]}. "
            "Name another column, or convert this one."
        )


def parse_column(column: pl.Series, kind: Kind, options: ReadOptions) -> pl.Series:
    """Convert a column that is already in memory, just as it would be read from a file.

    >>> parse_column(pl.Series("amount", ["$1,200.50", "N/A"]), "number", ReadOptions()).to_list()
    [1200.5, None]
    """

    def locate(rows: list[int]) -> list[str]:
        return [f"position {row} ({quote(column[row])})" for row in rows]

    converter = Converter(quote(column.name), kind, options)
    converter.survey(column)
    return converter.convert(column, locate).alias(column.name)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _labels(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    seen = column.unique().drop_nulls()
    meant = seen.str.normalize("NFC").str.replace(r"^\s*(-?\d),0+\s*$", "${1}.0")
    meant = blanked(meant, is_missing(seen))
    return column if meant.equals(seen) else column.replace(seen, meant)
