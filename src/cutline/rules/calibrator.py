"""A map from scores to probabilities."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.errors import InputError

#: A power of two changes no digit, and keeps the slope between subnormal knots finite.
_SCALE = 2.0**60


@dataclass(frozen=True)
class Calibrator:
    """A map from score to probability: straight lines between knots, flat beyond them."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.scores) == len(self.probabilities):
            raise InputError("scores and probabilities must be of one length, and not empty")
        if any(low >= high for low, high in pairwise(self.scores)):
            raise InputError("scores must rise")
        if not all(0 <= probability <= 1 for probability in self.probabilities):
            raise InputError("probabilities must be from 0 to 1")

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, np.divide(self.probabilities, _SCALE)) * _SCALE
