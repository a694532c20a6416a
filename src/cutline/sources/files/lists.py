"""Cells that hold several numbers, such as a probability for each class."""

import polars as pl

from cutline.core.messages.wording import quote
from cutline.sources.fields import Field
from cutline.sources.files.cells import CellError, is_missing, with_nulls

_ELEMENT = r"[^\[\]{},;\s]+"


def element(column: pl.Series, field: Field) -> pl.Series:
    """Return the element that the field names, or the only one. Other columns stay as they are."""
    if column.dtype == pl.Struct and column.struct.fields == ["type", "size", "indices", "values"]:
        # A Spark ML vector. A sparse one lists its indices beside its values.
        if (sparse := column.struct["type"] == 0).any():
            raise CellError(sparse, "sparse vectors", "Convert them with vector_to_array.")
        column = column.struct["values"]
    if column.dtype == pl.String and column.str.head(1).is_in(["[", "{"]).any():
        column = with_nulls(column, is_missing(column)).str.extract_all(_ELEMENT)
    if column.dtype == pl.Array:
        column = column.arr.to_list()
    if column.dtype != pl.List:
        if field.element is not None and (held := ~is_missing(column.cast(pl.String))).any():
            raise CellError(held, "single values", f"Leave out [{field.element}].")
        return column
    if field.element is None and (several := column.list.len() > 1).any():
        cure = f"Say which to take, counting from 0: {quote(field.name + '[1]')} is the second."
        raise CellError(several, "several numbers a row", cure)
    if (short := column.list.len() <= (field.element or 0)).any():
        raise CellError(short, "lists that are too short", "The first element is [0].")
    return column.list.get(field.element or 0)
