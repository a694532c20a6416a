"""The rule that gives each band of scores an action."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from cutline.core.arrays import Floats, Integers
from cutline.core.errors import InputError, listing, quote
from cutline.core.numbers import typed
from cutline.core.places import bins_of
from cutline.core.sample import Sample
from cutline.rules.actions import ActionRule, Options
from cutline.rules.places import NO_GAIN
from cutline.rules.row import Row
from cutline.rules.rule import Columns, Writer


@dataclass(frozen=True)
class Step:
    """An action for the scores that reach a threshold and no earlier one. Null takes the rest."""

    action: str
    threshold: float | None


@dataclass(frozen=True, kw_only=True)
class Bands(ActionRule):
    """Give each row the action of the first step that it reaches, from the riskiest on.

    A row that a limited action has no place for goes by `overflow`, which has only the unlimited
    actions. The places go first to the rows that are furthest from suiting either neighbour.
    """

    kind: Literal["bands"] = field(default="bands")
    steps: tuple[Step, ...] = ()
    overflow: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for steps in filter(None, (self.steps, self.overflow)):
            if [step.threshold is None for step in steps] != [False] * (len(steps) - 1) + [True]:
                raise InputError("the last step's threshold must be null, and no other")
            if any(high <= low for high, low in pairwise(self._cuts(steps))):
                raise InputError("steps must be in order, from the riskiest on")
            if not {step.action for step in steps} <= set(self.actions):
                raise InputError("each step's action must be one of the actions")
        if any(step.action in self.capacities for step in self.overflow):
            raise InputError("overflow must not hold a limited action")

    def options(self, rows: Sample) -> Options:
        wanted = self._actions(self.steps, rows.scores)
        if not self.capacities:
            return Options(wanted, np.empty((0, len(rows))))
        gains = np.full((len(self.limited), len(rows)), NO_GAIN)
        for own, action in zip(gains, self.limited, strict=True):
            band = np.flatnonzero(wanted == action)
            own[band] = self._priority(self.actions[action], rows.scores[band].astype(np.float64))
        overflow = self._actions(self.overflow, rows.scores)
        return Options(np.where(np.isin(wanted, self.limited), overflow, wanted), gains)

    def assign_one(self, row: Row) -> str:
        value, turn = self.ranking.value(row), self.ranking.direction.turn
        reached = (
            s.action for s in self.steps if s.threshold is None or value >= turn(s.threshold)
        )
        return next(reached, self.default)

    def tent(self, low: float, high: float) -> tuple[list[float], list[float]]:
        """Return the knots and the heights of a priority, in a band between two finite cuts.

        It rises from each end to where the band's two neighbours would meet without it.
        """
        cuts = self._cuts(self.overflow)
        nearest = cuts[np.abs(cuts - (low / 2 + high / 2)).argmin()] if len(cuts) else high
        peak = float(np.clip(nearest, low, high))
        return [low, peak, high], [float(peak == low), 1.0, float(peak == high)]

    def ends(self, action: str) -> tuple[float, float] | None:
        cuts = [math.inf, *self._cuts(self.steps).tolist(), -math.inf]
        own = [at for at, step in enumerate(self.steps) if step.action == action]
        return (cuts[own[0] + 1], cuts[own[0]]) if own else None

    @property
    def boundaries(self) -> list[float]:
        steps = (*self.steps, *self.overflow)
        return [step.threshold for step in steps if step.threshold is not None]

    @property
    def landmarks(self) -> list[float]:
        return self.boundaries

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        text = f"Give {self._in_words(self.steps, write)}{self.capacities_in_words()}"
        if self.per and self.overflow:
            text += f". Where there is no place, give {self._in_words(self.overflow, write)}"
        return text

    def _in_words(self, steps: tuple[Step, ...], write: Writer) -> str:
        onwards = self.ranking.direction.onwards
        parts = [
            f"{quote(step.action)} to scores of {write(step.threshold)} {onwards}"
            for step in steps
            if step.threshold is not None
        ]
        last = quote(steps[-1].action) if steps else quote(self.default)
        parts.append(f"{last} to the rest" if parts else f"{last} to every row")
        return listing(parts)

    def _cuts(self, steps: tuple[Step, ...]) -> Floats:
        thresholds = np.array([step.threshold for step in steps[:-1]], dtype=np.float64)
        return self.ranking.direction.turn(thresholds)

    def _actions(self, steps: tuple[Step, ...], scores: Floats) -> Integers:
        names = [step.action for step in steps] or [self.default]
        positions = np.array([self.actions.index(name) for name in names])
        return positions[bins_of(self._cuts(steps), scores)]

    def _priority(self, action: str, scores: Floats) -> Floats:
        low, high = self.ends(action) or (-math.inf, math.inf)
        if high == math.inf or low == -math.inf:
            return scores if high == math.inf else -scores
        return np.interp(scores, *self.tent(low, high))
