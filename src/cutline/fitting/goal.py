"""What a rule is to serve: an objective, and the limits that must hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, TypedDict, get_args

import numpy as np

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.numeric.arrays import Bools
from cutline.metrics.counts import Counts
from cutline.metrics.registry import METRICS, Metric
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import ROUNDING

_Bound = float | None
Maximize = Literal["recall", "precision", "specificity"]


class Limits(TypedDict, total=False):
    """Every limit, named for its metric. Arguments, flags, JSON and pages all find it here."""

    min_precision: Annotated[_Bound, "A floor on the share of alerts that are right."]
    min_recall: Annotated[_Bound, "A floor on the share of positives caught."]
    max_fpr: Annotated[_Bound, "A ceiling on the false positive rate."]
    max_alerts: Annotated[_Bound, "A ceiling on alerts in the file, or in a backtest's period."]
    min_npv: Annotated[_Bound, "A floor on the share of passed rows that are negative."]
    max_alert_rate: Annotated[_Bound, "A ceiling on the share of rows flagged."]
    min_value_recall: Annotated[_Bound, "A floor on the share of the misses' cost that is caught."]


@dataclass(frozen=True)
class Limit:
    """A floor on a metric of which more is better, or a ceiling on one of which less is."""

    #: Its argument and its JSON key, such as "min_recall".
    name: str
    metric: Metric
    help: str

    @property
    def is_floor(self) -> bool:
        """Whether the limit is a least value of its metric."""
        return self.metric.better == "higher"

    @property
    def label(self) -> str:
        """What a sentence calls it."""
        if self.is_floor:
            return f"{self.metric.label} floor"
        article = "" if self.metric.is_amount else "the "
        return f"ceiling on {article}{self.metric.label}"

    def asks(self, value: float) -> str:
        """Say what it asks for, in plain words."""
        figure = f"{value:,.0f}" if self.metric.is_amount else f"{100 * value:.4g}%"
        words = self.metric.plainly or self.metric.label
        return f"at {'least' if self.is_floor else 'most'} {figure} {words}"

    def checked(self, value: object) -> float:
        """Return a value that the limit can take."""
        return (checks.amount if self.metric.is_amount else checks.share)(self.name, value)

    def met(self, counts: Counts, value: float) -> Bools:
        """Return where the limit holds. An undefined metric meets no limit."""
        if self.metric.is_amount:  # Weights add up with rounding, and k itself must still fit.
            value *= 1 + ROUNDING
        measured = getattr(counts, self.metric.name)
        return np.asarray(measured >= value if self.is_floor else measured <= value)

    def nearest(self, counts: Counts, allowed: Bools) -> float | None:
        """Return the best value of the metric among some positions, if it has any."""
        values = getattr(counts, self.metric.name)[allowed]
        best = (np.fmax if self.is_floor else np.fmin).reduce(values, initial=math.nan)
        return None if math.isnan(best) else float(best)


#: Starts the name of the ceiling on one action's share of the rows.
MAX_RATE = "max_rate:"


class _Registry(dict[str, Limit]):
    """Lists the limits of `Limits`, and also finds the ceiling on the rate of any action."""

    def __missing__(self, name: str) -> Limit:
        action = quote(name.removeprefix(MAX_RATE))
        words = {"label": f"rate of {action}", "plainly": f"of all rows given {action}"}
        return Limit(name, replace(METRICS["alert_rate"], **words), "")  # type: ignore[arg-type]


LIMITS = _Registry(
    (name, Limit(name, METRICS[name.partition("_")[2]], get_args(declared)[1]))
    for name, declared in Limits.__annotations__.items()
)


def checked_limits(given: Mapping[str, Any]) -> dict[str, float]:
    """Return the limits among some arguments that were set."""
    return {n: limit.checked(given[n]) for n, limit in LIMITS.items() if given.get(n) is not None}


def all_of(counts: Counts, masks: Mapping[str, Bools], without: str | None = None) -> Bools:
    """Return where every limit holds, leaving one aside if it is named."""
    allowed = np.ones(counts.tp.shape, dtype=bool)
    for name, mask in masks.items():
        if name != without:
            allowed &= mask
    return allowed


@dataclass(frozen=True)
class Goal:
    """Least cost, or the most of one metric, under limits such as "min_recall"."""

    limits: Mapping[str, float] = field(default_factory=dict)
    maximize: Maximize | None = None
    #: The probability with which the limits on rates must hold together on the population.
    confidence: float | None = None
    #: Whether to take the file's own optimum instead of the smoothed one.
    exact: bool = False
    #: With several actions, the greatest share of the rows that some of them may take.
    max_rate: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in self.limits.items():
            checks.choice("limits", name, tuple(LIMITS))
            LIMITS[name].checked(value)
        for share in self.max_rate.values():
            checks.share("max_rate", share)
        if self.confidence is None:
            return
        checks.share("confidence", self.confidence, ends=False)
        if not self.rates:
            rates = [option(name) for name, limit in LIMITS.items() if not limit.metric.is_amount]
            raise InputError(
                f"{option('confidence')} guarantees a limit on a rate. Add {listing(rates, 'or')}."
            )

    @property
    def every_limit(self) -> dict[str, float]:
        """Its limits and its ceilings on actions, by their names in `LIMITS`."""
        return {**self.limits, **{MAX_RATE + a: share for a, share in self.max_rate.items()}}

    def eased(self, limit: str, value: float | None = None) -> "Goal":
        """Return the goal with another value for one limit or ceiling, or without it."""
        every = {n: v for n, v in (self.every_limit | {limit: value}).items() if v is not None}
        rates = {n.removeprefix(MAX_RATE): v for n, v in every.items() if n.startswith(MAX_RATE)}
        return replace(self, limits={n: v for n, v in every.items() if n in LIMITS}, max_rate=rates)

    @property
    def objective(self) -> str:
        """The measure to optimise."""
        return self.maximize or "cost"

    def measure(self, data: ScoredData) -> str:
        """Return what rules are compared in. A queue needs no costs, and then goes by recall."""
        return self.maximize or ("cost" if data.origin.costs else "recall")

    @property
    def smoothed(self) -> bool:
        """Whether the choice is made on the smoothed cost curve."""
        return self.maximize is None and not self.exact

    @property
    def rates(self) -> dict[str, float]:
        """The limits on rates, which a population has as well as a file."""
        return {n: value for n, value in self.limits.items() if not LIMITS[n].metric.is_amount}

    def scaled(self, growth: float) -> "Goal":
        """Return the goal for so many times the rows: its limits on amounts grow with them."""
        rates = self.rates
        grown = {n: value if n in rates else value * growth for n, value in self.limits.items()}
        return replace(self, limits=grown)

    def fields(self) -> dict[str, object]:
        """Return the goal as an answer's JSON holds it."""
        limits = {limit: self.limits.get(limit) for limit in LIMITS}
        return {
            "maximize": self.maximize,
            **limits,
            "confidence": self.confidence,
            "exact": self.exact,
            **({"max_rate": dict(self.max_rate)} if self.max_rate else {}),
        }

    def masks(self, counts: Counts) -> dict[str, Bools]:
        """Return where each limit holds."""
        return {name: LIMITS[name].met(counts, value) for name, value in self.limits.items()}

    def allowed(self, counts: Counts) -> Bools:
        """Return where all the limits hold."""
        return all_of(counts, self.masks(counts))
