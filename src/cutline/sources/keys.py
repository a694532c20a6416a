"""The one spelling of a key, by which rows are drawn and outcomes are joined.

`rules/sql/keys.py` writes the same rule in SQL, so it holds only what every database can do.
"""

import datetime
import re
from decimal import Decimal
from typing import TYPE_CHECKING
from uuid import UUID

import numpy as np

from cutline.core.rows.segments import LARGEST_NUMBER, NUMBER

if TYPE_CHECKING:
    import polars as pl

#: The characters that count as a space.
SPACES = " \t\n\r\xa0\u3000"
#: A spreadsheet writes a number from this size on with an exponent, in at most so many characters.
ROUNDED_FROM, ROUNDED_LENGTH = 1e11, 12
#: From this size on, a float32 cannot hold every whole number.
LARGEST_SINGLE = 2.0**24
#: Databases agree on how to write a float with a fraction from this size on, up to this length.
LEAST_FRACTION, FRACTION_LENGTH = 1e-4, 15
TYPE_CURE = (
    "Databases write such values in different ways, so they would draw other rows. Give text, "
    "whole numbers, dates or UUIDs, or cast the column to text in the table itself."
)
DIGITS_CURE = (
    "A spreadsheet or a float does that to long numbers and to tiny ones. Export the ids again, "
    "as text."
)

_RUN = re.compile(f"[{SPACES}]+")
_NUMBER = re.compile(NUMBER)
_TYPES = (str, int, np.integer, float, np.floating, Decimal, UUID, datetime.date)
_OTHER_TYPES = (bool, datetime.datetime, np.timedelta64)


def has_spelling(kind: type) -> bool:
    """Whether values of a Python type can be keys."""
    return issubclass(kind, _TYPES) and not issubclass(kind, _OTHER_TYPES)


def spelling(key: object) -> str | None:
    """Return a key's text, which is empty for a blank, or `None` if it has no one spelling.

    >>> [spelling(key) for key in (7, 7.0, "7.00", " 1.2E7", Decimal("7.50"), "007", "1e5")]
    ['7', '7', '7', '12000000', '7.50', '007', '1e5']
    >>> [spelling(key) for key in ("1.23457E+18", 2.0**53, 0.1 + 0.2, b"7", True)]
    [None, None, None, None, None]
    """
    if not has_spelling(type(key)):
        return None
    if isinstance(key, np.float32) and abs(key) >= LARGEST_SINGLE:
        return None
    if isinstance(key, Decimal) and not key.is_finite():
        return None
    if isinstance(key, float | np.floating):
        return _of_float(float(str(key)))  # A float32 is the decimal that it prints as.
    text = f"{key:f}" if isinstance(key, Decimal) else str(key)
    return _of_text(_RUN.sub(" ", text).strip(" "))


def spellings(keys: "pl.Series") -> "pl.Series":
    """Return the `spelling` of each of some texts or numbers, with the usual ones done at once."""
    import polars as pl

    if keys.dtype == pl.Float32:
        keys = keys.set((keys.abs() >= LARGEST_SINGLE).fill_null(False), None)
    text = keys.cast(pl.String)
    if keys.dtype.is_float():
        numbers = text.cast(pl.Float64)
        is_whole = (numbers == numbers.floor()) & (numbers.abs() < LARGEST_NUMBER)
        others = numbers.filter(~is_whole).unique()
        spelled = numbers.replace_strict(
            others, list(map(spelling, others)), default=None, return_dtype=pl.String
        )
        digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
        return digits.zip_with(is_whole.fill_null(False), spelled)
    if keys.dtype.is_integer() or not text.str.contains(f"[.+{SPACES}]").any():
        return text
    text = text.str.replace_all(_RUN.pattern, " ").str.strip_chars(" ")
    text = text.str.replace(r"^([1-9][0-9]*)\.0*$", "${1}")
    others = text.filter(text.str.contains("[.+]") & text.str.contains(NUMBER)).unique()
    return text.replace(others, pl.Series(list(map(spelling, others)), dtype=pl.String))


def _of_float(number: float) -> str | None:
    if number.is_integer():
        return str(int(number)) if abs(number) < LARGEST_NUMBER else None
    is_short = abs(number) >= LEAST_FRACTION and len(repr(number)) <= FRACTION_LENGTH
    return repr(number) if is_short and np.isfinite(number) else None


def _of_text(text: str) -> str | None:
    """Write a whole number that has a point as its digits, unless its exponent shows it rounded."""
    if not _NUMBER.fullmatch(text):
        return text
    number, (whole, point, fraction) = float(text), text.partition(".")
    if "e+" in text.lower() and len(text) <= ROUNDED_LENGTH and abs(number) >= ROUNDED_FROM:
        return None
    if not point:
        return text
    if abs(number) < LARGEST_NUMBER:
        return str(int(number)) if number.is_integer() else text
    if "e" in text.lower():
        return None
    return text if fraction.strip("0") else whole
