"""How many labels take longer than any row has yet had to wait.

The reports cannot show that, so it is extrapolated from how they tail off. Lognormal and Weibull
curves on a grid are weighed by their likelihood. Where the reports have not begun to tail off,
very different curves fit, and their spread says that it is too early to tell.
"""

import numpy as np

from cutline.core.numeric.arrays import Floats

DRAWS = 400

# `benchmarks/late_labels.py` measures the bias and the waiting that these constants give.

#: The curves are fitted to the delays after this share of the reports. Earlier ones add
#: precision, but may follow another distribution.
_FROM_SHARE = 0.3
#: No family is exactly true, so the reports count as this many at most.
_MOST_REPORTS = 150
#: For the same reason, the odds of a longer delay are in doubt by this factor, in logarithms.
_MODEL_ERROR = 0.4
#: A curve under which less than this could have been seen yet would fit any reports at all.
_LEAST_SEEN = 0.05

_SPREADS = np.geomspace(0.1, 2, 14)
#: The share of the reports that come sooner, by some other way.
_EARLY = np.array([0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999])


def tail_draws(
    edges: Floats,
    reported: Floats,
    at_risk: Floats,
    product_limit: Floats,
    last: int,
    rng: np.random.Generator,
) -> Floats:
    """Return draws of the share reported before each edge. They hold from edge `last` on."""
    from scipy.special import ndtr

    scales = edges[last] * np.geomspace(1 / 300, 10, 56)
    z = (np.log(edges / scales[:, None, None]) / _SPREADS[:, None]).reshape(-1, len(edges))
    late = np.concatenate([ndtr(z), -np.expm1(-np.exp(np.minimum(z, 30)))])
    late = late[late[:, last] >= _LEAST_SEEN]

    bins = 1 + np.flatnonzero((product_limit[:-1] >= _FROM_SHARE) & (at_risk[1:] > 0))
    before, after = (_with_early(late[:, None, ends], _EARLY[:, None]) for ends in (bins - 1, bins))
    hazards = np.clip(1 - before / np.maximum(after, 1e-300), 1e-9, 1 - 1e-9)
    events, others = reported[bins], (at_risk - reported)[bins]
    likelihood = (np.log(hazards) @ events + np.log1p(-hazards) @ others).ravel()
    likelihood *= min(_MOST_REPORTS / max(events.sum(), 1), 1)
    weights = np.exp(likelihood - likelihood.max())

    picks = rng.choice(len(weights), DRAWS, p=weights / weights.sum())
    curve, early = np.divmod(picks, len(_EARLY))
    shares = _with_early(late[curve], _EARLY[early, None])
    model_error = np.exp(_MODEL_ERROR * rng.standard_normal((DRAWS, 1)))
    return np.asarray(shares / (shares + (1 - shares) * model_error))


def _with_early(late: Floats, early: Floats) -> Floats:
    return early + (1 - early) * late
