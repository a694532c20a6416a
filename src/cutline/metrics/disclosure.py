"""What may leave in a page: steps of several rows, and rounded money.

Totals at neighbouring points differ by the rows between them, so a reader who subtracts them can
read a row that lies there alone. The defences are those of statistical disclosure control: a
least cell size, and rounding.
"""

import bisect
import math
import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.money.costs import OUTCOMES
from cutline.core.numeric.arrays import Floats, Integers, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.tallies.tally import Slots
from cutline.metrics.counts import AVERTED, Counts, sweep

#: The fewest observations between two points of a curve, unless both are reported answers.
LEAST_ROWS = 5
#: Rounding does not hide a sum of more units than this, so its step needs `LEAST_ROWS` amounts.
#: Fewer hides more, and leaves a what-if fewer thresholds. `benchmarks/page.py --what-if` measures
#: what that costs.
_MOST_UNITS = 4
#: The sizes that a unit can have.
_ROUND = np.array([float(f"{digit}e{power}") for power in range(-99, 100) for digit in (1, 2, 5)])

#: The unit to which sums are rounded, for each action and class whose cost varies by row.
Units = Mapping[tuple[str, str], float]

_hidden = ContextVar("rows_are_hidden", default=False)


@contextmanager
def hiding_rows(*, hide: bool = True) -> Iterator[None]:
    """Within this block, presenters are given only what may leave."""
    token = _hidden.set(hide)
    try:
        yield
    finally:
        _hidden.reset(token)


def rows_are_hidden() -> bool:
    """Whether what is being presented is to be sent on."""
    return _hidden.get()


def hidden_groups(sizes: Mapping[str, float]) -> set[str]:
    """Name the smallest groups of a page, until neither one of them nor their sum shows a row."""
    names, rows = set(), 0.0
    for name in sorted(sizes, key=sizes.__getitem__) if rows_are_hidden() else ():
        if sizes[name] >= LEAST_ROWS and not 0 < rows < LEAST_ROWS:
            break
        names.add(name)
        rows += sizes[name]
    return names


def money_units(source: Source) -> Units:
    """Return, for each cost that varies by row, the round number at or above its median."""
    counted = source.by_blocks(_count_sizes, by_key(operator.add))
    return {
        key: float(_ROUND[np.searchsorted(np.cumsum(rows), rows.sum() / 2)])
        for key, rows in counted.items()
        if rows.any()
    }


def round_up(size: ArrayLike) -> Floats:
    """Return the next number that is 1, 2 or 5 times a power of ten.

    >>> round_up([0.013, 33, 50]).tolist()
    [0.02, 50.0, 50.0]
    """
    return np.asarray(_ROUND[_size_class(size)])


def rounded(values: ArrayLike, unit: float) -> Floats:
    """Return the nearest multiples of a unit. A unit of 0 leaves the values as they are.

    >>> rounded([37.4, 1010], 50).tolist(), rounded([0.31], 0.1).tolist()
    ([50.0, 1000.0], [0.3])
    """
    exact = np.asarray(values, dtype=float)
    if not unit:
        return exact
    # The order of a sum must not decide on which side of a half it falls.
    multiples = np.round(np.round(exact / unit, 6)) * unit
    return np.asarray(np.round(multiples, max(-math.floor(math.log10(unit)), 0)) + 0.0)


def observations(slots: Slots) -> Counts:
    """Return the sweep of the real observations, whatever their weights."""
    return sweep(Slots({"rows": slots.positive["rows"]}, {"rows": slots.negative["rows"]}, {}))


def kept_positions(
    counts: Counts, observed: Counts, units: Units, reported: Iterable[int], wanted: Iterable[int]
) -> Integers:
    """Return the positions along a sweep that may leave.

    Those `reported` all do, and must include both ends. Each of those `wanted` then joins them,
    in turn, if the steps on both of its sides hide their rows.
    """
    rows = observed.alerts.tolist()
    amounts = []
    for cell, unit in _cell_units(counts, units).items():
        priced = observed.tp if cell in ("tp", "fn") else observed.fp
        amounts.append((priced.tolist(), (counts.money[cell] / unit).tolist()))

    def hides(start: int, stop: int) -> bool:
        return rows[stop] - rows[start] >= LEAST_ROWS and all(
            priced[stop] - priced[start] >= LEAST_ROWS
            or abs(money[stop] - money[start]) <= _MOST_UNITS
            for priced, money in amounts
        )

    kept = sorted(set(reported))
    for position in wanted:
        at = bisect.bisect(kept, position)
        if at < len(kept) and hides(kept[at - 1], position) and hides(position, kept[at]):
            kept.insert(at, position)
    return np.array(kept)


def rounded_money(
    counts: Counts, units: Units, reported: Iterable[int]
) -> tuple[Counts, dict[str, Floats]]:
    """Round a sweep's running sums, but at the `reported` positions, which include both ends.

    Also return, for each outcome that was rounded, the most that it is off at each position.
    """
    anchors, positions = np.unique(list(reported)), np.arange(len(counts.tp))
    before = anchors[np.searchsorted(anchors, positions, side="right") - 1]
    after = anchors[np.searchsorted(anchors, positions)]
    money, errors = dict(counts.money), {}
    for cell, unit in _cell_units(counts, units).items():
        exact = money[cell]
        low, high = np.sort([exact[before], exact[after]], axis=0)
        near = rounded(exact, unit)
        # A sum must not pass that of a reported answer beside it, nor differ with no row between.
        near = np.where((low < exact) & (exact < high), near.clip(low, high), near)
        is_known = (exact == low) | (exact == high)
        money[cell], errors[cell] = np.where(is_known, exact, near), np.where(is_known, 0, unit / 2)
    if "fn" in errors:  # Rounded by itself, this would give a second view of the same amounts.
        money[AVERTED] = counts.money[AVERTED][0] + money["fn"][0] - money["fn"]
    return replace(counts, money=money), errors


def pools(observed: Iterable[float]) -> Integers:
    """Number some neighbouring bands, so that those with one number hold enough rows together.

    >>> pools([9, 1, 2, 30, 1]).tolist()
    [0, 1, 1, 1, 1]
    """
    numbers, full, rows = [], 0, 0.0
    for size in observed:
        numbers.append(full)
        rows += size
        if rows >= LEAST_ROWS:
            full, rows = full + 1, 0.0
    return np.asarray(np.minimum(numbers, max(full - 1, 0)))


def _cell_units(counts: Counts, units: Units) -> dict[str, float]:
    varying = (cell for cell in OUTCOMES if cell in counts.money and OUTCOMES[cell] in units)
    return {cell: units[OUTCOMES[cell]] for cell in varying}


def _size_class(size: ArrayLike) -> Integers:
    return np.asarray(np.searchsorted(_ROUND[:-1], size))


def _count_sizes(rows: Sample) -> dict[tuple[str, str], Floats]:
    """Count the observations by the size of what each adds to a sum, for each cost that varies."""
    counted = {}
    for action, label, cost in rows.costs or ():
        if rows.costs and cost.price is None:
            weights = rows.unit_weights * np.where(rows.labels, rows.positive_weights, 1)
            sizes = np.abs(rows.costs.evaluate(action, label, rows.amounts)) * weights
            own = (rows.class_codes == rows.costs.classes.index(label)) & (sizes > 0)
            found = _size_class(sizes[own])
            counted[action, label] = sums_by(found, rows.observations[own], len(_ROUND))
    return counted
