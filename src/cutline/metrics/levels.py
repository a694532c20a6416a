"""How many standard errors an interval reaches."""

import math
from statistics import NormalDist


def z_score(level: float) -> float:
    """Return how many standard errors either side hold this share of a normal distribution."""
    return NormalDist().inv_cdf((1 + level) / 2)


def t_score(level: float, freedom: float) -> float:
    """Return the same for Student's t, which is `nan` with no degrees of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + level) / 2)) if freedom < math.inf else z_score(level)
