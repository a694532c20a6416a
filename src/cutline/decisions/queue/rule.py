"""What a team checks in a period."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core import checks
from cutline.core.errors import InputError, listing, option, quote
from cutline.core.origin import Per
from cutline.decisions.ranking import RankBy

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class QueueRule:
    """Check up to the period's capacity, in order of score or of expected saving."""

    #: The capacity of a period on each weekday, Monday first.
    capacities: tuple[int, ...]
    per: Per = "day"
    timezone: str | None = None
    #: Only cases that score at least this are queued.
    threshold: float | None = None
    by_entity: bool = False
    skip_caught: bool = False
    rank_by: RankBy = "score"

    def __post_init__(self) -> None:
        if self.skip_caught and not self.by_entity:
            raise InputError(
                f"{option('skip_caught')} leaves out entities that were caught before. "
                f"Say which column holds them, with {option('entity')}."
            )
        if isinstance(self.capacity, dict) and self.per not in ("hour", "day"):
            raise InputError(f"A {self.per} has no weekday. Give one capacity for each {self.per}.")

    @property
    def capacity(self) -> int | dict[str, int]:
        """The one capacity, or each weekday's if they differ."""
        same = len(set(self.capacities)) == 1
        return self.capacities[0] if same else dict(zip(WEEKDAYS, self.capacities, strict=True))

    @property
    def least_queued(self) -> float:
        """The lowest rank value that may be queued."""
        if self.rank_by == "expected-loss":
            return 0.0
        return -np.inf if self.threshold is None else self.threshold

    def periods_between(self, first: datetime.date, last: datetime.date) -> int:
        """Return how many periods there are from one start to another, both included."""
        if self.per == "month":
            return 12 * (last.year - first.year) + last.month - first.month + 1
        return round((last - first) / datetime.timedelta(**{f"{self.per}s": 1})) + 1

    def capacity_on(self, period: datetime.date) -> int:
        """Return the capacity of the period that starts then."""
        return self.capacities[period.weekday()]


def weekly(capacity: Any) -> tuple[int, ...]:
    """Read one capacity, seven from Monday on, or a mapping from weekdays or ranges of them.

    >>> weekly({"mon-fri": 30, "Saturday": 10, "sun": 0})
    (30, 30, 30, 30, 30, 10, 0)
    """
    if isinstance(capacity, Mapping):
        days = [(day, size) for name, size in capacity.items() for day in _days(str(name))]
        given = [day for day, _ in days]
        if wrong := [name for day, name in enumerate(WEEKDAYS) if given.count(day) != 1]:
            raise InputError(
                f"{option('capacity')} must name each weekday once, and does not for "
                f"{listing(wrong)}. A day off has capacity 0."
            )
        capacity = [dict(days)[day] for day in range(7)]
    elif isinstance(capacity, str) or not isinstance(capacity, Sequence | np.ndarray):
        capacity = [capacity] * 7
    if len(capacity) != 7:
        raise InputError(f"{option('capacity')} has {len(capacity)} values. Give one, or seven.")
    sizes = tuple(checks.whole("capacity", size) for size in capacity)
    if not 0 < max(sizes) < 2**53:
        raise InputError(
            f"{option('capacity')} is {max(sizes)}. Give the cases checked in a period."
        )
    return sizes


def _days(name: str) -> list[int]:
    ends = [_weekday(part.strip().lower()) for part in name.split("-", 1)]
    return [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]


def _weekday(name: str) -> int:
    for day, full in enumerate(_FULL_NAMES):
        if name == str(day) or (len(name) >= 3 and full.startswith(name)):
            return day
    raise InputError(f"{quote(name)} is not a weekday. Use {listing(WEEKDAYS, 'or')}.")
