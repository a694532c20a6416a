"""A source with its main tally, which goes back to the rows for any cut that the tally lacks."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cutline.core import counting
from cutline.core.arrays import Floats, union
from cutline.core.cuts import Survey, rounded_down
from cutline.core.errors import InputError, option
from cutline.core.sample import Sample
from cutline.core.source import Source, changed_rows
from cutline.core.tally import Tally


class TalliedSource:
    """Gathers the cuts in one pass over a source and counts on them in a second."""

    def __init__(self, source: Source, *, coarse: bool = False) -> None:
        self.source = source
        self.survey: Survey = source.fold(
            partial(Survey.of, coarse=coarse),
            partial(Survey.merged, coarse=coarse, most_cuts=source.most_cuts),
        )
        bits = self.survey.lost_bits
        counted = source.map(partial(_coarsened, bits=bits)) if bits else source
        #: The tally on the decisive scores, so with no positive in any gap.
        self.tally = _count(counted, self.survey.cuts)

    def count(self, *cuts: ArrayLike) -> Tally:
        """Tally the rows on other cuts, in one more pass."""
        tally = _count(self.source, union(*cuts))
        if not self.survey.lost_bits and not _consistent(self.tally, tally):
            raise changed_rows()
        return tally

    def complete(self) -> Tally:
        """Tally the rows with a cut at every score."""
        most_cuts = self.source.most_cuts

        def gather(left: Floats, right: Floats) -> Floats:
            if len(cuts := union(left, right)) > most_cuts:
                raise InputError(
                    f"There are more than {most_cuts:,} distinct scores, too many to list. "
                    f"Ask for a grid, such as {option('step', 0.001)}."
                )
            return cuts

        return self.count(self.source.fold(lambda sample: union(sample.scores), gather))

    def open(self, depths: dict[int, float]) -> dict[int, Tally]:
        """Tally the top of some gaps, each to its depth, with a cut at every score, in one pass."""
        windows = {gap: (*self.tally.bounds(gap), depth) for gap, depth in depths.items()}

        def step(sample: Sample) -> dict[int, Tally]:
            return {
                gap: counting.head(sample.between(low, high), depth)
                for gap, (low, high, depth) in windows.items()
            }

        def merge(left: dict[int, Tally], right: dict[int, Tally]) -> dict[int, Tally]:
            return {gap: left[gap].joined(right[gap]).head(depths[gap]) for gap in left}

        if not windows:
            return {}
        bits = self.survey.lost_bits
        source = self.source.map(partial(_coarsened, bits=bits)) if bits else self.source
        opened = source.fold(step, merge)
        gaps = self.tally.gaps
        for gap, inner in opened.items():
            if inner.slots.rows.sum() != gaps.positive["rows"][gap] + gaps.negative["rows"][gap]:
                raise changed_rows()
        return opened


def _count(source: Source, cuts: Floats) -> Tally:
    return source.total(partial(counting.count, cuts=cuts))


def _coarsened(sample: Sample, bits: int) -> Sample:
    return replace(sample, scores=rounded_down(sample.scores, bits))


def _consistent(main: Tally, other: Tally) -> bool:
    """Whether two tallies could be of the same rows.

    Large arrays are used where they lie, so their owner can overwrite them between questions.
    """
    moved = main.on(other.cuts)
    same_positives = np.array_equal(moved.slots.positive["rows"], other.slots.positive["rows"])
    return same_positives and bool(moved.slots.rows.sum() == other.slots.rows.sum())
