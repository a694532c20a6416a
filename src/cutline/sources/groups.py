"""Reading the columns that sort rows into periods, entities and segments."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np

from cutline.core import checks
from cutline.core.errors import InputError, option, quote
from cutline.core.origin import Per
from cutline.core.sample import Groups

if TYPE_CHECKING:
    import polars as pl

_HOUR = 3_600_000_000
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Calendar:
    """How times fall into periods. A week starts on Monday."""

    per: Per = "day"
    timezone: str | None = None

    def __post_init__(self) -> None:
        checks.choice("per", self.per, get_args(Per))
        if self.timezone is not None:
            import polars as pl

            try:
                pl.Series([_EPOCH]).dt.convert_time_zone(self.timezone)
            except pl.exceptions.ComputeError as error:
                raise InputError(
                    f"{quote(self.timezone)} is not a time zone. "
                    f"Give a name such as {option('timezone', 'Europe/Berlin')}."
                ) from error

    def periods(self, times: "pl.Series") -> Groups:
        """Group times by period. Each period is named by its start on the local clock.

        An hour that the clocks repeat is two periods, told apart by their offsets.
        """
        wall, instant = self._clocks(times)
        micros = wall.dt.epoch("us").fill_null(strategy="min").fill_null(0).to_numpy()
        if self.per != "hour":
            days, codes = _coded(micros // (24 * _HOUR))
            starts = [self._start(_EPOCH.date() + datetime.timedelta(day)) for day in days]
            names = sorted(set(starts))
            if len(names) < len(starts):
                codes = np.searchsorted(np.array(names), np.array(starts)).astype(np.int32)[codes]
            return Groups(codes, names)
        if instant is None:
            hours, codes = _coded(micros // _HOUR)
            return Groups(codes, [_EPOCH + datetime.timedelta(hours=hour) for hour in hours])
        offsets = (wall.dt.epoch("us") - instant.dt.epoch("us")).fill_null(0).to_numpy()
        minutes, codes = _coded((micros - micros % _HOUR - offsets) // 60_000_000)
        ahead = np.zeros(len(minutes), dtype=np.int64)
        ahead[codes] = offsets
        return Groups(codes, list(map(_zoned, minutes, ahead.tolist())))

    def remarks(self, times: "pl.Series") -> tuple[str, ...]:
        """Say so if a zone was given for times that have none to convert from."""
        if self.timezone is None or self._clocks(times[:0])[1] is not None:
            return ()
        return (f"The times have no zone, so they are taken to be in {self.timezone} already.",)

    def _clocks(self, times: "pl.Series") -> tuple["pl.Series", "pl.Series | None"]:
        """Return the local wall clock of each time, and its instant if it has a zone."""
        import polars as pl

        if isinstance(times.dtype, pl.Struct):
            wall, instant = times.struct.field("wall"), times.struct.field("instant")
        elif getattr(times.dtype, "time_zone", None):
            wall, instant = times.dt.replace_time_zone(None), times
        else:  # A time without a zone is already on the local clock.
            return times, None
        if self.timezone is not None:
            wall = instant.dt.convert_time_zone(self.timezone).dt.replace_time_zone(None)
        return wall, instant

    def _start(self, day: datetime.date) -> datetime.date:
        if self.per == "week":
            return day - datetime.timedelta(day.weekday())
        return day.replace(day=1) if self.per == "month" else day


def _zoned(minute: int, offset: int) -> datetime.datetime:
    zone = datetime.timezone(datetime.timedelta(microseconds=offset))
    return (_EPOCH.replace(tzinfo=datetime.UTC) + datetime.timedelta(minutes=minute)).astimezone(
        zone
    )


def _coded(ticks: "np.ndarray") -> tuple[list[int], "np.ndarray"]:
    """Return the distinct integers in order, and each row's position among them."""
    if not len(ticks) or np.ptp(ticks) > 10_000_000:
        values, codes = np.unique(ticks, return_inverse=True)
        return values.tolist(), codes
    first = ticks.min()
    ticks = ticks - first
    present = np.bincount(ticks) > 0
    positions = np.cumsum(present, dtype=np.int32) - 1
    return (np.flatnonzero(present) + first).tolist(), positions[ticks]


def named_groups(texts: "pl.Series") -> Groups:
    """Group rows by their text, in order of name: as numbers if all the names are whole numbers."""
    import polars as pl

    texts = texts.fill_null("")
    names = texts.unique().sort()
    numbers = names.cast(pl.Int128, strict=False)
    if not numbers.has_nulls():
        names = pl.DataFrame({"number": numbers, "name": names}).sort("number", "name")["name"]
    codes = texts.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32)
    return Groups(codes, names.to_list())
