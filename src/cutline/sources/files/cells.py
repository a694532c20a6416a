"""What formats and conversions share: missing values, cells of mixed types, refusing a cell."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl

#: Counts of a column's values by trait, such as a decimal comma. Those of its chunks are added.
Facts = Counter[Hashable]

MISSING = (
    r"(?i)^\s*(?:na|n/a|n\.a\.|null|-?nan|nat|<na>|\\n"
    r"|#(?:n/a|div/0!|value!|ref!|name\?|num!|null!))?\s*$"
)
#: How a cell starts that a spreadsheet would run. cutline writes an apostrophe before one.
FORMULA = r"(?:\s*[=+@-]|[\t\r])"
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}


class CellError(Exception):
    """Some cells cannot be converted. The caller adds their line numbers to the message."""

    def __init__(self, where: pl.Series, problem: str, cure: str) -> None:
        super().__init__(problem)
        self.rows: list[int] = where.arg_true().head(3).to_list()
        self.problem = problem
        self.cure = cure


def is_missing(text: pl.Series) -> pl.Series:
    """Say which cells are empty, or hold a word for a missing value."""
    return text.str.contains(MISSING).fill_null(True)


def unescaped(cells: pl.Series) -> pl.Series:
    """Take off the apostrophe that keeps a spreadsheet from running a text as a formula."""
    if cells.dtype != pl.String or not cells.str.starts_with("'").any():
        return cells
    return cells.str.replace(f"^'({FORMULA})", "${1}")


def with_nulls(column: pl.Series, where: pl.Series) -> pl.Series:
    """Return `column` with nulls at `where`."""
    return column.set(where.fill_null(False), None) if where.any() else column


def ascii_normalized(text: pl.Series) -> pl.Series:
    """Strip text, and put ASCII for full-width letters, the minus sign and unusual spaces."""
    if text.str.contains(r"[^\x00-\x7f]").any():
        text = text.str.replace_many({**_FULL_WIDTH, "−": "-"}).str.replace_all(r"\s", " ")
    return text.str.strip_chars()


def as_text(value: object, mark: str | None = ".") -> str | None:
    """Write a cell of a format in which each cell has a type of its own."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", "," if mark == "," else ".")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def typed(values: Sequence[Any]) -> pl.Series:
    """Return cells of mixed types in one type that holds them all exactly, or else as text."""
    types = {type(value) for value in values if value is not None}
    largest = max((abs(value) for value in values if type(value) is int), default=0)
    if types in ({bool}, {int}, {date}, {time}, {timedelta}) and largest < 2**63:
        return pl.Series(values)
    if types in ({float}, {int, float}) and largest <= 2**53:
        return pl.Series(values, dtype=pl.Float64)
    if types in ({datetime}, {date, datetime}):
        return pl.Series([value and datetime.fromisoformat(str(value)) for value in values])
    return pl.Series(map(as_text, values), dtype=pl.String)
