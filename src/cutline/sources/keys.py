"""The one spelling of a key, and checking that a column of keys tells rows apart."""

import re
from typing import TYPE_CHECKING

from cutline.core.messages.wording import counted, listing, option, quote
from cutline.core.numeric.arrays import Bools
from cutline.core.rows.sample import Sample
from cutline.core.rows.segments import LARGEST_NUMBER, NUMBER
from cutline.core.rows.source import Source
from cutline.sources.groups import ids_of

if TYPE_CHECKING:
    import polars as pl

#: So many keys are looked at: those of the lowest hashes, so neither order nor batches matter.
_MOST_KEYS = 1_000_000
_EXAMPLES = 3
#: The most rows that a row may share its key with, on average, as a customer's payments do.
_MOST_ALIKE = 50
#: How a spreadsheet writes a number of 12 digits or more, of which it keeps six.
_ROUNDED = r"^-?\d(\.\d{1,5})?[eE]\+(1[1-9]|[2-9]\d)$"
#: How a float is written that has more digits than it can hold.
_LONG_FLOAT = r"^-?\d\.\d+[eE]\+?(1[6-9]|[2-9]\d)$"


def whole_key(key: str) -> str:
    """Write a whole number that was stored with a point as its digits.

    >>> [whole_key(key) for key in ("7.00", "1.2E7", "7.5", "007", "1e5")]
    ['7', '12000000', '7.5', '007', '1e5']
    """
    is_number = "." in key and re.fullmatch(NUMBER, key) and abs(float(key)) < LARGEST_NUMBER
    return str(int(float(key))) if is_number and float(key).is_integer() else key


def whole_keys(keys: "pl.Series") -> "pl.Series":
    """Return a column of keys as text, with each whole number as its digits."""
    text = ids_of(keys.cast(str))
    pointed = text.filter(text.str.contains(".", literal=True))
    numbers = pointed.filter(pointed.str.contains(NUMBER)).unique()
    return text.replace(numbers, list(map(whole_key, numbers))) if len(numbers) else text


def has_lost_digits(keys: "pl.Series") -> Bools:
    """Return which keys are long numbers that a spreadsheet or a float has rounded."""
    lost = keys.str.contains(_ROUNDED) | keys.str.contains(_LONG_FLOAT)
    return lost.fill_null(False).to_numpy()


def is_rounded(key: str) -> bool:
    """Whether a key is a long number that has lost its last digits."""
    return "+" in key and re.match(_ROUNDED, key) is not None


def key_fault(source: Source, column: str | None, *, may_repeat: bool) -> str | None:
    """Say what is wrong with the rows' keys, if anything.

    Rows that share a key are drawn together. Even if they `may_repeat`, too many must not.
    """
    counts = source.fold(_counted, _merged)
    name = f"Column {quote(column)}" if column else f"The {option('key')}"
    if (rounded := counts.filter(counts["key"].str.contains(_ROUNDED))).height:
        return (
            f"{name} holds ids that have lost their last digits, such as {commonest(rounded)}. A "
            "spreadsheet does that to long numbers.\nExport the ids again, as text."
        )
    repeated = counts.filter(counts["rows"] > 1)
    sizes = counts["rows"].to_numpy().astype(float)
    if sizes @ sizes <= (_MOST_ALIKE if may_repeat else 1) * sizes.sum():
        return None
    return (
        f"{name} is no id of a row: {counted(repeated.height, 'key repeats', 'keys repeat')}, "
        f"such as {commonest(repeated)}.\nGive a column with a different value in each row. If a "
        "join has repeated some rows, keep one of each."
        + ("" if may_repeat else f" To draw whole customers, name them as {option('cluster')} too.")
    )


def _counted(rows: Sample) -> "pl.DataFrame":
    return _lowest(rows.keys.cast(str).alias("key").value_counts(name="rows"))


def _merged(left: "pl.DataFrame", right: "pl.DataFrame") -> "pl.DataFrame":
    return _lowest(left.vstack(right).group_by("key").sum())


def _lowest(counts: "pl.DataFrame") -> "pl.DataFrame":
    if counts.height <= _MOST_KEYS:
        return counts
    return counts.bottom_k(_MOST_KEYS, by=counts["key"].hash())


def commonest(counts: "pl.DataFrame") -> str:
    """List the commonest few of some keys, given as the columns `key` and `rows`."""
    most = counts.sort(["rows", "key"], descending=[True, False]).head(_EXAMPLES)
    return listing(f"{quote(key)} ({counted(rows, 'row')})" for key, rows in most.iter_rows())
