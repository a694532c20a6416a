"""Maps from scores to probabilities."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import add, itemgetter, mul
from typing import Any

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import typed
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.direction import Direction
from cutline.core.rows.sample import Sample
from cutline.core.tallies.lookup import bins_of

#: A power of two changes no digit, and keeps the slope between subnormal knots finite.
SCALE = 2.0**60
#: A smaller score counts as this, since a rounded 0 has no logarithm.
LEAST_SCORE = 1e-9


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
        starts, heights, slopes = self._lines
        inside = np.clip(scores, starts[-1], starts[0], dtype=np.float64)
        line = bins_of(starts, inside)
        return np.asarray(_along(inside, starts.take(line), heights.take(line), slopes.take(line)))

    def of_one(self, score: float) -> float:
        """Return one score's probability, to the same digits."""
        inside = min(max(score, self.scores[0]), self.scores[-1])
        lines = self._rising_lines
        return float(_along(inside, *lines[bisect_right(lines, inside, key=itemgetter(0)) - 1]))

    @cached_property
    def _rising_lines(self) -> list[tuple[float, float, float]]:
        """The start, first height and slope of each line. The last is flat."""
        lines = []
        for start, end, height, slope in pieces(self.scores, self.probabilities):
            lines.append((start, height, slope))
            if math.isinf(end - start):  # No float could say how far along it a score lies.
                lines.append((0.0, height, slope))
        return [*lines, (self.scores[-1], self.probabilities[-1] / SCALE, 0.0)]

    @cached_property
    def _lines(self) -> Floats:
        return np.ascontiguousarray(np.transpose(self._rising_lines[::-1]), np.float64)


def _along(score: Any, start: Any, height: Any, slope: Any) -> Any:
    return (slope * (score - start) + height) * SCALE


def pieces(knots: Sequence[float], heights: Sequence[float]) -> Iterator[tuple[float, ...]]:
    """Give the start, end, first height and slope of each line, with heights over `SCALE`."""
    for (start, end), (first, last) in zip(pairwise(knots), pairwise(heights), strict=True):
        if start < end:
            yield start, end, first / SCALE, (last / SCALE - first / SCALE) / (end - start)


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
        return np.log(np.maximum(scores, LEAST_SCORE))

    def logits(self, features: Iterable[Any]) -> list[Any]:
        """Return each class's logit, from features that are arrays, floats or SQL."""
        # Added up in turn, a row's digits do not depend on the rows that it comes with.
        given = list(features)
        return [
            reduce(add, map(mul, weights, given), intercept)
            for weights, intercept in zip(self.weights, self.intercepts, strict=True)
        ]

    def __call__(self, scores: Floats) -> Floats:
        logits = np.array(self.logits(self.features(scores)))
        odds = np.exp(logits - logits.max(axis=0))
        return np.asarray(odds / sum(odds))

    def of_one(self, scores: Sequence[float]) -> list[float]:
        """Return one row's probabilities. With NumPy's logarithm, they have the same digits."""
        logits = self.logits(np.log([max(score, LEAST_SCORE) for score in scores]).tolist())
        top = max(logits)
        odds = np.exp([logit - top for logit in logits]).tolist()
        total = reduce(add, odds)
        return [each / total for each in odds]


def chance_of_positive(
    rows: Sample, calibration: Calibrator | None, direction: Direction
) -> Floats:
    """Return each row's chance of being positive: its calibrated score, or else its score."""
    if rows.chances is not None:
        return rows.chances
    if calibration is not None:
        return np.asarray(calibration(direction.to_user_units(rows.scores)))
    _check_probabilities(*rows.span)
    return rows.scores.astype(np.float64)


def chance_of_one(score: float, calibration: Calibrator | None) -> float:
    """Return the chance of being positive for one score, which is in the user's units."""
    if calibration is not None:
        return calibration.of_one(score)
    _check_probabilities(score, score)
    return score


def ends_of(calibration: Calibrator | None) -> list[float]:
    """Return the scores beyond which a chance does not change."""
    return [calibration.scores[0], calibration.scores[-1]] if calibration else [0.0, 1.0]


def _check_probabilities(low: float, high: float) -> None:
    if low < 0 or high > 1:
        raise InputError(
            "This policy takes its scores as probabilities, but these run from "
            f"{typed(low)} to {typed(high)}. Give the same kind of score, or decide anew."
        )
