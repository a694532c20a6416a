"""The rule that gives each segment a threshold of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cutline.core.errors import counted, listing, quote
from cutline.core.numbers import typed
from cutline.core.sample import Sample
from cutline.rules.rankings import AnyRanking
from cutline.rules.rule import Assignment, Columns, Needs, Rule, Writer
from cutline.rules.threshold import Threshold

ROLE = "per_segment"


@dataclass(frozen=True)
class BySegment(Rule):
    """Flag each row by its segment's threshold, or by the common one if its segment has none.

    A null threshold flags nothing.
    """

    kind: Literal["by-segment"] = field(default="by-segment", kw_only=True)
    ranking: AnyRanking
    threshold: float | None = None
    thresholds: Mapping[str, float | None] = field(default_factory=dict)

    def within(self, segment: str | None) -> Threshold:
        """Return the rule for one segment."""
        own = segment is not None and segment in self.thresholds
        return Threshold(self.ranking, self.thresholds[str(segment)] if own else self.threshold)

    def assign(self, rows: Sample) -> Assignment:
        segments, values = rows.groups[ROLE], self.ranking.values(rows)
        cuts = np.array([self.within(name).cut for name in segments.names])
        flagged = values >= cuts[segments.codes]
        unseen = [name for name in segments.names if name not in self.thresholds]
        note = (
            f"The policy has not seen {counted(len(unseen), 'segment')}, which got the common "
            f"threshold: {listing(map(quote, unseen))}."
        )
        return Assignment(flagged, flagged, values, {"flagged": flagged}, (note,) if unseen else ())

    @property
    def needs(self) -> Needs:
        return replace(super().needs, roles=(ROLE,))

    @property
    def boundary(self) -> float:
        return self.within(None).boundary

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        name = quote(columns[ROLE]) if columns.get(ROLE) else "segment"
        ends = [threshold for threshold in self.thresholds.values() if threshold is not None]
        if not ends:
            return f"Flag nothing in any {name}"
        low, high = write(min(ends)), write(max(ends))
        span = f"all at {low}" if low == high else f"from {low} to {high}"
        return f"Flag {self.ranking.noun}s by a threshold for each {name}, {span}"
