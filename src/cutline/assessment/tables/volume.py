"""Amounts for a day, a month or a year, from rows that stand for some other length of time.

The traffic is given as a volume, or else found from the rows' times. Each amount is a mean, so its
interval is restated with it, and does not shrink as the traffic grows.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cutline.assessment.out_of_sample import OutOfSample
from cutline.core.output.result import Result, flattened, tidy
from cutline.core.rows.traffic import DAYS_A_YEAR, DAYS_IN, Traffic
from cutline.metrics.estimate import Estimate, shifted
from cutline.metrics.scored import ScoredData

if TYPE_CHECKING:
    import polars as pl

_PERIODS = ("day", "month", "year")
_ESTIMATES = ("cost", "saving", "alerts")


@dataclass(frozen=True)
class Amounts(Result):
    """The mean cost, saving and alerts of so many rows."""

    rows: float
    cost: Estimate | None
    saving: Estimate | None
    alerts: Estimate


def restated(amounts: Amounts, rows: float) -> Amounts:
    """Return the amounts for another number of rows."""
    factor, cost, saving = rows / amounts.rows, amounts.cost, amounts.saving
    return Amounts(
        tidy(rows),
        cost and cost.times(factor),
        saving and saving.times(factor),
        amounts.alerts.times(factor),
    )


@dataclass(frozen=True)
class Volume(Result):
    """What a rule comes to at a traffic of so many `rows` in each `per`."""

    rows: float
    per: str
    day: Amounts
    month: Amounts
    year: Amounts

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each `per`, with its rows, cost, saving and alerts.

        The ends of each interval are in columns such as `cost_low` and `cost_high`.
        """
        import polars as pl

        figures = [name + end for name in _ESTIMATES for end in ("", "_low", "_high")]
        rows = [{"per": per, **flattened(own.to_dict())} for per, own in by_period(self).items()]
        schema = dict.fromkeys(["per", "rows", *figures], pl.Float64) | {"per": pl.String}
        return pl.DataFrame(rows, schema=schema)


def by_period(volume: Volume) -> dict[str, Amounts]:
    """Return the amounts of a day, a month, a year and the volume's own period, shortest first."""
    found = {volume.per: restated(volume.day, volume.rows)}
    found |= {per: getattr(volume, per) for per in _PERIODS}
    return {per: found[per] for per in DAYS_IN if per in found}


def at_traffic(amounts: Amounts, traffic: Traffic) -> Volume:
    """Restate the amounts of some rows for each period of a traffic."""
    periods = (restated(amounts, traffic.rows_in(per)) for per in _PERIODS)
    return Volume(tidy(traffic.rows), traffic.per, *periods)


def volume_of(future: OutOfSample, saving: Estimate | None = None) -> Volume | None:
    """Restate what to expect of a rule, with any saving, at the volume that was given."""
    data = future.fit.data
    if (traffic := data.origin.traffic) is None:
        return None
    cost, alerts = future.expected.get("cost"), future.expected["alerts"]
    return at_traffic(Amounts(data.rows, cost, saving, alerts), traffic)


@dataclass(frozen=True)
class Yearly(Result):
    """The expected cost and saving of a year in which as many rows come every so many `days`."""

    days: float
    cost: Estimate
    saving: Estimate | None


def yearly(
    future: OutOfSample, saving: Estimate | None, rival: OutOfSample | None = None
) -> Yearly | None:
    """Restate a rule's cost, and its saving against any rival, for a year, if the pace is known.

    A part of a period counts with only its share of the places.
    """
    data, cost = future.fit.data, future.expected.get("cost")
    if cost is None or not has_pace(data):
        return None
    extra = future.periods.extra("cost")
    cost = future.reported(shifted(cost, extra, least=future.posterior.least_cost))
    if saving and rival:
        saving = future.reported(shifted(saving, rival.periods.extra("cost") - extra))
    days = days_of(data)
    pace = DAYS_A_YEAR / days
    return Yearly(days, cost.times(pace), saving and saving.times(pace))


def has_pace(data: ScoredData) -> bool:
    """Whether a volume or the rows' times say how fast such rows come."""
    return data.origin.traffic is not None or "time" in data.origin.columns


def days_of(data: ScoredData) -> float:
    """Return how many days some rows stand for: at any volume given, or else by their times."""
    if traffic := data.origin.traffic:
        return data.rows / traffic.rows_in("day")
    dates = data.source.fold(lambda rows: np.unique(rows.when.wall.astype("M8[D]")), np.union1d)
    # The last date stands for as long as the others do: a day, or a month if rows are by month.
    span = float((dates[-1] - dates[0]) / np.timedelta64(1, "D"))
    return span * len(dates) / (len(dates) - 1) if span else 1.0
