"""The orders in which rows deserve attention."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.money.costs import CELLS, OUTCOMES, CostMatrix, missing_costs
from cutline.core.numeric.arrays import Floats
from cutline.core.output.result import BY_KIND
from cutline.core.rows.direction import Direction
from cutline.core.rows.origin import Origin
from cutline.core.rows.sample import Sample
from cutline.rules import formulas
from cutline.rules.calibrator import Calibrator, chance_of_one, chance_of_positive, ends_of
from cutline.rules.cases import Entities
from cutline.rules.row import Row

RankBy = Literal["score", "expected-loss"]


class Ranking(ABC):
    """Gives each row a value. Higher values are flagged first."""

    kind: RankBy
    #: Whether a low score is the positive one.
    lower_is_positive: bool
    #: What a value is called.
    noun: ClassVar[str]
    #: The value from which a flag is expected to pay, if the values are money.
    break_even: ClassVar[float | None] = None

    @classmethod
    @abstractmethod
    def for_rows(cls, origin: Origin) -> Self:
        """Return the ranking for rows of this origin, before anything is fitted to them."""

    @abstractmethod
    def values(self, rows: Sample, entities: Entities | None = None) -> Floats:
        """Return the value of each row, or with `entities` of each case."""

    @abstractmethod
    def value(self, row: Row) -> float:
        """Return the value of one row."""

    @abstractmethod
    def landmarks(self, threshold: float | None) -> list[float]:
        """Return `Rule.landmarks`, for a rule with this threshold."""

    @property
    def direction(self) -> Direction:
        """How a cut on the values turns into a threshold."""
        return Direction()

    @property
    def costs_used(self) -> CostMatrix | None:
        """The costs that the values are worked out from, if any."""
        return None

    @property
    def definition(self) -> list[str]:
        """Any sentence that a description needs, to say how a row's value is worked out."""
        return []

    def with_costs(self, costs: CostMatrix) -> Self:
        """Return the ranking with other costs in place of any that it uses."""
        return self

    def ranked(self, rows: Sample) -> Sample:
        """Return the rows with their values for scores."""
        return replace(rows, scores=self.values(rows))


@dataclass(frozen=True)
class ByScore(Ranking):
    """Rank by the score itself."""

    kind: Literal["score"] = field(default="score", kw_only=True)
    lower_is_positive: bool = False
    noun = "score"

    @classmethod
    def for_rows(cls, origin: Origin) -> Self:
        return cls(origin.direction.lower_is_positive)

    def values(self, rows: Sample, entities: Entities | None = None) -> Floats:
        values: Floats = entities.highest(rows.scores) if entities else rows.scores
        return values

    def value(self, row: Row) -> float:
        return self.direction.from_user_units(row.scores[0])

    def landmarks(self, threshold: float | None) -> list[float]:
        return [] if threshold is None or math.isinf(threshold) else [threshold]

    @property
    def direction(self) -> Direction:
        return Direction(self.lower_is_positive)

    def ranked(self, rows: Sample) -> Sample:
        return rows


@dataclass(frozen=True)
class ByExpectedSaving(Ranking):
    """Rank by what a flag is expected to save: p·(fn − tp) − (1 − p)·(fp − tn).

    p is the score, after the calibration unless that is null.
    """

    kind: Literal["expected-loss"] = field(default="expected-loss", kw_only=True)
    costs: CostMatrix
    calibration: Calibrator | None = None
    lower_is_positive: bool = False
    noun = "expected saving"
    break_even = 0.0

    def __post_init__(self) -> None:
        if not self.costs.cells:
            raise InputError("costs must hold pass and flag, each for positive and negative")

    @classmethod
    def for_rows(cls, origin: Origin) -> Self:
        if origin.costs is None:
            raise missing_costs(f"The order for {option('rank_by', cls.kind)}")
        return cls(origin.costs, None, origin.direction.lower_is_positive)

    def probabilities(self, rows: Sample) -> Floats:
        """Return each row's chance of being positive."""
        return chance_of_positive(rows, self.calibration, Direction(self.lower_is_positive))

    def values(self, rows: Sample, entities: Entities | None = None) -> Floats:
        return np.asarray(self.saving(self.probabilities(rows), rows.amounts, entities))

    def value(self, row: Row) -> float:
        return float(self.saving(chance_of_one(row.scores[0], self.calibration), row.amounts))

    def landmarks(self, threshold: float | None) -> list[float]:
        return ends_of(self.calibration)

    def saving(self, chance: Any, amounts: Mapping[str, Any], entities: Any = None) -> Any:
        """Return the expected saving, from values that are arrays, floats or SQL."""
        costs, prices = self.costs, self.costs.prices
        tp, fp, fn, tn = (
            costs.evaluate(*OUTCOMES[cell], amounts) if (price := prices[cell]) is None else price
            for cell in CELLS
        )
        if entities is None:
            return chance * (fn - tp) - (1 - chance) * (fp - tn)
        # An entity's expected misses add up. Any other cost is paid once, at its highest.
        missed = entities.total(chance * fn)
        chance, tp, fp, tn = map(entities.highest, (chance, tp, fp, tn))
        return missed - chance * tp - (1 - chance) * (fp - tn)

    @property
    def costs_used(self) -> CostMatrix:
        return self.costs

    @property
    def definition(self) -> list[str]:
        p, cells = formulas.symbol(self.costs), self.costs.cells
        if_positive = [(p, cells["fn"]), (p, cells["tp"].times(-1))]
        if_negative = [(f"(1-{p})", cells["tn"]), (f"(1-{p})", cells["fp"].times(-1))]
        saving = formulas.expectation([*if_positive, *if_negative])
        score = formulas.chance_in_words(is_calibrated=self.calibration is not None)
        return [f"With {p} for a row's {score}, its expected saving is {saving}"]

    def with_costs(self, costs: CostMatrix) -> Self:
        return replace(self, costs=costs)


AnyRanking = Annotated[ByScore | ByExpectedSaving, BY_KIND]
RANKINGS: dict[str, type[ByScore | ByExpectedSaving]] = {
    ranking.kind: ranking for ranking in (ByScore, ByExpectedSaving)
}
