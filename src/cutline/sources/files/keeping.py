"""Giving back as numbers the cells that a text file holds as digits."""

from contextlib import suppress
from typing import Any

import polars as pl
import pyarrow as pa

from cutline.core.errors import InputError, listing, quote
from cutline.sources.fields import Field
from cutline.sources.files.columns import Converter, at_position
from cutline.sources.files.layout import folded
from cutline.sources.files.table import FileTable

#: No id such as 007, or of 16 digits, is one.
_PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?(?:[eE][-+][0-9]+)?$"


def with_numbers(whole: Any, table: FileTable) -> tuple[Any, list[str]]:
    """Turn to numbers the text that was read as numbers, or is plain ones. Return a note too."""
    read = {folded(field.name) for field in table.wanted.values() if field.kind == "number"}
    usual, turned = all(part.point_is_usual for part in table.parts), []
    for at, name in enumerate(whole.column_names):
        text = pl.Series(whole[at]) if pa.types.is_large_string(whole[at].type) else pl.Series()
        if text.count() and (folded(name) in read or text.str.contains(_PLAIN).all()):
            with suppress(InputError):
                converter = Converter(Field(name, "number"), name, table.options, usual)
                numbers = converter.convert_alone(text, at_position)
                is_whole = text.str.contains(r"^-?\d{1,15}$").all()
                numbers = numbers.cast(pl.Int64) if is_whole else numbers
                whole = whole.set_column(at, name, numbers.to_arrow())
                turned.append(quote(name))
    return whole, [f"Wrote {listing(turned)} as numbers."] if turned else []
