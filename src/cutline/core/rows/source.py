"""The one interface between where rows live and everything that is asked of them."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

from cutline.core.messages.errors import InputError
from cutline.core.numeric import threads
from cutline.core.rows.sample import Sample
from cutline.core.rows.times import Per

T = TypeVar("T")
K = TypeVar("K")

Step = Callable[[Sample], T]
Merge = Callable[[T, T], T]


class Source(ABC):
    """Validated rows that can be passed over a batch at a time, as often as needed."""

    #: How many cuts an answer may gather, where the rows are too many to hold.
    most_cuts: float = float("inf")
    #: Whether the rows are in memory, so that one more pass costs little.
    is_held: bool = False

    @abstractmethod
    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        """Apply `step` to every batch and merge the results, in one pass."""

    @abstractmethod
    def collect(self, purpose: str) -> Sample:
        """Return all the rows at once, or refuse, naming the `purpose` that needs them."""

    def in_whole_periods(self, per: Per | None, purpose: str) -> "Source":
        """Return the rows in batches that split no period or, with no `per`, in one."""
        return InMemory(self.collect(purpose))

    def total(self, step: Step[T]) -> T:
        """Apply `step` to every batch and add up the results, in one pass."""
        add: Merge[T] = operator.add
        return self.fold(step, add)

    def by_blocks(self, step: Step[T], merge: Merge[T] = operator.add, blocks: int = 1) -> T:
        """Run `fold` on every core, by runs of blocks. A block is small enough for the cache."""
        return self.fold(partial(_by_blocks, step, merge, blocks), merge)

    def map(self, change: Step[Sample]) -> "Source":
        """Return the source with each batch changed."""
        return _Mapped(self, change)

    def rowwise(self, change: Step[Sample]) -> "Source":
        """Return the source with each row changed by itself, on every pass and never kept."""
        return _Rowwise(self, change)


@dataclass
class InMemory(Source):
    """Rows that are all at hand: a single batch."""

    sample: Sample
    is_held = True

    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        return step(self.sample)

    def collect(self, purpose: str) -> Sample:
        return self.sample

    def map(self, change: Step[Sample]) -> Source:
        return InMemory(change(self.sample))


@dataclass
class Batches(Source):
    """A few batches that were picked from a larger source, and are all at hand."""

    samples: Sequence[Sample]
    is_held = True

    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        return reduce(merge, map(step, self.samples))

    def collect(self, purpose: str) -> Sample:
        raise TypeError("These batches are only passed over.")


class _Mapped(Source):
    def __init__(self, source: Source, change: Step[Sample]) -> None:
        self.source, self.change, self.most_cuts = source, change, source.most_cuts

    def fold(self, step: Step[T], merge: Merge[T]) -> T:
        change = self.change  # The step may be sent to another machine, and `self` must stay.
        return self.source.fold(lambda sample: step(change(sample)), merge)

    def collect(self, purpose: str) -> Sample:
        return self.change(self.source.collect(purpose))


class _Rowwise(_Mapped):
    def by_blocks(self, step: Step[T], merge: Merge[T] = operator.add, blocks: int = 1) -> T:
        change = self.change
        return self.source.by_blocks(lambda sample: step(change(sample)), merge, blocks)


def _by_blocks(step: Step[T], merge: Merge[T], blocks: int, rows: Sample) -> T:
    if len(rows) <= blocks * threads.BLOCK:
        return step(rows)

    def work(share: list[slice]) -> T:
        runs = (share[at : at + blocks] for at in range(0, len(share), blocks))
        return reduce(merge, (step(rows[run[0].start : run[-1].stop]) for run in runs))

    return reduce(merge, threads.in_threads(work, threads.shares(len(rows)), len(rows)))


def by_key(merge: Merge[T]) -> Merge[dict[K, T]]:
    """Return a merge of dictionaries that merges the values of the keys that both hold."""
    return partial(_merge_keys, merge)


def _merge_keys(merge: Merge[T], left: Mapping[K, T], right: Mapping[K, T]) -> dict[K, T]:
    both = {key: merge(left[key], right[key]) for key in left.keys() & right.keys()}
    return {**left, **right, **both}


def changed_rows() -> InputError:
    """Return the error for rows that differ from one pass over them to the next."""
    return InputError(
        "The rows changed while cutline was using them, so its counts would not agree.\n"
        "Give it rows that stay as they are: a copy, a saved file or a checkpointed frame."
    )
