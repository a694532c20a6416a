"""The rule that gives each row the action with the least expected cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import typed
from cutline.core.messages.wording import listing, quote
from cutline.core.money.costs import TWO_CLASSES, CostMatrix
from cutline.core.numeric.arrays import Floats, Integers
from cutline.core.rows.sample import Sample
from cutline.rules import calibrator, formulas
from cutline.rules.actions import ActionRule
from cutline.rules.capacity import Capacity
from cutline.rules.places import NO_GAIN, Options
from cutline.rules.row import Row
from cutline.rules.rule import Assignment, Columns, Needs, Rule, Writer
from cutline.rules.threshold import ROLE, Known

#: A description writes out so many costs. More would not fit in a few lines.
_MOST_COSTS = 12


@dataclass(frozen=True, kw_only=True)
class LeastCost(ActionRule):
    """Give each row the action whose cost is least, weighed by the chance of each class.

    One score goes through `calibration`, and a score for each class through `class_calibration`,
    unless it is null. `calibrate` says whether a review may fit one. Of equal costs, the action
    that is listed first wins. If it goes `by_segment`, those in `calibrations` have their own.

    To keep limits, an action's cost is raised by its price, and the default's by `miss_price`
    times the chance of not being of the first class. Those are never charged.
    """

    kind: Literal["least-cost"] = field(default="least-cost")
    costs: CostMatrix
    calibrate: bool = True
    calibration: calibrator.Calibrator | None = None
    class_calibration: calibrator.ClassCalibrator | None = None
    by_segment: bool = False
    calibrations: Mapping[str, calibrator.Calibrator] = field(default_factory=dict)
    prices: Mapping[str, float] = field(default_factory=dict)
    miss_price: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        classes = self.costs.classes if self.costs.actions else ()
        whole = self.costs.has_shape(self.costs.actions, classes)
        if len(classes) < 2 or not whole or not set(self.actions) <= set(self.costs.actions):
            raise InputError("costs must hold each action, each for the same classes")
        if self.class_calibration and len(self.class_calibration.intercepts) != len(classes):
            raise InputError("class_calibration must have a row for each class")

        if (self.by_segment and classes != TWO_CLASSES) or (
            self.calibrations and not self.by_segment
        ):
            raise InputError("calibrations go with by_segment, and that with two classes")
        if not set(self.prices) <= set(self.costs.actions):
            raise InputError("prices must be of the actions")

    def within(self, segment: str | None) -> Self:
        """Return the rule for one segment."""
        own = self._calibrator(segment)
        return replace(self, calibration=own, by_segment=False, calibrations={})

    @cached_property
    def known(self) -> Known:
        """The segments that have a calibration."""
        return Known(self.calibrations)

    def _calibrator(self, segment: str | None) -> calibrator.Calibrator | None:
        name = self.known(segment)
        return self.calibration if name is None else self.calibrations[name]

    def assign(self, rows: Sample) -> Assignment:
        own = super().assign(rows)
        return self.known.noted(own, rows.groups[ROLE], "calibration") if self.by_segment else own

    def probabilities(self, rows: Sample) -> Floats:
        """Return a row of chances for each class."""
        if self.costs.classes == TWO_CLASSES:
            chance = calibrator.chance_of_positive(rows, self.calibration, self.direction)
            if self.by_segment and rows.chances is None:
                bare = rows.bare()
                for name, own in rows.groups[ROLE].members().items():
                    chance[own] = calibrator.chance_of_positive(
                        bare[own], self._calibrator(name), self.direction
                    )
            return np.stack([1 - chance, chance])
        if rows.chances is not None:
            return rows.chances.T
        given = class_scores(rows, self.costs.classes)
        return self.class_calibration(given) if self.class_calibration else given

    def losses(self, rows: Sample) -> Floats:
        """Return a row of expected costs for each action."""
        chances, losses = self.probabilities(rows), np.empty((len(self.actions), len(rows)))
        for own, action in zip(losses, self.actions, strict=True):
            own[:] = self.loss(action, chances, rows.amounts)
        return losses

    def loss(self, action: str, chances: Any, amounts: Mapping[str, Any]) -> Any:
        """Return an action's expected cost, from values that are arrays, floats or SQL."""
        total = self.prices.get(action, 0.0)
        if self.miss_price and action == self.default:
            total = total + (1 - chances[0]) * self.miss_price
        for chance, (label, price) in zip(chances, self._fixed[action], strict=True):
            cost = self.costs.evaluate(action, label, amounts) if price is None else price
            total = total + chance * cost
        return total

    @cached_property
    def _fixed(self) -> dict[str, list[tuple[str, float | None]]]:
        """For each action, each class with its cost if that is fixed."""
        classes, rows = self.costs.classes, self.costs.actions.items()
        return {action: [(c, row[c].price) for c in classes] for action, row in rows}

    def assign_one(self, row: Row) -> str:
        chances = row.scores
        if len(row.scores) == 1:
            chance = calibrator.chance_of_one(row.scores[0], self._calibrator(row.segment))
            chances = [1 - chance, chance]
        elif self.class_calibration:
            chances = self.class_calibration.of_one(row.scores)
        return min(self.actions, key=lambda action: self.loss(action, chances, row.amounts))

    def options(self, cases: Sample) -> Options:
        losses, limited = self.losses(cases), self.limited
        own = losses[limited]
        losses[limited] = np.inf
        least = losses.min(axis=0)
        fallback, gains = _first_equal(losses, least), least - own
        wins = (gains > 0) | ((gains == 0) & (np.array(limited)[:, None] < fallback))
        return Options(fallback, np.where(wins, gains, NO_GAIN))

    @property
    def needs(self) -> Needs:
        own = super().needs
        roles = (*own.roles, ROLE) if self.by_segment else own.roles
        return replace(own, costs=self.costs, classes=self.costs.classes, roles=roles)

    def segments(self) -> list[tuple[str | None, Rule]]:
        if not self.by_segment:
            return super().segments()
        return [(name, self.within(name)) for name in self.known.with_another]

    @property
    def landmarks(self) -> list[float]:
        return calibrator.ends_of(self.calibration)

    def unlimited(self) -> list[Rule]:
        default = self.default if self.default in self.free else self.free[0]
        return [
            self.narrowed(each, None, default) for each in dict.fromkeys([self.actions, self.free])
        ]

    def with_costs(self, costs: CostMatrix) -> Self:
        return replace(self, costs=costs)

    @property
    def uses_scores(self) -> bool:
        """Whether a row's chances depend on its scores. If not, they are the base rates."""
        if self.costs.classes != TWO_CLASSES:
            return self.class_calibration is None or bool(np.any(self.class_calibration.weights))
        curves = (self.calibration, *self.calibrations.values())
        return any(each is None or len(set(each.probabilities)) > 1 for each in curves)

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        """Say who gets any places, what the other rows get, and how to work the costs out."""
        if self.capacity is None:
            sentences = ["Give each row the action with the least expected cost"]
        else:
            sentences = [self._places_in_words(self.capacity), self._rest_in_words()]
        return ". ".join([*sentences, self._costs_in_words(columns), *self._prices_in_words()])

    def _places_in_words(self, capacity: Capacity) -> str:
        quotas = listing(f"{quote(action)} to {capacity.quota(action)}" for action in self.sizes)
        if len(self.sizes) == 1:
            return f"Give {quotas}: those where it saves most, if it saves at all"
        return f"Give {quotas}: those where they save most in all, if they save at all"

    def _rest_in_words(self) -> str:
        if len(self.free) == 1:
            return f"Give {quote(self.free[0])} to the rest"
        actions = listing(map(quote, self.free), "or")
        return f"Give each other row {actions}, whichever has the least expected cost"

    def _costs_in_words(self, columns: Columns) -> str:
        classes, p = self.costs.classes, formulas.symbol(self.costs)
        if classes == TWO_CLASSES:
            chances, named = {"positive": p, "negative": f"(1-{p})"}, f"{p} for"
            scores = formulas.chance_in_words(is_calibrated=self.calibration is not None)
        else:
            chances, named = {c: f"{p}({c})" for c in classes}, f"{p}(class) for"
            scores = formulas.chance_in_words(is_calibrated=self.class_calibration is not None)
        source = f"a row's {scores}"
        if self.by_segment:
            source += f" in its {quote(columns[ROLE]) if columns.get(ROLE) else 'segment'}"
        if not self.uses_scores:
            source = "the base rates (the scores are not used)"
        table = {action: self.costs.actions[action] for action in self.actions}
        if sum(cost.price != 0 for row in table.values() for cost in row.values()) > _MOST_COSTS:
            return f"With {named} {source}, weigh each cost in the table by its {p}"
        costs = (
            f"{quote(action)} costs "
            + formulas.expectation((chance, row[label]) for label, chance in chances.items())
            for action, row in table.items()
        )
        return f"With {named} {source}, {listing(costs)}"

    def _prices_in_words(self) -> list[str]:
        extras = {action: typed(formulas.short(price)) for action, price in self.prices.items()}
        parts = [f"{price} to the cost of {quote(action)}" for action, price in extras.items()]
        if self.miss_price:
            p, first = formulas.symbol(self.costs), self.costs.classes[0]
            chance = p if self.costs.classes == TWO_CLASSES else f"(1-{p}({first}))"
            price = typed(formulas.short(self.miss_price))
            parts.append(f"{chance}*{price} to the cost of {quote(self.default)}")
        return [f"To keep within the limits, add {listing(parts)} before choosing"] if parts else []


def _first_equal(losses: Floats, least: Floats) -> Integers:
    """Return `argmin(axis=0)`, which NumPy works out several times more slowly, a row at a time."""
    first, is_later = np.zeros(len(least), np.uint8), np.ones(len(least), bool)
    for own in losses[:-1]:
        is_later &= own != least
        first += is_later.view(np.uint8)
    return first.astype(np.intp)


def class_scores(rows: Sample, classes: tuple[str, ...]) -> Floats:
    """Return a row of scores for each class."""
    return np.array([rows.other_scores[name] for name in classes], dtype=np.float64)
