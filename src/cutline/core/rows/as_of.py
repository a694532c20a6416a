"""The moment at which labels are read, and lengths of time as people write them."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote
from cutline.core.numeric.arrays import Bools
from cutline.core.rows.times import Durations, Times

DAY = np.timedelta64(86_400_000_000, "us")
TICK = np.timedelta64(1, "us")
LONGEST_DAYS = 36_500

_UNITS = {"hours": 1 / 24, "days": 1, "weeks": 7}


@dataclass(frozen=True)
class AsOf:
    """A moment on the rows' local clock, or in UTC if it was given with a zone."""

    moment: np.datetime64
    is_utc: bool = False
    #: The argument that gave it, for messages.
    argument: str = "as_of"

    @classmethod
    def of(cls, value: Any, name: str = "as_of", *, day_ends: bool = True) -> "AsOf":
        """Read the time in an argument. A date means the end of that day, or else its start."""
        when = value
        if isinstance(when, np.datetime64):
            when = when.astype(
                "datetime64[D]" if when.dtype == "datetime64[D]" else "M8[us]"
            ).item()
        if isinstance(when, str):
            when = _from_text(when.strip())
        if isinstance(when, datetime.datetime) and when == when:
            if when.tzinfo is None:
                return cls(np.datetime64(when, "us"), False, name)
            return cls(
                np.datetime64(when.astimezone(datetime.UTC).replace(tzinfo=None), "us"), True, name
            )
        if type(when) is datetime.date:
            return cls(np.datetime64(when, "us") + (DAY - TICK) * day_ends, False, name)
        raise InputError(
            f"{option(name)} is {quote(value)}, which is no date. "
            f"Write it as in {option(name, '2026-06-30')}."
        )

    @classmethod
    def before(cls, start: datetime.date) -> "AsOf":
        """Return the last moment before a period starts."""
        timed = isinstance(start, datetime.datetime)
        return cls.of(start - datetime.timedelta(0 if timed else 1, microseconds=int(timed)))

    def ages(self, times: Times) -> Durations:
        """Return how long ago each row happened."""
        if not self.is_utc:
            return self.moment - times.wall
        if times.utc is None:
            raise InputError(
                f"{option(self.argument)} has a time zone and the rows' times have none, so "
                "they cannot be compared. Give it on the same clock, without a zone."
            )
        return self.moment - times.utc

    def day(self, later: float = 0) -> str:
        """Write this moment's date, or the date so many days later."""
        return str((self.moment + DAY * later).astype("datetime64[D]"))


@dataclass(frozen=True)
class Youth:
    """Which rows are too young to be judged. While `as_of` is unknown, any of them may be."""

    least_age: np.timedelta64
    as_of: AsOf | None

    def covers(self, times: Times) -> Bools:
        """Return which rows are that young."""
        if self.as_of is None:
            return ~np.isnat(times.wall)
        return self.as_of.ages(times) < self.least_age


def duration(name: str, value: Any) -> np.timedelta64:
    """Read a length of time.

    >>> bool(duration("label_delay", "2w") == duration("label_delay", "14 days") == 14 * DAY)
    True
    """
    days = np.nan
    if isinstance(value, datetime.timedelta):
        days = value / datetime.timedelta(1)
    elif isinstance(value, np.timedelta64) and np.can_cast(value.dtype, "m8[ns]"):
        days = float(value / np.timedelta64(1, "D"))
    elif match := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*", str(value).lower()):
        sizes = [size for unit, size in _UNITS.items() if unit.startswith(match[2])]
        days = float(match[1]) * sizes[0] if sizes else np.nan
    if not 0 <= days <= LONGEST_DAYS:
        raise InputError(
            f"{option(name)} is {quote(value)}. Give hours, days or weeks, "
            f"as in {option(name, '90d')}."
        )
    return DAY * days


def _from_text(text: str) -> datetime.date | None:
    for kind in (datetime.date, datetime.datetime):
        try:
            return kind.fromisoformat(text)
        except ValueError:
            continue
    return None
