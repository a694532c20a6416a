"""Which action a row gets, at a few scores and a few amounts."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from cutline.assessment.actions import ActionPerformance
from cutline.core.money.costs import TWO_CLASSES
from cutline.core.numeric.arrays import Floats, distinct, sums_by
from cutline.core.output.result import Result, tidy
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.core.tallies.lookup import bins_of
from cutline.fitting.calibration import rough_calibrator
from cutline.rules.allocation import ACTION
from cutline.rules.row import Row

#: The scores that are shown have about these chances, and the amounts are these quantiles.
_CHANCES = (0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)
_QUANTILES = (0.1, 0.5, 0.9, 0.99)


@dataclass(frozen=True)
class GridCell(Result):
    """The action at a score and an amount, which is of the first column that the costs read.

    Under a capacity, it is the one that most rows got from there up to the next score and the
    next amount, and `shares` has each action's part of those rows.
    """

    score: float
    amount: float | None
    action: str
    shares: Mapping[str, float]
    rows: float | None


def grid_of(own: ActionPerformance) -> tuple[GridCell, ...]:
    """Return the cells from the riskiest score on. Bands with no period need none."""
    rule, data, needs = own.rule, own.data, own.rule.needs
    if needs.classes != TWO_CLASSES or not (needs.costs or needs.per):
        return ()
    roles = list(needs.amounts)
    quantiles = [_quantiles(own, role) for role in roles]
    amounts = np.unique(quantiles[0]).tolist() if roles else [None]
    cuts = _cuts(own)
    if rule.capacity:
        return _as_given(own, cuts, roles[0] if roles else None, amounts)
    usual = {role: each[_QUANTILES.index(0.5)] for role, each in zip(roles, quantiles, strict=True)}
    cells = []
    for score, amount in product(data.direction.to_user_units(cuts).tolist(), amounts):
        action = str(rule.assign_one(Row([score], usual | dict.fromkeys(roles[:1], amount))))
        cells.append(GridCell(score, amount, action, {action: 1.0}, None))
    return tuple(cells)


def _cuts(own: ActionPerformance) -> Floats:
    """Return round scores over the range that matters, and any at which a band ends."""
    data, knots = own.data, rough_calibrator(own.data)
    order = slice(None, None, int(data.direction.to_user_units(1)))
    scores = np.interp(_CHANCES, knots.probabilities[order], knots.scores[order])
    scores = np.array(_CHANCES) if data.are_probabilities and np.ptp(scores) < 0.01 else scores
    digits = 2 if np.ptp(scores) > np.abs(scores).max() / 2 else 4
    rounded = [float(f"{score:.{digits}g}") for score in scores]
    if np.ptp(scores) >= 2 * len(scores):  # Scores on such a scale may well be whole numbers.
        rounded = np.round(rounded).tolist()
    return distinct(data.direction.from_user_units(np.array([*rounded, *own.rule.boundaries])))


def _quantiles(own: ActionPerformance, role: str) -> list[float]:
    """Return some quantiles of a column, to one digit."""

    def step(rows: Sample) -> dict[float, float]:
        values = rows.amounts[role]
        units = 10 ** np.floor(np.log10(np.abs(values).clip(1e-30)))
        found, places = np.unique((values / units).round() * units, return_inverse=True)
        return dict(zip(found.tolist(), sums_by(places, rows.row_weights, len(found)), strict=True))

    values, sizes = np.array(
        sorted(own.data.source.by_blocks(step, by_key(operator.add)).items())
    ).T
    found = values[np.searchsorted(np.cumsum(sizes), np.multiply(_QUANTILES, sizes.sum()))]
    return [float(f"{value:.1g}") for value in found]


def _as_given(
    own: ActionPerformance, cuts: Floats, role: str | None, amounts: list[Any]
) -> tuple[GridCell, ...]:
    """Count what each cell's rows got. The last score and the first amount take the rest."""
    actions = own.rule.actions
    shape = (len(cuts), len(amounts), len(actions))
    step = partial(_counted, cuts=cuts, role=role, amounts=amounts, shape=shape)
    table = own.ranked.rowwise(own.allocation.treated).by_blocks(step).reshape(shape).round(9)
    return tuple(
        GridCell(
            own.data.direction.to_user_units(float(cuts[down])),
            amounts[across],
            actions[int(rows.argmax())],
            {
                name: size / rows.sum()
                for name, size in zip(actions, rows.tolist(), strict=True)
                if size
            },
            tidy(rows.sum()),
        )
        for down, across in np.ndindex(shape[:2])
        if (rows := table[down, across]).any()
    )


def _counted(
    lines: Sample, cuts: Floats, role: str | None, amounts: list[Any], shape: tuple[int, ...]
) -> Floats:
    down = np.minimum(bins_of(cuts, lines.scores), len(cuts) - 1)
    across = np.searchsorted(amounts[1:], lines.amounts[role], side="right") if role else 0 * down
    places = np.ravel_multi_index((down, across, lines.groups[ACTION].codes), shape)
    return sums_by(places, lines.row_weights, math.prod(shape))
