"""A batch of validated rows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from cutline.core.money.costs import GIVEN_VALUES, OUTCOMES, Cell, CostMatrix, Prices, amount_role
from cutline.core.money.expressions import CostExpression
from cutline.core.numeric.arrays import Bools, Floats, Integers, Rows, in_blocks
from cutline.core.numeric.threads import in_threads, over_blocks
from cutline.core.rows.groups import Groups
from cutline.core.rows.times import Durations, Per, Span, Times

T = TypeVar("T")


@dataclass(frozen=True)
class Sample:
    """Labels and scores, with whatever else is known of each row. Nothing in it is missing.

    However the rows were given, a sum over them needs only `row_weights`, `observations`,
    `positive_shares` and `clusters`.
    """

    labels: Bools
    #: Higher is always more likely positive: see `Direction`.
    scores: Floats
    weights: Floats | None = None
    costs: CostMatrix | None = None
    #: The columns that costs are worked out from, by `amount_role`.
    amounts: Mapping[str, Floats] = field(default_factory=dict)
    groups: Mapping[str, Groups] = field(default_factory=dict)
    times: Times | None = None
    #: Where there are several columns of scores, the others, by name.
    other_scores: Mapping[str, Floats] = field(default_factory=dict)
    #: How long after each row its label came. NaT where nobody has reported one.
    label_delays: Durations | None = None
    #: Which rows were stopped, and so have no outcome.
    blocked: Bools | None = None
    #: The chance that each row's outcome would be observed, as a policy logged it. A row with no
    #: outcome may have NaN.
    propensities: Floats | None = None
    #: Where labels are incomplete, how many positives each row stands for if it is one.
    label_weights: Floats | None = None
    #: What the steadying of those weights adds to each row's share of a positive, to first order.
    label_offsets: Floats | None = None
    #: Each row's id, as the text that a policy's draw is made from.
    keys: Any = None
    #: With more classes than two, each row's position among them. The first is the negative one.
    classes: Integers | None = None
    #: How many observations each row holds, if not one. Each of them has the row's weight.
    counts: Floats | None = None
    #: A hash of the name of each row's cluster, where rows are not independent.
    clusters: Integers | None = None
    #: Each row's chance of being positive, or of each class, by a calibration to other rows.
    chances: Floats | None = None
    #: A hash of each row's content, while the rows are being dealt into folds.
    hashes: Integers | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Rows) -> "Sample":
        def pick(column: Any) -> Any:
            if column is None or column is self.costs:
                return column
            if isinstance(column, dict):
                return {name: each[rows] for name, each in column.items()}
            return column[rows]

        return Sample(*[pick(getattr(self, name)) for name in self.__dataclass_fields__])

    @property
    def prices(self) -> Prices:
        """The fixed cost of each outcome, or `None` where it varies by row. Empty without costs."""
        return self.costs.prices if self.costs else {}

    @cached_property
    def row_costs(self) -> Mapping[Cell, Floats]:
        """Each row's cost, for the outcomes whose cost varies."""
        varying = (cell for cell, price in self.prices.items() if price is None)
        return {cell: np.asarray(self.cost(cell)) for cell in varying}

    def cost(self, cell: Cell) -> Floats | float:
        """Return what this outcome costs for each row."""
        if (price := self.prices[cell]) is not None:
            return price
        return cast(CostMatrix, self.costs).evaluate(*OUTCOMES[cell], self.amounts)

    @property
    def class_codes(self) -> Integers:
        """Each row's class. A row that is not known to be positive is of the first."""
        return self.labels * (1 if self.classes is None else self.classes)

    def action_costs(self, action: str) -> tuple[Floats | float, Floats | float]:
        """Return what an action costs for each row if it is negative, and if it is positive."""
        if self.costs is None:
            raise TypeError("These rows have no costs.")
        negative, *others = (
            self.costs.evaluate(action, c, self.amounts) for c in self.costs.classes
        )
        if len(others) == 1:
            return negative, others[0]
        return negative, np.select(
            [self.class_codes <= 1 + at for at in range(len(others))], others
        )

    def charges(self, actions: Sequence[str], given: Integers) -> Floats:
        """Return what each row costs in all, if it gets the action at its position."""
        costs, shares = np.empty(len(self)), self.positive_shares
        for at, action in enumerate(actions):
            negative, positive = self.action_costs(action)
            np.copyto(costs, negative + shares * (positive - negative), where=given == at)
        return costs * self.row_weights

    def priced(self, costs: Mapping[Cell, Floats | float]) -> "Sample":
        """Return the rows with other costs, each a number or one value a row."""
        cells, amounts = {}, {}
        for cell, cost in costs.items():
            if isinstance(cost, np.ndarray):
                cells[cell], amounts[amount_role(*OUTCOMES[cell], None)] = GIVEN_VALUES, cost
            else:
                cells[cell] = CostExpression(cost)
        return replace(self, costs=CostMatrix.binary(cells), amounts=amounts)

    @property
    def when(self) -> Times:
        """The times of rows that are known to have some."""
        if self.times is None:
            raise TypeError("These rows have no times.")
        return self.times

    def periods_or_all(self, per: Span | None) -> Groups:
        """Return each row's period or, with no periods, one group of all the rows."""
        return self.periods(per) if per else Groups(np.zeros(len(self), dtype=np.int32), [None])

    def periods(self, per: Span) -> Groups:
        """Return each row's period."""
        return self.when.periods(per)

    def bare(self) -> "Sample":
        """Return the rows with only what it takes to count them without costs."""
        return Sample(
            self.labels,
            self.scores,
            self.weights,
            label_weights=self.label_weights,
            counts=self.counts,
        )

    def by_period(self, per: Per) -> dict[Any, "Sample"]:
        """Return the rows of each period, with only what it takes to count them."""

        def split() -> dict[Any, Sample]:
            bare = replace(self, groups={}, times=None, other_scores={}, label_delays=None)
            members = self.periods(per).members()
            parts = in_threads(bare.__getitem__, list(members.values()), len(self))
            return dict(zip(members, parts, strict=True))

        return self.kept(per, split)

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return something that is worked out from these rows, once."""
        if key not in self._kept:
            self._kept[key] = make()
        found: T = self._kept[key]
        return found

    @cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}

    @property
    def observations(self) -> Floats:
        """How many observations each row holds."""
        return np.ones(len(self)) if self.counts is None else self.counts

    @property
    def unit_weights(self) -> Floats:
        """The weight of one observation in each row, which is 1 where none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def row_weights(self) -> Floats:
        """The weight of all the observations in each row."""
        return self.unit_weights if self.counts is None else self.unit_weights * self.counts

    def weighed(self, values: Floats) -> Floats:
        """Return a value for each row, times the weight of all its observations."""
        return self.row_weights * values if self.is_weighted else values

    @property
    def positive_weights(self) -> Floats | float:
        """How many positives each row stands for if it is one, for each unit of its weight."""
        return 1.0 if self.label_weights is None else self.label_weights

    @property
    def positive_shares(self) -> Floats:
        """The part of each row's weight that is positive: over 1 where it stands for others."""
        return np.asarray(self.labels * self.positive_weights)

    @property
    def unobserved(self) -> Bools:
        """Which rows have no outcome."""
        return np.zeros(len(self), dtype=bool) if self.blocked is None else self.blocked

    @property
    def is_weighted(self) -> bool:
        """Whether any row may count as more or less than one."""
        return self.weights is not None or self.counts is not None

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest score; both `nan` if any score is."""

        def ends(block: slice) -> tuple[float, float]:
            return self.scores[block].min(initial=np.inf), self.scores[block].max(initial=-np.inf)

        lows, highs = np.array(over_blocks(ends, len(self))).T
        return float(lows.min()) + 0.0, float(highs.max()) + 0.0

    @cached_property
    def sorted_classes(self) -> list[Floats]:
        """The positives' scores and the negatives', each ascending. This is for large input."""
        from cutline.core.numeric import kernels

        def work(label: bool) -> Floats:
            picked = np.empty(np.count_nonzero(self.labels == label) + 1, self.scores.dtype)
            kernels.pick(self.scores, self.labels, label, picked)
            picked[:-1].sort()
            return picked[:-1]

        return in_threads(work, [True, False], len(self))

    @cached_property
    def positives(self) -> "Sample":
        """The positive rows."""
        return self[self.where(self.labels.__getitem__)]

    def where(self, test: Callable[[slice], Bools]) -> Integers:
        """Return the positions of the rows that pass `test`, which is given a block at a time."""
        return in_blocks(lambda block: test(block).nonzero()[0] + block.start, len(self))

    def between(self, low: float, high: float) -> "Sample":
        """Return the rows that score strictly between two values."""
        # A bare Python float would be rounded to float32 beside float32 scores.
        scores, lower, upper = self.scores, np.float64(low), np.float64(high)
        return self[self.where(lambda block: (scores[block] > lower) & (scores[block] < upper))]


def flag(scores: Floats, cut: float) -> Bools:
    """Return which scores are at or above a cut, compared as float64."""
    return scores >= np.float64(cut)
