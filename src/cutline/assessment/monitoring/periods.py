"""What to know of each period before trusting its figures."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.as_of import DAY
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.core.rows.times import Span, period_ends
from cutline.metrics.scored import ScoredData

#: The rows may miss this share of a period at either end before it counts as partial.
_SLACK = 0.1
#: With under this share of its labels in, a period is too young to be judged alone.
YOUNG = 0.5


class Coverage(NamedTuple):
    """Whether the rows start or stop within a period, and the share of its labels that are in."""

    partial: bool
    complete: float


def coverage(data: ScoredData, per: Span) -> dict[Any, Coverage]:
    """Return the coverage of each period that has rows, in order."""
    chance = data.completeness.chance_reported if data.completeness else None
    sums = data.source.fold(partial(_label_sums, per=per, chance=chance), by_key(operator.add))
    first, last = data.source.fold(
        lambda rows: rows.when.ends, lambda a, b: (min(a[0], b[0]), max(a[1], b[1]))
    )
    if per != "hour" and last == last.astype("datetime64[D]"):  # A date stands for its whole day.
        last += DAY
    found = {}
    for start in sorted(sums):
        begins, ends = period_ends(start, per)
        missed = max(first - begins, ends - last) / (ends - begins)
        rows, reported = sums[start]
        found[start] = Coverage(bool(missed > max(_SLACK, 3 / rows)), float(reported / rows))
    return found


def _label_sums(
    rows: Sample, per: Span, chance: Callable[[Sample], Floats] | None
) -> dict[Any, Floats]:
    periods = rows.periods(per)
    summed = partial(sums_by, periods.codes, size=len(periods.names))
    sizes = periods.sizes if rows.counts is None else summed(rows.counts)
    reported = summed(rows.observations * chance(rows)) if chance else sizes
    return dict(zip(periods.names, np.stack([sizes, reported], axis=-1), strict=True))
