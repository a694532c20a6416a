"""Reading and writing a number of places for each weekday."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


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


def named(capacities: Sequence[int]) -> int | dict[str, int]:
    """Return the places of the seven weekdays as one number or, if they differ, by name."""
    if len(set(capacities)) == 1:
        return capacities[0]
    return dict(zip(WEEKDAYS, capacities, strict=True))


def in_words(capacities: Sequence[int]) -> str:
    """Write the places of the seven weekdays, as one number if they are the same.

    >>> in_words([30] * 5 + [10, 0])
    '30 (Mon-Fri), 10 (Sat) and 0 (Sun)'
    """
    if len(set(capacities)) == 1:
        return f"{capacities[0]:,}"
    parts = []
    for size, run in groupby(range(7), capacities.__getitem__):
        days = [WEEKDAYS[day].title() for day in run]
        span = days[0] if len(days) == 1 else f"{days[0]}-{days[-1]}"
        parts.append(f"{size:,} ({span})")
    return listing(parts)


def are_days(name: str) -> bool:
    """Whether a text names a weekday, or a range of them."""
    try:
        return bool(_days(name))
    except InputError:
        return False


def _days(name: str) -> list[int]:
    ends = [_weekday(part.strip().lower()) for part in name.split("-", 1)]
    return [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]


def _weekday(name: str) -> int:
    for day, full in enumerate(_FULL_NAMES):
        if name == str(day) or (len(name) >= 3 and full.startswith(name)):
            return day
    raise InputError(f"{quote(name)} is not a weekday. Use {listing(WEEKDAYS, 'or')}.")
