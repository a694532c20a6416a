"""The groups of flags that say which rule is wanted."""

from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any

from cutline.cli.flags.single import (
    Entity,
    Period,
    PerSegment,
    Timezone,
    flag,
    limit_flag,
    share,
)
from cutline.cli.flags.values import capacity, number_or_column, shares
from cutline.core.messages.errors import InputError
from cutline.core.money.costs import CostMatrix, Costs
from cutline.fitting.goal import LIMITS, Maximize
from cutline.rules import rankings


@dataclass(frozen=True)
class CostFlags:
    """What each outcome costs."""

    fn_cost: Annotated[str | None, flag("X", 'A miss: 100, 25..250 or "amount*0.8 + 20".')] = None
    fp_cost: Annotated[str | None, flag("X", "A false alarm, written as a miss is.")] = None
    tp_cost: Annotated[str | None, flag("X", "A hit; negative for a gain.")] = None
    tn_cost: Annotated[str | None, flag("X", "A correct pass.")] = None

    def costs(self, defaults: CostMatrix | None = None) -> Costs | None:
        """Return the costs if any flag was given, with a policy's `defaults` for the others."""
        given = {
            name.removesuffix("_cost"): number_or_column(text)
            for name, text in vars(self).items()
            if text is not None
        }
        if not given:
            return None
        costs: dict[str, Any] = {"fn": None, "fp": None}
        for cell, cost in defaults.cells.items() if defaults else ():
            costs[cell] = cost if cost.is_named else None
        costs |= given
        if lacking := [f"--{cell}-cost" for cell, cost in costs.items() if cost is None]:
            raise InputError(
                "Costs need both the cost of a miss and the cost of a false alarm. "
                f"Add {' and '.join(lacking)}."
            )
        return Costs(**costs)


_LimitFlags: Any = make_dataclass(
    "_LimitFlags",
    [(name, Annotated[float | None, limit_flag(name)], None) for name in LIMITS],
    frozen=True,
)


@dataclass(frozen=True)
class GoalFlags(_LimitFlags):  # type: ignore[misc]
    """What to optimise, and the limits that must hold."""

    maximize: Annotated[
        Maximize | None,
        flag("MEASURE", "recall, precision or specificity, in place of least cost."),
    ] = None
    confidence: Annotated[
        float | None, share("Guarantee the floors with this probability, such as 0.95.")
    ] = None
    exact: Annotated[bool, flag(None, "Take the file's own optimum, unsmoothed.", "--exact")] = (
        False
    )


@dataclass(frozen=True)
class RuleFlags:
    """The kind of rule, for the commands that can run one with several actions."""

    rank_by: Annotated[rankings.RankBy | None, flag("ORDER", "score, or expected-loss.")] = None
    per_segment: PerSegment = None
    capacity: Annotated[
        list[str] | None, flag("K", "The most cases: K, ACTION=K or ACTION:mon-fri=K. Repeatable.")
    ] = None
    max_rate: Annotated[
        list[str] | None, flag("ACTION=X", "The greatest share of the rows that an action takes.")
    ] = None
    no_calibrate: Annotated[bool, flag(None, "Trust the scores as chances.", "--no-calibrate")] = (
        False
    )

    def arguments(self) -> Any:
        """Return the flags as the Python functions take them."""
        read = {"capacity": capacity(self.capacity), "max_rate": shares(self.max_rate)}
        named = {"rank_by": self.rank_by, "per_segment": self.per_segment, **read}
        return {n: v for n, v in named.items() if v is not None} | {
            "calibrate": not self.no_calibrate
        }


@dataclass(frozen=True)
class PeriodFlags:
    """The periods within which cases compete for a capacity."""

    per: Period = None
    timezone: Timezone = None
    entity: Entity = None


@dataclass(frozen=True)
class SampleFlags:
    """How a policy gets outcomes for the rows whose action hides them."""

    holdout: Annotated[
        list[str] | None, flag("X", "Let this share of the flagged rows through; or ACTION=X.")
    ] = None
    audit: Annotated[
        list[str] | None, flag("X", "Find the outcome of this share of the passed.")
    ] = None

    def arguments(self) -> Any:
        """Return the flags as the Python functions take them."""
        return {"holdout": shares(self.holdout), "audit": shares(self.audit)}
