"""A capacity: how many rows each limited action takes, by weekday, period and time zone."""

import datetime
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.rows.times import Per
from cutline.rules import weekdays


@dataclass(frozen=True)
class Capacity:
    """The places of each limited action in one period, on each weekday from Monday on.

    If `per` is null, the places are for all the rows that are given at once. Periods begin and end
    on the clock of `timezone` or, if that is null, on the clock of the rows' own times.
    """

    places: Mapping[str, tuple[int, ...]]
    per: Per | None = None
    timezone: str | None = None

    def __post_init__(self) -> None:
        if not self.places:
            raise InputError("places must name a limited action")
        for action, days in self.places.items():
            if len(days) != 7:
                raise InputError(f"{option('capacity')} has {len(days)} values, and needs seven.")
            if min(days) < 0 or max(days) >= 2**53:
                raise InputError(
                    f"The capacity of {quote(action)} is {weekdays.in_words(days)}. "
                    "Give a number of rows."
                )
            if len(set(days)) > 1 and self.per is None:
                raise InputError(
                    f"A capacity by weekday is for each day or hour. Give {option('time')}."
                )
            if len(set(days)) > 1 and self.per not in ("hour", "day"):
                raise InputError(
                    f"A {self.per} has no weekday. Give one capacity for each {self.per}."
                )

    def on(self, action: str, period: datetime.date | None) -> int:
        """Return an action's places in the period that starts then, or with `None` in the file."""
        return self.places[action][period.weekday() if period else 0]

    def size(self, action: str) -> int:
        """Return an action's places on its busiest weekday."""
        return max(self.places[action])

    def at_sizes(self, action: str, period: datetime.date, sizes: Any) -> Any:
        """Return an action's places in a period, if its busiest weekday had each of `sizes`."""
        return _shifted(self.on(action, period), self.size(action), sizes)

    def resized(self, action: str, size: int) -> Self:
        """Return the capacity with `size` places for an action on its busiest weekday."""
        days = (int(_shifted(own, self.size(action), size)) for own in self.places[action])
        return self.with_places({action: tuple(days)})

    def with_places(self, places: Mapping[str, tuple[int, ...]]) -> Self:
        """Return the capacity with other places for some actions."""
        return replace(self, places={**self.places, **places})

    def among(self, actions: Collection[str]) -> Self | None:
        """Return the capacity of just some actions, or `None` if none of them is limited."""
        places = {action: days for action, days in self.places.items() if action in actions}
        return replace(self, places=places) if places else None

    def by_action(self) -> dict[str, int | dict[str, int]]:
        """Return each action's places as users give them: one number, or one for each weekday."""
        return {action: weekdays.named(days) for action, days in self.places.items()}

    @property
    def period_in_words(self) -> str:
        """The words that follow a number of places, such as "a day"."""
        period = {None: "of the rows", "hour": "an hour"}.get(self.per, f"a {self.per}")
        return f"{period} ({self.timezone})" if self.per and self.timezone else period

    def quota(self, action: str) -> str:
        """Say how many rows one action may be given to.

        >>> Capacity({"review": (20,) * 7}, "day").quota("review")
        'at most 20 rows a day'
        """
        rows = "" if self.per is None else "row " if self.places[action] == (1,) * 7 else "rows "
        return f"at most {weekdays.in_words(self.places[action])} {rows}{self.period_in_words}"

    def describe(self) -> str:
        """Say how many rows each action takes.

        >>> Capacity({"review": (20,) * 7}, "day").describe()
        '"review" takes 20 a day at most'
        """
        parts = (f"{quote(a)} takes {weekdays.in_words(days)}" for a, days in self.places.items())
        return f"{listing(parts)} {self.period_in_words} at most"


def places_by_action(given: Any) -> dict[str, tuple[int, ...]]:
    """Read a user's mapping from actions to their places, each one number or one by weekday."""
    if not isinstance(given, Mapping):
        raise InputError(
            f"{option('capacity')} must say which action it limits: "
            'review=200, or in Python {"review": 200}.'
        )
    return {
        str(action).strip(): weekdays.weekly(places)
        if isinstance(places, Mapping | list | tuple)
        else (checks.whole("capacity", places),) * 7
        for action, places in given.items()
    }


def _shifted(places: int, busiest: int, sizes: Any) -> Any:
    """Give a day as many places more or fewer as the busiest day gets. A day off stays one."""
    is_day_off = places == 0 < busiest
    return np.zeros_like(sizes) if is_day_off else np.maximum(sizes + places - busiest, 0)
