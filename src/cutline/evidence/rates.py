"""Whether one rate of positives is clearly under another."""

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.numeric.arrays import Floats
from cutline.core.tallies.tally import weight, weight_squares
from cutline.metrics.scored import ScoredData

#: A sign counts if chance would give it less often than this. A looser bound finds damage in
#: smaller files, and refuses more of those that are sound. `benchmarks/damage.py` measures both.
CHANCE = 0.001
#: With fewer scores than this that only positives have, nothing shows whether rows were copied.
_FEWEST_TIES = 10


def binomial_p_value(own: ArrayLike, other: ArrayLike, odds: ArrayLike) -> Floats:
    """Return the chance of as few as `own` events, if `odds` times the `other`s are expected.

    Given their total, the split of two Poisson counts is binomial, which gives an exact test.
    """
    from scipy.special import betainc

    other = np.maximum(other, 1e-300)
    return np.asarray(betainc(other, np.maximum(own, 0) + 1, 1 / (1 + np.asarray(odds))))


def is_clearly_under(own: float, other: float, odds: float, share: float, data: ScoredData) -> bool:
    """Whether `own` positives, in `odds` times the rows, are under a share of `other`'s rate."""
    if not own < share * odds * other:
        return False
    unit = weight_of_a_positive(data) * data.design_effect
    return bool(binomial_p_value(own / unit, other / unit, odds) < CHANCE)


def weight_of_a_positive(data: ScoredData) -> float:
    """Return how many positives count as one, as far as chance goes."""
    sums = data.tally.total.positive
    return float(weight_squares(sums)[0] / weight(sums)[0]) if weight(sums)[0] else 1.0


def repetition(data: ScoredData) -> float:
    """Return how many rows count as one in a test on the scores' ranks.

    Those of one cluster count as fewer. So do copies of a row, which show as positives that tie
    with one another and with no negative.
    """
    ties = data.tally.outline.ties
    alone = ties.positive["rows"][(ties.positive["rows"] > 0) & (ties.negative["rows"] == 0)]
    copies = float(np.median(alone)) if len(alone) >= _FEWEST_TIES else 1.0
    return max(data.design_effect, copies)
