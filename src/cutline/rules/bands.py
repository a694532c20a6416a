"""The rule that gives each band of scores an action."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self, cast

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import typed
from cutline.core.messages.wording import capitalised, listing, quote
from cutline.core.numeric.arrays import Floats, Integers
from cutline.core.rows.sample import Sample, flag
from cutline.core.tallies.lookup import bins_of
from cutline.rules.actions import ActionRule
from cutline.rules.calibrator import Calibrator
from cutline.rules.capacity import Capacity
from cutline.rules.places import NO_GAIN, Options, Pick
from cutline.rules.row import Row
from cutline.rules.rule import Columns, Move, Writer


@dataclass(frozen=True)
class Step:
    """An action for the scores that reach a threshold and no earlier one. Null takes the rest."""

    action: str
    threshold: float | None


@dataclass(frozen=True)
class Turn:
    """A limited action's pick among the rows with no place that reach `start` but not `stop`.

    Scores nearest to `peak` come first. A null end is open, and scores towards it come first. A
    turn that `holds` its rows only keeps them from the turns up to the next that does not. A
    `shape` gives the order in place of the peak, where the scores were carried from another scale.
    """

    action: str
    start: float | None
    peak: float | None
    stop: float | None
    holds: bool = False
    shape: Calibrator | None = None


@dataclass(frozen=True, kw_only=True)
class Bands(ActionRule):
    """Give each row the action of the first step that it reaches, from the riskiest on.

    A row that a limited action has no place for goes by `overflow`, which has only the unlimited
    actions. The places go first to the rows that are furthest from suiting either neighbour.
    With `turns`, limited actions pick in that order, and may take rows that another has left.
    """

    kind: Literal["bands"] = field(default="bands")
    steps: tuple[Step, ...] = ()
    overflow: tuple[Step, ...] = ()
    turns: tuple[Turn, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for steps in filter(None, (self.steps, self.overflow)):
            if [step.threshold is None for step in steps] != [False] * (len(steps) - 1) + [True]:
                raise InputError("the last step's threshold must be null, and no other")
            if any(high <= low for high, low in pairwise(self._cuts(steps))):
                raise InputError("steps must be in order, from the riskiest on")
            if not {step.action for step in steps} <= set(self.actions):
                raise InputError("each step's action must be one of the actions")
        if any(step.action in self.sizes for step in self.overflow):
            raise InputError("overflow must not hold a limited action")
        for turn in self.turns:
            low, peak, high = self.window(turn)
            if turn.action not in self.sizes or not (low <= peak <= high and low < high):
                raise InputError(
                    "a turn must be a limited action's, with its peak between its ends"
                )
        picks = [turn.action for turn in self.turns if not turn.holds]
        if len(set(picks)) < len(picks):
            raise InputError("an action must have only one turn that does not hold")

    def options(self, cases: Sample) -> Options:
        scores, turns = cases.scores, self.every_turn
        gains = np.full((len(turns), len(cases)), NO_GAIN)
        for own, turn in zip(gains, turns, strict=True):
            low, _, high = self.window(turn)
            band = np.flatnonzero(flag(scores, low) & ~flag(scores, high))
            own[band] = self.priority(turn, scores[band].astype(np.float64), np.interp)
        return Options(self._with_no_place(scores), gains)

    def _with_no_place(self, scores: Floats) -> Integers:
        wanted = self._actions(self.steps, scores)
        if self.capacity is None:
            return wanted
        return np.where(np.isin(wanted, self.limited), self._actions(self.overflow, scores), wanted)

    @property
    def fallback(self) -> tuple[Step, ...]:
        """The steps that the rows with no place go by: `overflow`, within the limited bands."""
        cuts = np.unique([*self._cuts(self.steps), *self._cuts(self.overflow)])[::-1]
        under_all = np.nextafter(cuts.min(initial=0), -np.inf)
        actions = self._with_no_place(np.append(cuts, under_all)).tolist()
        thresholds = self.direction.to_user_units(cuts).tolist()
        steps = (
            Step(self.actions[action], threshold)
            for (action, following), threshold in zip(pairwise(actions), thresholds, strict=True)
            if action != following
        )
        return (*steps, Step(self.actions[actions[-1]], None))

    @property
    def picks(self) -> list[Pick]:
        limited = [self.actions[action] for action in self.limited]
        return [Pick(limited.index(turn.action), turn.holds) for turn in self.every_turn]

    @cached_property
    def every_turn(self) -> tuple[Turn, ...]:
        """Its `turns` or, if it has none, one for each limited action at its own band."""
        bands = ((action, self.ends(action)) for action in self.sizes)
        return self.turns or tuple(self.turn(a, *ends, self.overflow) for a, ends in bands if ends)

    def turn(self, action: str, low: float, high: float, otherwise: tuple[Step, ...]) -> Turn:
        """Return a turn between two cuts, with its peak where the steps without it change."""
        cuts, peak = self._cuts(otherwise), high
        if math.isinf(low) and math.isfinite(high):
            peak = low
        elif len(cuts) and math.isfinite(high):
            peak = float(np.clip(cuts[np.abs(cuts - (low / 2 + high / 2)).argmin()], low, high))
        as_threshold = self.ranking.direction.to_user_units
        start, middle, stop = (
            None if math.isinf(c) else as_threshold(c) for c in (low, peak, high)
        )
        return Turn(action, start, middle, stop)

    def window(self, turn: Turn) -> tuple[float, float, float]:
        """Return the cuts of a turn's start, its peak and its stop."""
        as_cut = self.ranking.direction.from_user_units
        low = -math.inf if turn.start is None else as_cut(turn.start)
        high = math.inf if turn.stop is None else as_cut(turn.stop)
        return low, high if turn.peak is None else as_cut(turn.peak), high

    def priority(self, turn: Turn, scores: Any, interpolated: Callable[..., Any]) -> Any:
        """Return the order of a turn's rows, from scores that are an array or SQL."""
        low, peak, high = self.window(turn)
        if turn.shape:
            return interpolated(self.direction.to_user_units(scores), *astuple(turn.shape))
        if high == math.inf or low == -math.inf:
            return scores if high == math.inf else 0.0 - scores
        heights = [float(peak == low), 1.0, float(peak == high)]
        return interpolated(scores, [low, peak, high], heights)

    def assign_one(self, row: Row) -> str:
        value, as_cut = self.ranking.value(row), self.ranking.direction.from_user_units
        reached = (
            s.action for s in self.steps if s.threshold is None or value >= as_cut(s.threshold)
        )
        return next(reached, self.default)

    def narrowed(self, actions: tuple[str, ...], capacity: Capacity | None, default: str) -> Self:
        blank = replace(self, steps=(), overflow=(), turns=())
        return super(Bands, blank).narrowed(actions, capacity, default)

    def ends(self, action: str) -> tuple[float, float] | None:
        cuts = [math.inf, *self._cuts(self.steps).tolist(), -math.inf]
        own = [at for at, step in enumerate(self.steps) if step.action == action]
        return (cuts[own[0] + 1], cuts[own[0]]) if own else None

    @property
    def boundaries(self) -> list[float]:
        steps = (*self.steps, *self.overflow)
        ends = [end for turn in self.turns for end in (turn.start, turn.stop)]
        ends += [turn.peak for turn in self.every_turn]
        return [each for each in (*(step.threshold for step in steps), *ends) if each is not None]

    @property
    def landmarks(self) -> list[float]:
        return self.boundaries

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        """Say who gets each turn's places, in order, and then what the other rows get."""
        sentences: list[str] = []

        def say(clause: str) -> None:
            sentences.append(f"Of the rows left, {clause}" if sentences else capitalised(clause))

        is_holding = False
        for turn in self.every_turn:
            action = quote(turn.action)
            verb = f"set aside for {action}" if turn.holds else f"give {action} to"
            say(f"{verb} {self._turn_in_words(turn, write)}")
            if is_holding and not turn.holds:
                sentences.append("Put back the rows that were set aside")
            is_holding = turn.holds
        if len(steps := self.fallback) > 1:
            say(f"give {self._in_words(steps, write)}")
        else:
            rows = "the rest" if sentences else "every row"
            sentences.append(f"Give {quote(steps[0].action)} to {rows}")
        return ". ".join(sentences)

    def with_thresholds(self, move: Move) -> Self:
        steps, overflow = (
            tuple(Step(step.action, move(step.threshold)) for step in each)
            for each in (self.steps, self.overflow)
        )
        turns = (
            replace(turn, start=move(turn.start), peak=move(turn.peak), stop=move(turn.stop))
            for turn in self.turns
        )
        return replace(self, steps=steps, overflow=overflow, turns=tuple(turns))

    def _turn_in_words(self, turn: Turn, write: Writer) -> str:
        """Say how many rows a turn takes, from which scores, and which of them first."""
        ends = []
        if turn.start is not None:
            ends.append(f"of {write(turn.start)} {self.direction.onwards}")
        if turn.stop is not None:
            ends.append(f"{self.direction.short_of} {write(turn.stop)}")
        window = f" with scores {' but '.join(ends)}" if ends else ""
        quota = cast(Capacity, self.capacity).quota(turn.action)
        return f"{quota}{window}, {self._order_in_words(turn, write)}"

    def _order_in_words(self, turn: Turn, write: Writer) -> str:
        low, peak, high = self.window(turn)
        if low < peak < high and math.isfinite(high - low):
            start = f"starting at {write(self.direction.to_user_units(peak))}"
            if turn.shape:
                return f"{start} and going outwards in the order of the score it was carried from"
            return f"{start} and going the same share of the way to each end"
        is_riskiest_first = high == math.inf or (low > -math.inf and peak == high)
        is_highest_first = is_riskiest_first != self.ranking.lower_is_positive
        return f"the {'highest' if is_highest_first else 'lowest'} score first"

    def _in_words(self, steps: tuple[Step, ...], write: Writer) -> str:
        parts = [
            f"{quote(step.action)} to {'other scores' if at else 'scores'} of "
            f"{write(step.threshold)} {self.direction.onwards}"
            for at, step in enumerate(steps)
            if step.threshold is not None
        ]
        return listing([*parts, f"{quote(steps[-1].action)} to the rest"])

    def _cuts(self, steps: tuple[Step, ...]) -> Floats:
        thresholds = np.array([step.threshold for step in steps[:-1]], dtype=np.float64)
        return self.ranking.direction.from_user_units(thresholds)

    def _actions(self, steps: tuple[Step, ...], scores: Floats) -> Integers:
        names = [step.action for step in steps] or [self.default]
        positions = np.array([self.actions.index(name) for name in names])
        return positions[bins_of(self._cuts(steps), scores)]
