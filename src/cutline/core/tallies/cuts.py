"""Finding the cuts on which the main questions are exact."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Bools, Floats, distinct
from cutline.core.rows.sample import Sample
from cutline.core.tallies import counting

#: The coarse mode rounds scores down until no more cuts than this are left.
COARSE_CUTS = 1_000_000
#: The binary digits of a float, but for its sign.
_ALL_BITS = 63


def decisive_scores(sample: Sample) -> Floats:
    """Return the scores of the positives, and of the negatives that it pays to flag.

    Lowering a threshold past any other row improves neither recall, precision nor cost.
    """
    if sample.prices and any(threads.over_blocks(partial(_any_pays, sample), len(sample))):
        return sample.scores[sample.labels | _pays(sample)]
    labels = sample.labels
    if counting.sorts(sample, int(np.count_nonzero(labels))) and len(sample) >= threads.LARGE:
        return sample.sorted_classes[0]  # Counting is likely to need this too.
    return sample.scores[labels] if sample.is_weighted else sample.positives.scores


def _pays(rows: Sample) -> Bools:
    return np.asarray(rows.cost("fp") < rows.cost("tn"))


def _any_pays(rows: Sample, block: slice) -> bool:
    return bool(np.any(_pays(rows[block])))


def rounded_down(scores: Floats, bits: int) -> Floats:
    """Round scores down by so many binary digits: of their distance from 1 or −1, if that is near.

    A model that is too sure of itself has scores such as 0.99999, which must not all become one.
    """
    rounded = _with_fewer_bits(scores, bits)
    if bits <= np.finfo(np.float64).nmant:
        near = np.flatnonzero((np.abs(scores) >= 0.5) & (np.abs(scores) <= 1))
        ones = np.sign(scores[near], dtype=np.float64)
        rounded[near] = ones + _with_fewer_bits(scores[near] - ones, bits)
    return rounded


def _with_fewer_bits(scores: Floats, bits: int) -> Floats:
    keys = np.add(scores, 0.0, dtype=np.float64).view(np.int64)
    low = (1 << bits) - 1
    rounded: Floats = ((keys + low * (keys < 0)) & ~low).view(np.float64)
    return np.maximum(rounded, np.finfo(np.float64).min)


@dataclass(frozen=True)
class Survey:
    """What the first pass learns: the cuts, and the range of the scores."""

    cuts: Floats
    lowest: float
    highest: float
    #: How many binary digits the coarse mode has rounded off the cuts.
    lost_bits: int = 0

    @classmethod
    def of(cls, sample: Sample, *, rounds_to: float = math.inf) -> "Survey":
        """Survey one batch, with its scores rounded down if there are over `rounds_to` cuts."""
        survey = cls(distinct(decisive_scores(sample)), *sample.span)
        return survey._thinned(rounds_to)

    def merged(
        self, other: "Survey", *, rounds_to: float = math.inf, most_cuts: float = math.inf
    ) -> "Survey":
        """Add the survey of another batch."""
        bits = max(self.lost_bits, other.lost_bits)
        runs = [(rounded_down(s.cuts, bits) if bits else s.cuts)[::-1] for s in (self, other)]
        cuts = distinct(np.sort(np.concatenate(runs), kind="stable"))  # This merges the two runs.
        survey = Survey(
            cuts, min(self.lowest, other.lowest), max(self.highest, other.highest), bits
        )
        if rounds_to < math.inf:
            return survey._thinned(rounds_to)
        if len(cuts) > most_cuts:
            raise InputError(
                f"The positives have more than {most_cuts:,} distinct scores, too many to hold "
                "for an exact answer.\n"
                f"Add {option('coarse', True)} to evaluate on at most {COARSE_CUTS:,} thresholds, "
                "with bounds on the error."
            )
        return survey

    def _thinned(self, most: float) -> "Survey":
        if len(self.cuts) <= most:
            return self
        rising, few, bits = np.ascontiguousarray(self.cuts[::-1]), self.lost_bits, _ALL_BITS
        while bits - few > 1:  # Rounding off `few` digits leaves too many cuts, and `bits` do not.
            middle = (few + bits) // 2
            rounded = distinct(rounded_down(rising, middle))
            if len(rounded) > most:
                few, rising = middle, np.ascontiguousarray(rounded[::-1])
            else:
                bits = middle
        return Survey(distinct(rounded_down(rising, bits)), self.lowest, self.highest, bits)
