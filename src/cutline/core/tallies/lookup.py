"""Where each row's score lies among some descending cuts."""

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Floats, Integers, above, raise_to_highest

#: So few cuts are compared with many scores in less time than a search would take.
_FEW_CUTS, _FEW_SCORES = 10, 4096


def bins_of(cuts: Floats, scores: Floats) -> Integers:
    """Return how many cuts lie strictly above each score."""
    if len(cuts) <= _FEW_CUTS and len(scores) > _FEW_SCORES:
        bins = np.zeros(len(scores), np.uint8)
        for cut in np.asarray(cuts, np.float64):
            bins += (scores < cut).view(np.uint8)
        return bins.astype(np.intp)
    return _by_kernel(cuts, scores, 1, 0) if _has_kernel(cuts, scores) else above(cuts, scores)


def slots_of(cuts: Floats, scores: Floats) -> Integers:
    """Return each score's position among a tally's gaps and ties, taken in turn."""
    if _has_kernel(cuts, scores):
        return _by_kernel(cuts, scores, 2, 1)
    bins = above(cuts, scores)
    slots: Integers = 2 * bins + (np.append(cuts, np.nan)[bins] == scores)
    return slots


def next_below(cuts: Floats, scores: Floats) -> Floats:
    """Return the highest score under each cut, or minus infinity where there is none."""
    highest = np.full(len(cuts) + 1, -np.inf)
    raise_to_highest(highest, bins_of(cuts, scores), scores)
    return np.maximum.accumulate(highest[::-1])[-2::-1]


def _has_kernel(cuts: Floats, scores: Floats) -> bool:
    """Whether there are enough scores to be worth building the kernel's lookup table."""
    return threads.has_kernels(len(scores)) and len(scores) >= len(cuts) / 16


def _by_kernel(cuts: Floats, scores: Floats, per_cut: int, tied: int) -> Integers:
    from cutline.core.numeric import kernels

    table, found = kernels.index(np.ascontiguousarray(cuts)), np.empty(len(scores), np.intp)

    def work(block: slice) -> None:
        own = np.ascontiguousarray(scores[block])
        found[block] = kernels.locate(table, own, np.zeros(len(own), bool), (per_cut, tied, 0))

    threads.over_blocks(work, len(scores))
    return found
