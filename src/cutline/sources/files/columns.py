"""Converting columns in two passes: infer each column's format, then convert each chunk by it."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, quote
from cutline.core.rows.source import Merge, by_key
from cutline.sources import keys
from cutline.sources.fields import Field, Mark, ReadOptions, Wanted
from cutline.sources.files import lists, numbers, times
from cutline.sources.files.cells import CellError, Facts, is_missing, unescaped, with_nulls

_NOUNS = {"number": "numbers", "label": "labels", "text": "names", "time": "dates"}

#: Some rows of the wanted columns, by role.
Columns = Mapping[str, pl.Series]
#: Describes a cell for a message, given its row among those at hand and its value.
Place = Callable[[int, object], str]
add_facts: Merge[dict[str, Facts]] = by_key(operator.add)


def at_position(row: int, value: object, first: int = 0) -> str:
    """Describe a cell of a frame, among rows that begin at position `first`."""
    return f"position {first + row} ({quote(value)})"


@dataclass(frozen=True)
class Converter:
    """Converts one column's chunks to its kind, by the format that the whole column shows."""

    column: Field
    title: str
    options: ReadOptions
    #: Whether 1.200 is read as 1.2 where no value shows the decimal mark.
    point_is_usual: bool = True
    #: Whether a key may have gained an apostrophe, as it does in delimited text.
    is_escaped: bool = False
    facts: Facts = field(default_factory=Facts)

    @property
    def kind(self) -> str:
        """The column's kind, whether or not a value may be missing."""
        return self.column.kind.removesuffix(" or none")

    @property
    def mark(self) -> Mark | None:
        """The decimal mark of a column of numbers, or None if only the user can tell."""
        found = numbers.decimal_mark(self.facts, point_is_usual=self.point_is_usual)
        return self.options.decimal or found

    def survey(self, cells: pl.Series) -> Facts:
        """Count what one chunk shows of the format. Bad cells are left for `convert`."""
        try:
            cells = self.to_basic_type(cells)
        except CellError:
            return Facts()
        if self.kind == "number":
            return numbers.survey(cells)
        if self.kind == "time" and cells.dtype == pl.String:
            cells = with_nulls(cells, times.is_placeholder(cells)) if self._may_lack_time else cells
            return times.survey(cells) + Facts([pl.Datetime("us")])
        return Facts([cells.dtype])

    def convert(self, cells: pl.Series, place: Place) -> pl.Series:
        """Convert one chunk."""
        try:
            return self._convert(self.to_basic_type(cells))
        except CellError as error:
            places = listing(place(row, cells[row : row + 1].to_list()[0]) for row in error.rows)
            raise InputError(
                f"{self.title} holds {error.problem}, as in {places}.\n{error.cure}"
            ) from None

    def convert_alone(self, cells: pl.Series, place: Place) -> pl.Series:
        """Convert a chunk that is the whole column."""
        return replace(self, facts=self.survey(cells)).convert(cells, place)

    def _convert(self, cells: pl.Series) -> pl.Series:
        if self.kind == "number":
            return numbers.convert(cells, self.mark, self.facts)
        if self.kind == "text":
            return _names(unescaped(_as_text(cells)))
        if self.kind == "key":
            return _keys(unescaped(cells) if self.is_escaped else cells)
        if self.kind == "label":
            return _labels(cells).cast(self._common_type())
        if self._may_lack_time and cells.dtype == pl.String:
            stamps = self._times_or_none(cells)
        else:
            stamps = times.convert(cells, self.options.date_order, self.facts)
        common = self._common_type()
        return stamps if stamps.dtype == pl.Struct else stamps.cast(common)

    @property
    def _may_lack_time(self) -> bool:
        return self.column.kind == "time or none"

    def _times_or_none(self, text: pl.Series) -> pl.Series:
        """Convert times that may be missing. Text that is no time must not pass for missing."""
        is_placeholder = times.is_placeholder(text)
        text = with_nulls(text, is_placeholder)
        stamps = times.convert(text, self.options.date_order, self.facts)
        if (unread := stamps.is_null() & ~is_missing(text)).any():
            cure = "Mend them, or leave them empty if nothing has been reported."
            raise CellError(unread, "values that are not times", cure)
        return times.with_placeholders(stamps, is_placeholder)

    def _common_type(self) -> pl.DataType:
        """The one type that every chunk is given, where the parts of a table differ."""
        types = [fact for fact in self.facts if isinstance(fact, pl.DataType)]
        if len({getattr(dtype, "time_zone", dtype.is_nested() or None) for dtype in types}) > 1:
            raise InputError(f"{self.title} differs in time zone between files. Use one.")
        empties = [pl.DataFrame(schema={"column": dtype}) for dtype in types]
        return pl.concat(empties, how="vertical_relaxed").dtypes[0]

    def to_basic_type(self, cells: pl.Series) -> pl.Series:
        """Reduce the many types of a column to text, numbers, booleans and times."""
        cells = cells.alias("cells")  # Polars takes a name such as "^a$" for a pattern.
        cells = lists.element(cells, self.column) if self.kind == "number" else cells
        dtype, is_time = cells.dtype, self.kind == "time"
        is_blank = is_time and dtype == pl.Boolean and not cells.count()
        if is_blank or dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            return cells.cast(pl.String)
        if dtype.is_decimal() or dtype == pl.Int128:
            # By way of its digits a decimal becomes the nearest float, as it would in a CSV.
            digits = cells.cast(pl.String).str.replace(r"\.0+$", "")
            return digits.cast(pl.Float64) if self.kind in ("number", "label") else digits
        if self.kind == "key":
            if dtype.is_numeric() or dtype == pl.Date:
                return cells.cast(pl.String) if dtype == pl.Date else cells
            raise InputError(f"{self.title} holds values of type {dtype}.\n{keys.TYPE_CURE}")
        if self.kind == "label" and dtype == pl.Binary:
            return cells.map_elements(partial(bytes.decode, errors="replace"), pl.String)
        if is_time and (dtype in (pl.Date, pl.Datetime) or _is_wall_and_instant(cells)):
            # A database's "infinity" is a date that no time can hold, and becomes a missing one.
            return cells.cast(pl.Datetime("us"), strict=False) if dtype == pl.Date else cells
        if dtype.is_numeric() or (dtype == pl.Boolean and not is_time):
            return _as_text(cells) if is_time else cells
        if self.kind == "text" and dtype in (pl.Date, pl.Datetime, pl.Time, pl.Binary):
            return cells.bin.encode("hex") if dtype == pl.Binary else cells.cast(pl.String)
        raise InputError(
            f"{self.title} holds values of type {dtype}, not {_NOUNS[self.kind]}. "
            "Name another column, or convert this one."
        )


@dataclass(frozen=True)
class Parser:
    """A converter for each role. Files, frames and Spark all use one, so they read alike."""

    converters: Mapping[str, Converter]

    @classmethod
    def of(
        cls,
        wanted: Wanted,
        options: ReadOptions,
        where: str = "",
        point_is_usual: bool = True,
        *,
        is_escaped: bool = False,
    ) -> "Parser":
        """Return a parser that has seen no rows. With `point_is_usual`, 1.200 may mean 1.2."""
        return cls(
            {
                r: Converter(
                    f, f"Column {quote(f.name)}{where}", options, point_is_usual, is_escaped
                )
                for r, f in wanted.items()
            }
        )

    def surveyed(self, batches: Iterable[Columns], types: Sequence[Columns] = ()) -> "Parser":
        """Infer each column's format: from declared `types` if they suffice, or in one pass."""
        if types and not any(map(self.needs_values, types)):
            batches = types
        return self.with_facts(reduce(add_facts, map(self.survey, batches)))

    def with_facts(self, facts: dict[str, Facts]) -> "Parser":
        """Return the parser for the rows whose surveys add up to these facts."""
        return Parser({role: replace(c, facts=facts[role]) for role, c in self.converters.items()})

    def convert(self, columns: Columns, place: Place = at_position) -> pl.DataFrame:
        """Convert some rows."""
        return pl.DataFrame({r: c.convert(columns[r], place) for r, c in self.converters.items()})

    @property
    def notes(self) -> list[str]:
        """Notes on how the columns were read, where a user might have meant otherwise."""
        return [note for c in self.converters.values() for note in times.notes(c.title, c.facts)]

    def survey(self, columns: Columns) -> dict[str, Facts]:
        """Count what some rows show of each column's format."""
        return {role: each.survey(columns[role]) for role, each in self.converters.items()}

    def needs_values(self, types: Columns) -> bool:
        """Whether columns of these types must be read to infer their format."""
        return any(
            each.kind in ("number", "time") and each.to_basic_type(types[role]).dtype == pl.String
            for role, each in self.converters.items()
        )


def _is_wall_and_instant(cells: pl.Series) -> bool:
    return cells.dtype == pl.Struct and cells.struct.fields == ["wall", "instant"]


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def _names(text: pl.Series) -> pl.Series:
    """Normalise the spaces, invisible characters and Unicode form of names."""
    if text.str.contains(r"[^ -~]|  ").any():
        text = text.str.replace_all(r"[\x00\xad\u200b\u200e\u200f\u2060\ufeff]", "")
        text = text.str.replace_all(r"\s{2,}|[^\S ]", " ").str.normalize("NFC")
    names = text.str.strip_chars()
    return with_nulls(names, names == "")


def _keys(cells: pl.Series) -> pl.Series:
    cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
    spelled = keys.spellings(cells)
    if (lost := spelled.is_null() & cells.is_not_null()).any():
        raise CellError(lost, "ids that may have lost their last digits", keys.DIGITS_CURE)
    return with_nulls(spelled, spelled == "")


def _labels(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    seen = cells.unique().drop_nulls()
    meant = unescaped(seen).str.normalize("NFC").str.replace(r"^\s*(-?\d),0+\s*$", "${1}.0")
    meant = with_nulls(meant, is_missing(seen))
    return cells if meant.equals(seen) else cells.replace(seen, meant)
