"""What a history says of the rows that a rule was made on: their count, dates and digest."""

import datetime
import hashlib
from typing import NamedTuple

import numpy as np

from cutline.core.numeric.hashing import hashed
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source

_DIGITS = 16


class RowsUsed(NamedTuple):
    """How many rows there were, their first and last day, and their digest, as far as known."""

    rows: int | None
    first: datetime.date | None = None
    last: datetime.date | None = None
    digest: str | None = None


class _Sums(NamedTuple):
    rows: float
    hashes: int
    #: The first and the last time, or nothing where the rows have no times.
    ends: tuple[np.datetime64, ...]


def rows_used(source: Source) -> RowsUsed:
    """Sum up some rows in one pass. Their order, batches and storage types change nothing."""
    rows, hashes, ends = source.by_blocks(_sums, _merged)
    days = [end.astype("datetime64[D]").item() for end in ends] or [None, None]
    digest = hashlib.sha256(f"rows:{hashes}".encode()).hexdigest()[:_DIGITS]
    return RowsUsed(round(rows), days[0], days[1], digest)


def _sums(rows: Sample) -> _Sums:
    """Sum a hash of each row's label, scores, amounts and time.

    The label comes first, so that this is not the sum that the salt of a draw is made from.
    """
    numbers = [rows.scores]
    for named in (rows.other_scores, rows.amounts):
        numbers += [named[name] for name in sorted(named)]
    # A float32 and the decimal that it prints as are one number.
    with np.errstate(over="ignore"):
        columns = [rows.class_codes, *(each.astype(np.float32) for each in numbers)]
    ends: tuple[np.datetime64, ...] = ()
    if rows.times is not None and len(rows):
        columns.append(rows.times.wall.view(np.int64))
        ends = rows.times.ends
    observations = rows.observations
    hashes = hashed(*columns) * observations.astype(np.uint64)
    return _Sums(float(observations.sum()), int(hashes.sum()), ends)


def _merged(left: _Sums, right: _Sums) -> _Sums:
    times = left.ends + right.ends
    ends = (min(times), max(times)) if times else ()
    return _Sums(left.rows + right.rows, (left.hashes + right.hashes) % 2**64, ends)
