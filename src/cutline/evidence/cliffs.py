"""Finding the scores at which the rate of positives drops all at once."""

from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Bools, Floats, ratio, running
from cutline.evidence.rates import binomial_p_value


class Cliff(NamedTuple):
    """What counts as a cliff."""

    #: It lies beside so many positives.
    run: int
    #: As many rows on its other side are positive at under this share of their rate.
    depth: float
    #: Chance would give that less often than this. Every edge is tried, so it must be small.
    chance: float


class Edges(NamedTuple):
    """The start of each slot: the run of rows that follows it, and all the rows before it."""

    is_cliff: Bools
    run_rows: Floats
    run_rates: Floats
    rows_before: Floats
    positives_before: Floats

    def steepest(self, among: Bools) -> int | None:
        """Return the position of the cliff, among some edges, with the highest rate beside it."""
        found = self.is_cliff & among
        return int(np.argmax(np.where(found, self.run_rates, -1))) if found.any() else None


def edges(sizes: Floats, positives: Floats, cliff: Cliff, repetition: float) -> Edges:
    """Set the rows that follow the start of each slot against those just before it."""
    reached, found, run = running(sizes), running(positives), cliff.run * repetition
    ends = np.searchsorted(found, found + run).clip(max=len(found) - 1)
    rows, held = reached[ends] - reached, found[ends] - found
    width = np.minimum(rows, reached)
    before, odds = found - np.interp(reached - width, reached, found), ratio(width, rows)
    is_cliff = (held >= run) & (before < cliff.depth * held * odds)
    if is_cliff.any():
        few, many = (each[is_cliff] / repetition for each in (before, held))
        is_cliff[is_cliff] = binomial_p_value(few, many, odds[is_cliff]) < cliff.chance
    return Edges(is_cliff, rows, ratio(held, rows), reached, found)
