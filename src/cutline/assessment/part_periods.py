"""Rows that start or stop within a period, and so had more places than their time would bring."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.performance import Performance
from cutline.assessment.usual_period import Extent, extents
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.as_of import DAY
from cutline.core.rows.source import by_key
from cutline.core.rows.times import Per, period_ends

#: A period is whole if its rows miss no more than this share of it, or than three rows would fill.
_SLACK, _STRAY_ROWS = 0.1, 3
#: With no other period to show the team's hours, so many days with no rows may be days off.
_DAYS_OFF = 2


@dataclass(frozen=True, eq=False)
class PartPeriods:
    """What a rule would have done if a part of a period had only its share of the places."""

    performance: Performance

    @cached_property
    def shares(self) -> Mapping[Any, float]:
        """The share of each period that the rows cover. It is empty for a rule with no periods."""
        if (per := self.performance.rule.needs.per) is None:
            return {}
        step = partial(extents, per=per)
        return covered(
            self.performance.data.source.by_blocks(step, by_key(Extent.merged), blocks=8), per
        )

    @property
    def parts(self) -> dict[Any, float]:
        """The shares of the periods that are not whole."""
        return {start: share for start, share in self.shares.items() if share < 1}

    @property
    def mean_share(self) -> float:
        """The share of all the periods together that the rows cover."""
        return sum(self.shares.values()) / len(self.shares) if self.shares else 1.0

    def places(self) -> Floats:
        """Return each limited action's places in the covered share of each period, in order."""
        rule = self.performance.rule
        return np.array([np.multiply(rule.places(p), share) for p, share in self.shares.items()])

    def extra(self, measure: str) -> float:
        """Return what so few places would add to an amount, such as the cost."""
        return sum(
            float(getattr(after, measure) - getattr(before, measure))
            for before, after in self._counts
        )

    @cached_property
    def _counts(self) -> list[tuple[Any, Any]]:
        """Each part's counts with a whole period's places, and with its share of them."""
        own, found = self.performance, []
        capacity, per = own.rule.capacity, own.rule.needs.per
        if not (capacity and per and self.parts):
            return []
        before = own.by_period(per)
        for start in self.parts.keys() & before.keys():
            share = self.parts[start]
            places = {a: (round(capacity.on(a, start) * share),) * 7 for a in capacity.places}
            after = assess(own.rule.with_places(places), own.data).by_period(per)
            found.append((before[start], after.get(start, before[start])))
        return found


def covered(periods: Mapping[Any, Extent], per: Per) -> dict[Any, float]:
    """Return the share of each period that its rows cover. Only the first and last can be under 1.

    The other periods show when a team's hours begin and end, so a night or a weekend is no gap.
    """
    starts = sorted(periods)
    shares = dict.fromkeys(starts, 1.0)
    if all(each.first == each.last for each in periods.values()):  # Rows are dated by the period.
        return shares
    begins, ends = np.array([_within(periods[start], start, per) for start in starts]).T
    if len(starts) > 1:
        opens, closes = begins[1:].min(), ends[:-1].max()
        hours = closes - opens
        missed = {starts[0]: begins[0] - opens, starts[-1]: closes - ends[-1]}
    else:
        first, following = period_ends(starts[0], per)
        hours, missed = 1.0, {starts[0]: 1 - (ends[0] - begins[0])}
        if np.floor(round(missed[starts[0]] * ((following - first) / DAY), 6)) <= _DAYS_OFF:
            return shares
    most_rows = max(each.rows for each in periods.values())
    for start, gap in missed.items():
        if hours > 0 and gap / hours > max(_SLACK, _STRAY_ROWS / most_rows):
            shares[start] = float(max(1 - gap / hours, 1 / most_rows))
    return shares


def _within(extent: Extent, start: Any, per: Per) -> tuple[float, float]:
    """Return where in a period its rows begin and end, from 0 to 1."""
    first, following = period_ends(start, per)
    begins, ends = (float((each - first) / (following - first)) for each in extent.times(per))
    return begins, ends
