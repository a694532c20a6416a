"""When rows happened, and the periods that they fall in."""

import datetime
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cutline.core.numeric.arrays import Bools, Integers, Rows
from cutline.core.rows.groups import Groups, coded

Per = Literal["hour", "day", "week", "month"]
#: Any stretch of the calendar that rows can be grouped by.
Span = Literal["hour", "day", "week", "month", "quarter", "year"]
Moments = NDArray[np.datetime64]
Durations = NDArray[np.timedelta64]

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_HOUR = 3_600_000_000
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Times:
    """Each row's time on the local clock and, if it has a zone, in UTC: to the microsecond."""

    wall: Moments
    utc: Moments | None = None
    _periods: dict[Span, Groups] = field(default_factory=dict, init=False, compare=False)

    def __getitem__(self, rows: Rows) -> "Times":
        return Times(self.wall[rows], None if self.utc is None else self.utc[rows])

    def after(self, delays: Durations) -> "Times":
        """Return the times that come so long after these."""
        return Times(self.wall + delays, None if self.utc is None else self.utc + delays)

    def without(self, rows: Bools) -> "Times":
        """Return the times with NaT in some rows."""
        return self.after(np.where(rows, np.timedelta64("NaT", "us"), np.timedelta64(0, "us")))

    @property
    def ends(self) -> tuple[np.datetime64, np.datetime64]:
        """The first and the last time on the local clock. With no rows, the first is the later."""
        if not len(self.wall):
            return np.datetime64("9999-12-31", "us"), np.datetime64("0001-01-01", "us")
        micros = self.wall.view(np.int64)
        return micros.min().astype(self.wall.dtype), micros.max().astype(self.wall.dtype)

    def periods(self, per: Span) -> Groups:
        """Group the rows by period. Each period is named by its start on the local clock.

        A week starts on Monday. An hour that the clocks repeat is two periods, told apart by
        their offsets.
        """
        if per not in self._periods:
            self._periods[per] = self._hours() if per == "hour" else self._whole_days(per)
        return self._periods[per]

    def _whole_days(self, per: Span) -> Groups:
        if per == "day":
            days, codes = _coded_by(self.wall.view(np.int64), 24 * _HOUR)
            return Groups(codes, [_EPOCH.date() + datetime.timedelta(day) for day in days.tolist()])
        by_day = self.periods("day")
        starts = [_start(day, per) for day in by_day.names]
        places = {start: place for place, start in enumerate(dict.fromkeys(starts))}
        own = np.array([places[start] for start in starts], np.int32)
        codes = own.repeat(by_day.sizes) if by_day.are_in_order else own.take(by_day.codes)
        return Groups(codes, [*places])

    def _hours(self) -> Groups:
        micros = self.wall.view(np.int64)
        if self.utc is None:
            hours, codes = _coded_by(micros, _HOUR)
            return Groups(
                codes, [_EPOCH + datetime.timedelta(hours=hour) for hour in hours.tolist()]
            )
        offsets = micros - self.utc.view(np.int64)
        minutes, codes = coded((micros - micros % _HOUR - offsets) // 60_000_000)
        ahead = np.zeros(len(minutes), dtype=np.int64)
        ahead[codes] = offsets
        return Groups(codes, list(map(_zoned, minutes.tolist(), ahead.tolist())))


def _coded_by(micros: Integers, length: int) -> tuple[Integers, Integers]:
    """Return the periods of one length that hold any times, and each time's position among them."""
    first, last = (int(micros[0]) // length, int(micros[-1]) // length) if len(micros) else (0, 0)
    if last - first >= len(micros) or np.any(micros[1:] < micros[:-1]):
        return coded(micros // length)
    sizes = np.diff(micros.searchsorted(length * np.arange(first, last + 2)))
    used = np.flatnonzero(sizes)
    return used + first, np.arange(len(used), dtype=np.int32).repeat(sizes[used])


def periods_between(first: datetime.date, last: datetime.date, per: Span) -> int:
    """Return how many periods there are from one start to another, both included."""
    if per in _MONTHS:
        return (12 * (last.year - first.year) + last.month - first.month) // _MONTHS[per] + 1
    return round((last - first) / datetime.timedelta(**{f"{per}s": 1})) + 1


def serial_number(start: datetime.date) -> int:
    """Return a number for a period's start. Those of one kind differ, and lie close together."""
    if not isinstance(start, datetime.datetime):
        return start.toordinal()
    epoch = _EPOCH.replace(tzinfo=datetime.UTC) if start.tzinfo else _EPOCH
    return (start - epoch) // datetime.timedelta(minutes=30)


def period_ends(start: datetime.date, per: Span) -> tuple[np.datetime64, np.datetime64]:
    """Return when a period starts and when the next one does, on the local clock."""
    if isinstance(start, datetime.datetime):
        start = start.replace(tzinfo=None)
    first = np.datetime64(start, "us")
    if per in _MONTHS:
        following = first.astype("datetime64[M]") + np.timedelta64(_MONTHS[per], "M")
        return first, following.astype("datetime64[us]")
    return first, first + np.timedelta64(datetime.timedelta(**{f"{per}s": 1}))


def _start(day: datetime.date, per: Span) -> datetime.date:
    if per == "week":
        return day - datetime.timedelta(day.weekday())
    if per in _MONTHS:
        return day.replace(month=day.month - (day.month - 1) % _MONTHS[per], day=1)
    return day


def _zoned(minute: int, offset: int) -> datetime.datetime:
    zone = datetime.timezone(datetime.timedelta(microseconds=offset))
    start = _EPOCH.replace(tzinfo=datetime.UTC) + datetime.timedelta(minutes=minute)
    return start.astimezone(zone)
