"""The rows that a new rule treats otherwise than today's does."""

from dataclasses import dataclass

from cutline.assessment.gain import counted_gain
from cutline.core.numeric.arrays import ratio
from cutline.core.output.result import Result, tidy
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.tallies import counting
from cutline.core.tallies.tally import Slots
from cutline.metrics.counts import sweep
from cutline.rules.rule import Rule


@dataclass(frozen=True)
class Swap(Result):
    """Some rows that change sides, how they turned out, and what moving them saves."""

    rows: float
    positives: float
    positive_rate: float
    saving: float | None


@dataclass(frozen=True)
class Swaps(Result):
    """The rows that only the new rule flags, and those that only the old one does."""

    newly_flagged: Swap
    newly_passed: Swap


def swaps(old: Rule, new: Rule, rows: Source) -> Swaps:
    """Return the swap set of two rules that each look at one row at a time."""

    def by_way(batch: Sample) -> Slots:
        way = (
            1
            + new.options_with_overrides(batch).fallback
            - old.options_with_overrides(batch).fallback
        )
        return counting.grouped(batch, way, 3)

    slots = rows.by_blocks(by_way)

    def swap(way: int) -> Swap:
        counts = sweep(slots.map(lambda sums: sums[[1 + way]]), bounded=False)
        passed, flagged = counts[0], counts[1]
        before, after = (passed, flagged) if way > 0 else (flagged, passed)
        saving = counted_gain(before, after, "cost") if slots.prices else None
        size, positives = float(flagged.rows), float(flagged.positives)
        return Swap(tidy(size), tidy(positives), float(ratio(positives, size)), saving)

    return Swaps(swap(1), swap(-1))
