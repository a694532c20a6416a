"""Reading a column of times onto the local clock."""

import datetime
from typing import TYPE_CHECKING

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote
from cutline.core.numeric.arrays import Bools
from cutline.core.rows.as_of import LONGEST_DAYS
from cutline.core.rows.times import Durations, Moments, Times
from cutline.sources.columns import wall_and_instant

if TYPE_CHECKING:
    import polars as pl

#: The time that any text for "not reported" is read as.
PLACEHOLDER = np.datetime64("1970-01-01", "us")
#: The first time that Python can hold, and the first that it cannot.
_YEARS = np.array(["0001", "10000"], "datetime64[us]")


def check_timezone(timezone: str | None) -> None:
    """Refuse a name that is no time zone."""
    if timezone is None:
        return
    import polars as pl

    example = option("timezone", "Europe/Berlin")
    refusal = InputError(f"{quote(timezone)} is not a time zone. Give a name such as {example}.")
    if not timezone:  # Polars would take that for no zone.
        raise refusal
    try:
        pl.Series([datetime.datetime(1970, 1, 1)]).dt.convert_time_zone(timezone)
    except pl.exceptions.ComputeError as error:
        raise refusal from error


def read_times(column: "pl.Series", timezone: str | None) -> Times:
    """Return times in their own zone, or converted to `timezone`.

    A time that is missing, or outside the years 1 to 9999 that a date can hold, is NaT.
    """
    import polars as pl

    if isinstance(column.dtype, pl.Struct):
        wall, instant = column.struct.field("wall"), column.struct.field("instant")
    elif getattr(column.dtype, "time_zone", None):
        wall, instant = column.dt.replace_time_zone(None), column
    else:  # A time without a zone is already on the local clock.
        return Times(_moments(column))
    if timezone is not None:
        wall = instant.dt.convert_time_zone(timezone).dt.replace_time_zone(None)
    local, utc = _moments(wall), _moments(instant)
    return Times(np.where(np.isnat(utc), utc, local), utc)


def as_column(times: Times) -> "pl.Series":
    """Return the column that `read_times` reads as these times."""
    import polars as pl

    if times.utc is None:
        return pl.Series(times.wall)
    return wall_and_instant(pl.Series(times.wall), pl.Series(times.utc).dt.replace_time_zone("UTC"))


def placeholders(reported: Times) -> Bools:
    """Return which times are a system's first, last or zero one, and so stand for none.

    The bounds take in 1900-01-01, a spreadsheet's day 0, and the ends of SQL's and pandas' times.
    """
    wall = reported.wall
    is_zero = np.abs(wall - PLACEHOLDER) < np.timedelta64(1, "D")  # That is so in any zone.
    return np.asarray(is_zero | (wall < np.datetime64("1901")) | (wall >= np.datetime64("2262")))


def reports(times: Times, column: "pl.Series", timezone: str | None) -> tuple[Durations, Bools]:
    """Return each row's label delay, and which label times are placeholders and so give none."""
    reported = read_times(column, timezone)
    days = reported.wall.astype("datetime64[D]") - times.wall.astype("datetime64[D]")
    is_real = (days >= np.timedelta64(0, "D")) & (days <= np.timedelta64(LONGEST_DAYS, "D"))
    is_placeholder = placeholders(reported) & ~is_real
    return label_delays(times, reported.without(is_placeholder)), is_placeholder


def label_delays(times: Times, reported: Times) -> Durations:
    """Return how long after each row its label came. A bare date counts for the whole day."""
    if times.utc is not None and reported.utc is not None:
        delays = reported.utc - times.utc
    elif (times.utc is None and reported.utc is None) or np.isnat(reported.wall).all():
        delays = reported.wall - times.wall
    else:
        zoned, bare = ("time", "label_time") if reported.utc is None else ("label_time", "time")
        raise InputError(
            f"The times of {option(zoned)} have a zone and those of {option(bare)} have none, so "
            "the delay between them is unknown. Give both with their zones, or both without."
        )
    same_day = reported.wall == times.wall.astype("datetime64[D]")
    return np.where(same_day, np.maximum(delays, np.timedelta64(0, "us")), delays)


def _moments(column: "pl.Series") -> Moments:
    moments = column.dt.cast_time_unit("us").to_numpy()
    micros, (first, stop) = moments.view(np.int64), _YEARS.view(np.int64)
    if not len(micros) or (first <= micros.min() and micros.max() < stop):
        return moments
    return np.where((micros < first) | (micros >= stop), np.array("NaT", moments.dtype), moments)
