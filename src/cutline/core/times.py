"""When rows happened, and the periods that they fall in."""

import datetime
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Integers, Rows
from cutline.core.groups import Groups

Per = Literal["hour", "day", "week", "month"]
Moments = NDArray[np.datetime64]

_HOUR = 3_600_000_000
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Times:
    """Each row's time on the local clock and, if it has a zone, in UTC: to the microsecond."""

    wall: Moments
    utc: Moments | None = None
    _periods: dict[Per, Groups] = field(default_factory=dict, init=False, compare=False)

    def __getitem__(self, rows: Rows) -> "Times":
        return Times(self.wall[rows], None if self.utc is None else self.utc[rows])

    def periods(self, per: Per) -> Groups:
        """Group the rows by period. Each period is named by its start on the local clock.

        A week starts on Monday. An hour that the clocks repeat is two periods, told apart by
        their offsets.
        """
        if per not in self._periods:
            self._periods[per] = self._hours() if per == "hour" else self._whole_days(per)
        return self._periods[per]

    def _whole_days(self, per: Per) -> Groups:
        days, codes = _coded(self.wall.view(np.int64) // (24 * _HOUR))
        starts = [_start(_EPOCH.date() + datetime.timedelta(day), per) for day in days]
        names = sorted(set(starts))
        if len(names) < len(starts):
            codes = np.searchsorted(np.array(names), np.array(starts)).astype(np.int32)[codes]
        return Groups(codes, names)

    def _hours(self) -> Groups:
        micros = self.wall.view(np.int64)
        if self.utc is None:
            hours, codes = _coded(micros // _HOUR)
            return Groups(codes, [_EPOCH + datetime.timedelta(hours=hour) for hour in hours])
        offsets = micros - self.utc.view(np.int64)
        minutes, codes = _coded((micros - micros % _HOUR - offsets) // 60_000_000)
        ahead = np.zeros(len(minutes), dtype=np.int64)
        ahead[codes] = offsets
        return Groups(codes, list(map(_zoned, minutes, ahead.tolist())))


def periods_between(first: datetime.date, last: datetime.date, per: Per) -> int:
    """Return how many periods there are from one start to another, both included."""
    if per == "month":
        return 12 * (last.year - first.year) + last.month - first.month + 1
    return round((last - first) / datetime.timedelta(**{f"{per}s": 1})) + 1


def _start(day: datetime.date, per: Per) -> datetime.date:
    if per == "week":
        return day - datetime.timedelta(day.weekday())
    return day.replace(day=1) if per == "month" else day


def _zoned(minute: int, offset: int) -> datetime.datetime:
    zone = datetime.timezone(datetime.timedelta(microseconds=offset))
    start = _EPOCH.replace(tzinfo=datetime.UTC) + datetime.timedelta(minutes=minute)
    return start.astimezone(zone)


def _coded(ticks: Integers) -> tuple[list[int], Integers]:
    """Return the distinct integers in order, and each row's position among them."""
    if not len(ticks) or np.ptp(ticks) > 10_000_000:
        values, codes = np.unique(ticks, return_inverse=True)
        return values.tolist(), codes
    first = ticks.min()
    ticks = ticks - first
    present = np.bincount(ticks) > 0
    positions = np.cumsum(present, dtype=np.int32) - 1
    return (np.flatnonzero(present) + first).tolist(), positions[ticks]
