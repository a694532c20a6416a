"""The rules that flag from a threshold onwards: one for all the rows, or one for each segment."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Literal, Self

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.names import unused
from cutline.core.messages.numbers import typed
from cutline.core.messages.wording import counted, listing, quote
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample, flag
from cutline.core.rows.segments import identity
from cutline.rules.rankings import AnyRanking
from cutline.rules.row import Row
from cutline.rules.rule import Assignment, Columns, Move, Needs, Rule, Writer

ROLE = "per_segment"
#: A description names the thresholds of so many segments. More would not fit in a few lines.
_MOST_LISTED = 8


@dataclass(frozen=True)
class Threshold(Rule):
    """Flag the rows at or above the threshold; at or below it if they rank by a low score.

    A null threshold flags nothing.
    """

    kind: Literal["threshold"] = field(default="threshold", kw_only=True)
    ranking: AnyRanking
    threshold: float | None = None

    @classmethod
    def at(cls, ranking: AnyRanking, cut: float) -> Self:
        """Return the rule that flags the values at or above a cut."""
        return cls(
            ranking, None if cut == math.inf else ranking.direction.to_user_units(float(cut))
        )

    @property
    def cut(self) -> float:
        """The least value that is flagged."""
        return (
            math.inf
            if self.threshold is None
            else self.ranking.direction.from_user_units(self.threshold)
        )

    @property
    def boundary(self) -> float:
        return self.ranking.direction.to_user_units(self.cut)

    def assign(self, rows: Sample) -> Assignment:
        values = self.ranking.values(rows)
        flagged = flag(values, self.cut)
        return Assignment(flagged, flagged, values, {"flagged": flagged})

    def assign_one(self, row: Row) -> bool:
        return self.ranking.value(row) >= self.cut

    def with_thresholds(self, move: Move) -> Self:
        return replace(self, threshold=move(self.threshold))

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        if self.threshold is None:
            return "Flag nothing"
        if self.cut == -sys.float_info.max:
            return "Flag everything"
        ranking = self.ranking
        text = f"Flag {ranking.noun}s of {write(self.threshold)} {ranking.direction.onwards}"
        return ". ".join([text, *ranking.definition])


class Known:
    """The segments that a policy has something fitted for."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        #: The policy's names for each value. There are several only if its rows had them.
        self.names_of: dict[float | str, list[str]] = {}
        for name in self.names:
            self.names_of.setdefault(identity(name), []).append(name)

    def __call__(self, segment: str | None) -> str | None:
        """Return the policy's name for a segment, which it may have read in another spelling."""
        if segment is None or segment in self.names:
            return segment
        names = self.names_of.get(identity(segment), [])
        if len(names) > 1:
            raise InputError(
                f"The segment {quote(segment)} could be the policy's "
                f"{listing(map(quote, names), 'or')}. Store it as text, as one of those."
            )
        return names[0] if names else None

    @property
    def with_another(self) -> list[str]:
        """The known segments' names, and one more that stands for an unseen segment."""
        return [*self.names, unused("unseen", self.names)]

    def noted(self, assignment: Assignment, segments: Groups, common: str) -> Assignment:
        """Add a note on any segments that got the common threshold, or the like."""
        is_unseen = np.array([self(name) is None for name in segments.names], dtype=bool)
        if not (unseen := list(map(quote, compress(segments.names, is_unseen)))):
            return assignment
        note = (
            f"The policy has not seen {counted(len(unseen), 'segment')}, which got the common "
            f"{common}: {listing(unseen)}."
        )
        return replace(assignment, notes=(note,), unseen=int(segments.sizes @ is_unseen))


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
        name = self.known(segment)
        return Threshold(self.ranking, self.threshold if name is None else self.thresholds[name])

    @cached_property
    def known(self) -> Known:
        """The segments that have a threshold."""
        return Known(self.thresholds)

    def assign(self, rows: Sample) -> Assignment:
        segments, values = rows.groups[ROLE], self.ranking.values(rows)
        cuts = np.array([self.within(name).cut for name in segments.names])
        flagged = values >= cuts.take(segments.codes)
        own = Assignment(flagged, flagged, values, {"flagged": flagged})
        return self.known.noted(own, segments, "threshold")

    def assign_one(self, row: Row) -> bool:
        return self.within(row.segment).assign_one(row)

    def segments(self) -> list[tuple[str | None, Rule]]:
        return [(name, self.within(name)) for name in self.known.with_another]

    @property
    def needs(self) -> Needs:
        return replace(super().needs, roles=(ROLE,))

    def with_thresholds(self, move: Move) -> Self:
        thresholds = {name: move(each) for name, each in self.thresholds.items()}
        return replace(self, threshold=move(self.threshold), thresholds=thresholds)

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        name = quote(columns[ROLE]) if columns.get(ROLE) else "segment"
        ends = [threshold for threshold in self.thresholds.values() if threshold is not None]
        if not ends and self.threshold is None:
            return f"Flag nothing in any {name}"
        ranking = self.ranking
        if self.threshold is not None and set(self.thresholds.values()) <= {self.threshold}:
            start = f"{write(self.threshold)} {ranking.direction.onwards}"
            text = f"Flag {ranking.noun}s of {start} in every {name}"
            return ". ".join([text, *ranking.definition])

        def written(threshold: float | None) -> str:
            return "never" if threshold is None else write(threshold)

        if len(self.thresholds) <= _MOST_LISTED:
            parts = [f"{written(own)} in {quote(each)}" for each, own in self.thresholds.items()]
        else:
            extremes = dict.fromkeys(map(write, (min(ends), max(ends)))) if ends else ["never"]
            span = " to ".join(extremes)
            parts = [f"{span} in the {len(self.thresholds):,} that the policy lists"]
        parts.append(f"{written(self.threshold)} in any other")
        side = "under" if ranking.direction.lower_is_positive else "over"
        thresholds = ", ".join(parts)
        text = f"Flag {ranking.noun}s at or {side} a threshold for each {name}: {thresholds}"
        return ". ".join([text, *ranking.definition])
