"""Finding the columns of a frame in memory, and giving each the type that its role needs."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.core.messages.errors import InputError, unknown_column
from cutline.core.messages.names import folded
from cutline.core.rows.origin import Origin
from cutline.sources.columns import Column, check_pairing, from_polars, is_from, is_spark, to_column
from cutline.sources.fields import Field, ReadOptions, Wanted
from cutline.sources.groups import convert_distinct
from cutline.sources.validation import Validator, kind_of


def fields(origin: Origin, is_column: Callable[[str], bool]) -> dict[str, Field]:
    """Return the roles that name a column. "p[1]" is an element of p, unless it is a column."""
    wanted = {}
    for role, name in origin.columns.items():
        if name is not None:
            part = re.fullmatch(r"(.+)\[([0-9]{1,9})\]", name)
            if part and kind_of(role) == "number" and not is_column(name) and is_column(part[1]):
                wanted[role] = Field(part[1], "number", int(part[2]))
            else:
                wanted[role] = Field(name, kind_of(role))
    return wanted


def by_position(role: str, rows: Sequence[int]) -> list[str]:
    """Name rows that have no line numbers."""
    return [f"row {row + 1:,} (index {row})" for row in rows]


def check_names(named: Mapping[str, str], columns: Sequence[str]) -> None:
    """Refuse a name that is none of a frame's columns."""
    for name in named.values():
        if name not in columns:
            raise unknown_column(name, list(columns), "the data")


def has_column(data: Any, name: str) -> bool:
    """Whether a frame of any library, or a dictionary, has a column of this name."""
    return name in column_names(data)


def spelling(data: Any, name: str) -> str | None:
    """Return a frame's own name for a column, if just one has that name in any case."""
    names = column_names(data)
    if name in names:
        return name
    alike = [each for each in names if folded(each) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def as_table(data: Any) -> Any:
    """Return Arrow's batches as one table, and anything else as it is."""
    is_batches = is_from("pyarrow", data, "RecordBatch", "RecordBatchReader")
    return sys.modules["pyarrow"].table(data) if is_batches else data


def is_frame(data: Any) -> bool:
    """Whether a value is a pandas, Polars or Arrow table."""
    return (
        is_from("pandas", data, "DataFrame")
        or is_from("polars", data, "DataFrame", "LazyFrame")
        or is_from("pyarrow", data, "Table")
    )


def column_names(data: Any) -> list[str]:
    """Return the names of the columns of a frame of any library, or of a dictionary, as text."""
    if data is None or isinstance(data, Mapping):
        return list(map(str, data or ()))
    if is_spark(data) or is_from("pandas", data, "DataFrame"):
        return list(
            map(str, getattr(data, "columns", ()))
        )  # Spark's other types are refused later.
    return list(_as_frame(data).collect_schema().names())


def select(data: Any, named: Mapping[str, str]) -> dict[str, Any]:
    """Return each role's column of a frame of any library, or of a dictionary."""
    if not named:
        return {}
    if isinstance(data, Mapping) or is_from("pandas", data, "DataFrame"):
        own = {str(name): name for name in data}  # pandas may name its columns 0, 1 and so on.
        check_names(named, list(own))
        return {role: data[own[name]] for role, name in named.items()}
    import narwhals as nw

    frame = _as_frame(data)
    check_names(named, frame.collect_schema().names())
    if isinstance(frame, nw.LazyFrame):
        frame = frame.select(*set(named.values())).collect()
    return {role: frame.get_column(name).to_native() for role, name in named.items()}


def _as_frame(data: Any) -> Any:
    import narwhals as nw

    try:
        return nw.from_native(data)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise InputError(
            f"data cannot be read as a table: {str(error).splitlines()[0]}\n"
            "Give a file's path, or a pandas, Polars, Arrow or Spark frame with distinct names."
        ) from error


def converted(
    values: Mapping[str, Any], validator: Validator, origin: Origin, wanted: Wanted
) -> tuple[dict[str, Column], list[str]]:
    """Return each role's values as the kind of column that it needs, and notes on the reading."""
    check_pairing({validator.names[role]: column for role, column in values.items()})
    columns = {
        role: to_column(column, validator.names[role], are_keys=kind_of(role) == "key")
        for role, column in values.items()
    }
    notes = []
    for role, column in columns.items():
        field = wanted.get(role, Field(role, kind_of(role)))
        is_plain = field.kind in ("number", "label") and field.element is None
        if not (is_plain and isinstance(column, np.ndarray)):
            import polars as pl

            from cutline.sources.files.columns import Parser, at_position

            cells = {role: pl.Series(column)}
            parser = Parser.of({role: field}, ReadOptions.among(origin.options))
            if field.kind in ("text", "key"):
                convert = partial(parser.converters[role].convert_alone, place=at_position)
                columns[role] = convert_distinct(cells[role], convert)
                continue
            parser = parser.surveyed([cells])
            columns[role] = from_polars(parser.convert(cells)[role])
            notes += parser.notes
    return columns, notes
