"""Checking that a column of keys tells rows apart."""

from typing import TYPE_CHECKING

from cutline.core.messages.wording import counted, listing, option, quote
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source

if TYPE_CHECKING:
    import polars as pl

#: So many keys are looked at: those of the lowest hashes, so neither order nor batches matter.
_MOST_KEYS = 1_000_000
_EXAMPLES = 3
#: The most rows that a row may share its key with, on average, as a customer's payments do.
_MOST_ALIKE = 50


def key_fault(source: Source, column: str | None, *, may_repeat: bool) -> str | None:
    """Say what is wrong with the rows' keys, if anything.

    Rows that share a key are drawn together. Even if they `may_repeat`, too many must not.
    """
    counts = source.fold(_counted, _merged)
    name = f"Column {quote(column)}" if column else f"The {option('key')}"
    repeated = counts.filter(counts["rows"] > 1)
    sizes = counts["rows"].to_numpy().astype(float)
    if sizes @ sizes <= (_MOST_ALIKE if may_repeat else 1) * sizes.sum():
        return None
    return (
        f"{name} is no id of a row: {counted(repeated.height, 'key repeats', 'keys repeat')}, "
        f"such as {commonest(repeated)}.\nIf a join or an export has repeated some rows, "
        "keep one of each. If no row is a copy, give a column with a different value in each."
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
