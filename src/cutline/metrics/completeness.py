"""What is known of how complete some rows' labels are."""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.money.expressions import CostExpression
from cutline.core.numeric.arrays import Floats
from cutline.core.output.result import Result
from cutline.core.rows.sample import Sample


@dataclass(frozen=True)
class Pace:
    """How many times longer than usual a label takes, by the cost of a miss on its row.

    `logs` is the logarithm of that at each of `costs`. It is straight between them, in the log
    cost, and level beyond. Each of `errors` is an independent standard error of `logs`.
    `oldest_days` is the age of the oldest row that it was fitted to.
    """

    costs: tuple[float, ...]
    logs: tuple[float, ...]
    errors: tuple[tuple[float, ...], ...]
    oldest_days: float

    def __post_init__(self) -> None:
        if len(self.costs) < 2 or min(np.diff([0, *self.costs])) <= 0:
            raise InputError("costs must be two or more, over 0 and rising")
        if not self.errors or any(len(e) != len(self.costs) for e in (self.logs, *self.errors)):
            raise InputError("logs and each of errors must be as long as costs")

    @property
    def is_rising(self) -> bool:
        """Whether dear misses take longer than cheap ones, on the whole."""
        half = len(self.logs) // 2
        return sum(self.logs[-half:]) > sum(self.logs[:half])

    def at(self, costs: Floats, noise: Floats | None = None) -> Floats:
        """Return the pace at some costs, or what it would be with so much of each error."""
        logs = self.logs if noise is None else self.logs + noise @ np.array(self.errors)
        logs = np.interp(np.log(costs.clip(self.costs[0])), np.log(self.costs), logs)
        return np.asarray(np.exp(logs))


@dataclass(frozen=True)
class DelayCounts:
    """How long positives took to be reported, in bins that each end before one of `days`.

    `reported` came within the bin. `at_risk` came within it or sooner, on rows old enough for the
    whole bin to have been seen. With a `pace`, each delay and age is first divided by its row's.
    Counts from different rows add, if they have the same pace.
    """

    days: tuple[float, ...]
    reported: tuple[int, ...]
    at_risk: tuple[int, ...]
    pace: Pace | None = None

    def __post_init__(self) -> None:
        if not len(self.days) == len(self.reported) == len(self.at_risk):
            raise InputError("days, reported and at_risk must be of one length")
        if not all(
            0 <= n <= most < 2**53 for n, most in zip(self.reported, self.at_risk, strict=True)
        ):
            raise InputError("reported must be from 0 to at_risk")


@dataclass(frozen=True)
class Delays:
    """The delays of the rows that were checked, where they differ, and those of all others.

    `by_action` holds those of each action in a log whose delays are not those of `others`.
    `paced_by` holds the costs of a positive that any pace was measured in.
    """

    checked: DelayCounts | None
    others: DelayCounts
    by_action: Mapping[str, DelayCounts] = field(default_factory=dict)
    paced_by: tuple[CostExpression, ...] = ()

    @property
    def paces(self) -> list[Pace]:
        """The pace of each kind of rows that has one, starting with `others`."""
        kinds = (self.others, self.checked, *self.by_action.values())
        return [each.pace for each in kinds if each and each.pace]


class MissingEvidence(NamedTuple):
    """Why no advice can rest on some labels, and in how many days it may, if waiting helps."""

    text: str
    days: float | None = None
    #: Whether the figures that need labels can still be estimated, if only roughly.
    is_estimable: bool = True

    def after(self, cause: str) -> "MissingEvidence":
        """Return a cure with its cause before it."""
        return self._replace(text=f"{cause} {self.text}")

    def with_no_estimate(self) -> "MissingEvidence":
        """Return the same reason as one to show no figure that needs labels."""
        return self._replace(is_estimable=False)


@dataclass(frozen=True)
class Labels(Result):
    """How complete the labels are, and what was done about the rest."""

    as_of: datetime.datetime | None = None
    #: The share of the positives, among rows that have an outcome, that have been reported.
    complete: float = 1.0
    #: The positives that are known, and how many there would be if every label were in.
    known_positives: float = 0
    estimated_positives: float = 0
    #: Under "all" or, where they differ, under each action or "checked", "let through", "others".
    median_delay_days: Mapping[str, float] = field(default_factory=dict)
    #: The rows that were too young to judge, or that came after `as_of`.
    set_aside: float = 0
    blocked: float = 0
    let_through: float = 0
    #: The rows that had no chance of an outcome. No figure speaks for them.
    unobservable: float = 0


@dataclass(frozen=True)
class Completeness(Labels):
    """How complete the labels are, with what estimating the rest takes."""

    #: Why no advice can rest on these labels yet, and when or how it could.
    missing_evidence: tuple[MissingEvidence, ...] = ()
    #: Whether the figures that need labels can be estimated at all.
    estimable: bool = True
    #: The relative error that delays put on the flagged and the passed positives, or their cost.
    errors: tuple[float, float] = (0.0, 0.0)
    delays: Delays | None = None
    #: Gives each row's chance of having been reported by now, if it is positive.
    chance_reported: Callable[[Sample], Floats] | None = None

    def summary(self) -> Labels:
        """Return the part that an answer shows its users."""
        return Labels(**{each.name: getattr(self, each.name) for each in fields(Labels)})

    def without_estimates(self) -> "Completeness":
        """Return the labels' status with only what was counted, and nothing estimated."""
        return replace(
            self,
            complete=math.nan if self.as_of else self.complete,
            estimated_positives=math.nan,
            median_delay_days={},
            estimable=False,
        )


def wait_until(
    doubts: Sequence[MissingEvidence], labels: Completeness | None
) -> datetime.date | None:
    """Return the day by which all of some doubts may have passed, unless waiting will not help."""
    waits = [doubt.days for doubt in doubts if doubt.days is not None]
    if not (doubts and labels and labels.as_of) or len(waits) < len(doubts):
        return None
    return (labels.as_of + datetime.timedelta(max(waits))).date()
