"""Converting a text file's numeric columns to numbers on output, for `--keep-numbers`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl
import pyarrow as pa

from cutline.core.messages.errors import InputError
from cutline.core.messages.names import folded
from cutline.core.messages.wording import listing, quote
from cutline.sources.fields import Field
from cutline.sources.files.columns import Converter, at_position
from cutline.sources.files.table import FileTable

#: A plain number. An id such as 007, or one of 16 digits, does not match.
_PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?(?:[eE][-+][0-9]+)?$"


def with_numbers(table: FileTable) -> tuple[Iterator[Any], list[str]]:
    """Return a table's cells with its numeric text as numbers, and a note on those columns."""
    converters = _surveyed(table)
    whole = set(converters)
    for name, text in _texts(table):
        if name in converters:
            if not text.str.contains(r"^-?\d{1,15}$").all():
                whole.discard(name)
            try:
                converters[name].convert(text, at_position)
            except InputError:
                del converters[name]

    def with_converted(cells: Any) -> Any:
        for name, converter in converters.items():
            numbers = converter.convert(pl.Series(cells[name]), at_position)
            numbers = numbers.cast(pl.Int64) if name in whole else numbers
            cells = cells.set_column(cells.column_names.index(name), name, numbers.to_arrow())
        return cells

    note = f"Wrote {listing(map(quote, converters))} as numbers."
    return map(with_converted, table.cells()), [note] if converters else []


def _surveyed(table: FileTable) -> dict[str, Converter]:
    """Return a converter for each column that is not empty, and may be numbers."""
    read = {folded(field.name) for field in table.wanted.values() if field.kind == "number"}
    found: dict[str, Converter | None] = {}
    filled = set()
    for name, text in _texts(table):
        fresh = Converter(Field(name, "number"), name, table.options, table.point_is_usual)
        each = found.get(name, fresh)
        found[name] = None
        if each and (folded(name) in read or text.str.contains(_PLAIN).all()):
            found[name] = replace(each, facts=each.facts + each.survey(text))
        if text.count():
            filled.add(name)
    return {name: each for name, each in found.items() if each and name in filled}


def _texts(table: FileTable) -> Iterator[tuple[str, pl.Series]]:
    for cells in table.cells():
        for field in cells.schema:
            if pa.types.is_large_string(field.type):
                yield field.name, pl.Series(cells[field.name])
