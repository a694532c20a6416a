"""Maps from scores to probabilities."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.direction import Direction
from cutline.core.errors import InputError
from cutline.core.sample import Sample

#: A power of two changes no digit, and keeps the slope between subnormal knots finite.
_SCALE = 2.0**60
#: A smaller score counts as this, since a rounded 0 has no logarithm.
_LEAST = 1e-9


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


@dataclass(frozen=True)
class ClassCalibrator:
    """A map from the classes' scores to probabilities: softmax(weights · log(scores) + intercepts).

    A score under 1e-9 counts as that.
    """

    weights: tuple[tuple[float, ...], ...]
    intercepts: tuple[float, ...]

    def __post_init__(self) -> None:
        if {len(self.weights), *map(len, self.weights)} != {len(self.intercepts)}:
            raise InputError("weights must have a row and a column for each intercept")

    @staticmethod
    def features(scores: Floats) -> Floats:
        """Return what the weights multiply."""
        return np.log(np.maximum(scores, _LEAST))

    def __call__(self, scores: Floats) -> Floats:
        # Added up in turn, a row's digits do not depend on the rows that it comes with.
        logits = np.array(self.intercepts)[:, None] + np.zeros(scores.shape)
        for weights, feature in zip(np.array(self.weights).T, self.features(scores), strict=True):
            logits += weights[:, None] * feature
        odds = np.exp(logits - logits.max(axis=0))
        return np.asarray(odds / sum(odds))


def chance_of_positive(
    rows: Sample, calibration: Calibrator | None, direction: Direction
) -> Floats:
    """Return each row's chance of being positive: its calibrated score, or else its score."""
    if calibration is not None:
        return calibration(direction.turn(rows.scores))
    if rows.span[0] < 0 or rows.span[1] > 1:
        raise InputError(
            "This policy takes its scores as probabilities, but these run from "
            f"{rows.span[0]:.4g} to {rows.span[1]:.4g}. "
            "Give the same kind of score, or decide anew."
        )
    return rows.scores.astype(np.float64)
