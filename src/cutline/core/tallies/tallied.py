"""A source with its main tally, which goes back to the rows for any cut that the tally lacks."""

import copy
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.money.costs import Prices
from cutline.core.numeric.arrays import Bools, Floats, above, union
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, changed_rows
from cutline.core.tallies import counting
from cutline.core.tallies.cuts import Survey, rounded_down
from cutline.core.tallies.lookup import bins_of, next_below
from cutline.core.tallies.tally import Tally

#: A gap with no more rows than this is opened whole, which answers any later question about it.
_SMALL_GAP = 4096


class TalliedSource:
    """Gathers the cuts in one pass over a source and counts on them in a second.

    What later passes find is kept, since on a stream each of them reads the whole file again.
    """

    def __init__(
        self,
        source: Source,
        *,
        rounds_to: float = math.inf,
        survey: Survey | None = None,
        tally: Tally | None = None,
    ) -> None:
        """Make either pass, unless what it would find is given."""
        #: The rows, and the most cuts to hold before their scores are rounded down.
        self.source, self.rounds_to = source, rounds_to
        self.survey: Survey = survey or source.fold(
            partial(Survey.of, rounds_to=rounds_to),
            partial(Survey.merged, rounds_to=rounds_to, most_cuts=source.most_cuts),
        )
        step = partial(_counted, self.survey, looks_below=not source.is_held)
        #: The tally on the decisive scores, so with no positive in any gap.
        self.tally: Tally
        self.tally, self._below = (tally, None) if tally else source.fold(step, _added)
        self._opened: dict[int, Tally] = {}
        self._found_below: dict[float, float] = {}

    def at_prices(self, source: Source, prices: Prices) -> "TalliedSource":
        """Return the tally of a source that has these rows, at other fixed prices."""
        other, tally = copy.copy(self), self.tally
        gaps, ties = (replace(slots, prices=prices) for slots in (tally.gaps, tally.ties))
        vars(other).update(source=source, tally=Tally(tally.cuts, gaps, ties), _opened={})
        return other

    def running(self, parts: Iterable[tuple[Source, Source]]) -> Iterator["TalliedSource"]:
        """Tally more and more of these rows, by adding up their tallies on these cuts.

        Each of `parts` gives some further rows, and then all the rows so far.
        """
        step, sums = partial(_surveyed, cuts=self.tally.cuts), None
        for more, so_far in parts:
            own = more.fold(step, _both_added)
            survey, tally = sums = _both_added(sums, own) if sums else own
            yield TalliedSource(so_far, survey=survey, tally=tally.on(survey.cuts))

    def count(self, *cuts: ArrayLike) -> Tally:
        """Tally the rows on other cuts, in one more pass unless all of those are known."""
        wanted = union(*cuts)
        if known := self._with_cuts(wanted):
            return known.thinned(above(known.cuts, wanted))
        tally = self.source.total(partial(counting.count, cuts=wanted))
        if not self.survey.lost_bits and not _consistent(self.tally, tally):
            raise changed_rows()
        return tally

    def next_below(self, cuts: Floats) -> Floats:
        """Return the highest score under each descending cut, in one more pass unless known."""
        known = [self._found_below.get(cut, self._known_below(cut)) for cut in cuts]
        if None not in known:
            return np.array(known)
        found: Floats = self.source.by_blocks(
            lambda rows: next_below(cuts, rows.scores), np.maximum
        )
        self._found_below.update(zip(cuts.tolist(), found.tolist(), strict=True))
        return found

    def complete(self) -> Tally:
        """Tally the rows with a cut at every score."""
        most_cuts = self.source.most_cuts

        def gather(left: Floats, right: Floats) -> Floats:
            if len(cuts := union(left, right)) > most_cuts:
                raise InputError(
                    f"There are more than {most_cuts:,} distinct scores, too many to list. "
                    f"Ask for a grid, such as {option('step', 0.001)}."
                )
            return cuts

        return self.count(self.source.fold(lambda sample: union(sample.scores), gather))

    def open(self, depths: dict[int, float]) -> dict[int, Tally]:
        """Tally the top of some gaps, each to its depth, with a cut at every score, in one pass."""
        sizes = {gap: float(self.tally.gaps[gap : gap + 1].rows[0]) for gap in depths}
        windows = {
            gap: (*self.tally.bounds(gap), math.inf if sizes[gap] <= _SMALL_GAP else depth)
            for gap, depth in depths.items()
            if gap not in self._opened or not _reaches(self._opened[gap], depth)
        }

        def merge(left: dict[int, Tally], right: dict[int, Tally]) -> dict[int, Tally]:
            return {gap: left[gap].joined(right[gap]).head(windows[gap][2]) for gap in left}

        if windows:
            opened = self.source.fold(partial(_tops, windows, self.survey.lost_bits), merge)
            if any(inner.slots.rows.sum() != sizes[gap] for gap, inner in opened.items()):
                raise changed_rows()
            self._opened |= opened
        return {gap: self._opened[gap] for gap in depths}

    def _with_cuts(self, wanted: Floats) -> Tally | None:
        """Return the main tally with the opened gaps that give it all these cuts, if any do."""
        tally = self.tally
        if len(wanted) > sum(len(each.cuts) for each in (tally, *self._opened.values())):
            return None
        missing = wanted[~_among(tally.cuts, wanted)]
        homes = above(tally.cuts, missing)
        for gap in np.unique(homes)[::-1].tolist():
            inner = self._opened.get(gap)
            if inner is None or not _among(inner.cuts, missing[homes == gap]).all():
                return None
            tally = tally.spliced(gap, inner)
        return tally

    def _known_below(self, cut: float) -> float | None:
        cuts, place = self.tally.cuts, int(above(self.tally.cuts, cut))
        if place < len(cuts) and cuts[place] == cut:
            return None if self._below is None else float(self._below[place])
        inner = self._opened.get(place)
        if inner is None or self.survey.lost_bits or not _reaches(inner, math.inf):
            return None
        return float(inner.cuts[inner.cuts < cut].max(initial=self.tally.bounds(place)[0]))


def _counted(survey: Survey, rows: Sample, *, looks_below: bool) -> tuple[Tally, Floats | None]:
    tally = counting.count(_coarsened(rows, survey.lost_bits), survey.cuts)
    return tally, next_below(survey.cuts, rows.scores) if looks_below else None


def _added(left: tuple[Tally, Any], right: tuple[Tally, Any]) -> tuple[Tally, Any]:
    return left[0] + right[0], np.maximum(left[1], right[1])


def _surveyed(rows: Sample, cuts: Floats) -> tuple[Survey, Tally]:
    return Survey.of(rows), counting.count(rows, cuts)


def _both_added(left: tuple[Survey, Tally], right: tuple[Survey, Tally]) -> tuple[Survey, Tally]:
    return left[0].merged(right[0]), left[1] + right[1]


def _tops(
    windows: dict[int, tuple[float, float, float]], bits: int, rows: Sample
) -> dict[int, Tally]:
    rows = _coarsened(rows, bits)
    if len(windows) > 2:  # Go through all the rows once, and not once for each window.
        lows, highs, _ = np.transpose(list(windows.values()))
        edges, scores = union(lows, highs), rows.scores
        inside = np.isin(np.arange(len(edges) + 1), above(edges, lows))
        rows = rows[rows.where(lambda block: inside[bins_of(edges, scores[block])])]
    return {
        gap: counting.head(rows.between(low, high), depth)
        for gap, (low, high, depth) in windows.items()
    }


def _reaches(inner: Tally, depth: float) -> bool:
    """Whether an opened gap has a cut at every score down to a depth."""
    return not inner.gaps.rows[-1] or inner.ties.weight.sum() >= depth


def _among(cuts: Floats, wanted: Floats) -> Bools:
    if not len(cuts):
        return np.zeros(len(wanted), dtype=bool)
    return np.asarray(cuts[np.minimum(above(cuts, wanted), len(cuts) - 1)] == wanted)


def _coarsened(sample: Sample, bits: int) -> Sample:
    return replace(sample, scores=rounded_down(sample.scores, bits)) if bits else sample


def _consistent(main: Tally, other: Tally) -> bool:
    """Whether two tallies could be of the same rows.

    Large arrays are used where they lie, so their owner can overwrite them between questions.
    """
    # The main tally has a cut at every positive, so it counts them exactly at any other cut.
    reached = np.append(0, np.cumsum(main.ties.positive["rows"]))
    flagged = len(main.cuts) - np.searchsorted(main.cuts[::-1], other.cuts)
    found = np.cumsum(other.steps.positive["rows"])
    wanted = np.concatenate([reached[flagged], reached[-1:], main.total.rows])
    # Lines that are shares of a row add up with rounding.
    return bool(np.allclose(np.append(found, other.total.rows), wanted, rtol=1e-11, atol=1e-6))
