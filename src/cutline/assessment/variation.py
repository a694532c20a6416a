"""What makes a rule's figures vary, besides the number of rows: long tails, and clusters."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np

from cutline.assessment.groups import Flags
from cutline.core.numeric.arrays import Floats, Integers
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.rows.times import Span, serial_number
from cutline.core.tallies import counting
from cutline.core.tallies.tally import Slots
from cutline.metrics.clusters import Clusters, ClusterSums
from cutline.metrics.tails import Amounts

#: Gives a number for each row that is the same for the rows that hang together, in every batch.
Keys = Callable[[Sample], Integers]


@dataclass(frozen=True)
class Variation:
    """The amounts of the flagged and of the passed rows, and their sums in each kind of cluster."""

    amounts: Mapping[str, tuple[Amounts, ...]]
    sums: Mapping[str, ClusterSums]

    @classmethod
    def of(cls, rows: Sample, flags: Flags, units: Mapping[str, Keys]) -> "Variation":
        """Sum up one batch."""
        passed = np.logical_not(flags(rows))

        def summed(places: Integers, size: int) -> Floats:
            slots = counting.grouped(rows, 2 * places + passed, 2 * size)
            return slots.map(lambda sums: sums.reshape(size, 2)).packed()

        return cls(
            {
                cell: Amounts.in_slots(costs, rows, passed, 2)
                for cell, costs in rows.row_costs.items()
            },
            {name: ClusterSums.of(keys(rows), summed) for name, keys in units.items()},
        )

    def __add__(self, other: "Variation") -> "Variation":
        return Variation(
            {c: tuple(map(operator.add, own, other.amounts[c])) for c, own in self.amounts.items()},
            by_key(operator.add)(dict(self.sums), dict(other.sums)),
        )

    def has_negative_cost(self, split: Slots) -> bool:
        """Whether any outcome earns money, at a fixed price or for any of the rows."""
        fixed = (price for price in split.prices.values() if price is not None)
        varying = (side.total.min() for sides in self.amounts.values() for side in sides)
        return any(cost < 0 for cost in (*fixed, *varying))

    def clusters(self, split: Slots) -> list[Clusters]:
        """Return each kind of cluster, with some slots' channels. Periods go by their span."""
        return [
            Clusters(split.unpacked(own.sums), name in get_args(Span))
            for name, own in self.sums.items()
        ]


def variation(cases: Source, flags: Flags, units: Mapping[str, Keys]) -> Variation:
    """Sum up all the rows, in one pass."""
    step = partial(Variation.of, flags=flags, units=units)
    return cases.by_blocks(step, blocks=8 if units else 1)  # The clusters' sums may be large.


def own_clusters(rows: Sample) -> Any:
    """Return the clusters that the user gave."""
    return rows.clusters


def period_keys(per: Span, rows: Sample) -> Integers:
    """Return a number for each row's period, which is the same in every batch."""
    periods = rows.periods(per)
    return np.array(list(map(serial_number, periods.names)), np.int64).take(periods.codes)


def cost_variances(cases: Source, flags: Flags) -> tuple[float, float]:
    """Return the variance of the cost on a log, by each row's term: as weighed, and as steadied."""

    def step(rows: Sample) -> Floats:
        flagged = flags(rows)
        negative = np.where(flagged, rows.cost("fp"), rows.cost("tn"))
        positive = np.where(flagged, rows.cost("tp"), rows.cost("fn"))
        shares = rows.positive_shares + np.outer([0, 1], np.asarray(rows.label_offsets))
        terms = rows.unit_weights * (negative + shares * (positive - negative))
        return np.array([terms**power @ rows.observations for power in range(3)])

    size, total, squared = cases.by_blocks(step)
    plain, steadied = np.maximum(squared - total**2 / size, 0).tolist()
    return plain, steadied
