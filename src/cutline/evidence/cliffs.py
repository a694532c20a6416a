"""Finding the scores at which the rate of positives drops all at once."""

from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Bools, Floats, ratio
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

    cliff: Cliff
    #: So many rows count as one.
    repetition: float
    run_rows: Floats
    run_positives: Floats
    run_rates: Floats
    rows_before: Floats
    positives_before: Floats

    def steepest(self, among: Bools) -> int | None:
        """Return the position of the cliff, among some edges, with the highest rate beside it."""
        cliff, unit, reached = self.cliff, self.repetition, self.rows_before
        at = np.flatnonzero(among & (self.run_positives >= cliff.run * unit))
        rows, held, found = self.run_rows[at], self.run_positives[at], self.positives_before
        width = np.minimum(rows, reached[at])
        before, odds = found[at] - np.interp(reached[at] - width, reached, found), width / rows
        is_cliff = before < cliff.depth * held * odds
        if is_cliff.any():
            few, many = (each[is_cliff] / unit for each in (before, held))
            is_cliff[is_cliff] = binomial_p_value(few, many, odds[is_cliff]) < cliff.chance
        cliffs = at[is_cliff]
        return int(cliffs[self.run_rates[cliffs].argmax()]) if len(cliffs) else None


def edges(reached: Floats, found: Floats, cliff: Cliff, repetition: float) -> Edges:
    """Find the run that follows each edge, given the rows and the positives before each."""
    ends = np.searchsorted(found[:-1], found + cliff.run * repetition)
    rows, held = reached[ends] - reached, found[ends] - found
    return Edges(cliff, repetition, rows, held, ratio(held, rows), reached, found)
