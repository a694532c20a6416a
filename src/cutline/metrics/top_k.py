"""What the k highest-scoring rows catch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.numeric.arrays import Floats, running
from cutline.core.tallies.tallied import TalliedSource
from cutline.core.tallies.tally import Tally, weight
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.sweep import ROUNDING

#: A cut that flags this share fewer rows than were wanted is not worth a pass over the rows.
_NEAR = 0.001


def top_k(tallied: TalliedSource, ks: Sequence[float]) -> list["TopRows"]:
    """Return the top k for each k, with one more pass at most to find the k-th scores."""
    return list(map(_within, _near(tallied, ks), ks))


def _near(tallied: TalliedSource, ks: Sequence[float]) -> list[Tally]:
    """Return for each k a small tally of all the rows, with a cut at the k-th score."""
    tally, rows = tallied.tally, tallied.tally.total.weight[0]
    steps: list[int] = []
    depths: dict[int, float] = {}
    for k in ks:
        step, higher = tally.reaching(min(k, rows) * (1 - ROUNDING))
        steps.append(step)
        gap = weight(tally.gaps.negative)[step]
        if 0 < (depth := min(k, rows) - higher) <= gap + ROUNDING * k and gap:
            depths[step] = max(depth, depths.get(step, 0))
    opened = tallied.open(depths)
    return [_around(tally, step, opened.get(step)) for step in steps]


def cuts_at(tallied: TalliedSource, depths: Sequence[float]) -> list[float]:
    """Return the cut that comes nearest to flagging so many rows, or one that is as good."""
    tally, found = tallied.tally, {depth: math.inf for depth in depths if not depth}
    for depth in depths if tally.is_long else ():
        step, higher = tally.reaching(depth)
        if step and depth - higher <= _NEAR * depth:
            found[depth] = float(tally.cuts[step - 1])
    rest = [depth for depth in depths if depth not in found]
    for depth, near in zip(rest, _near(tallied, rest), strict=True):
        misses = np.abs(running(near.steps.weight)[:-1] - depth)
        found[depth] = float(np.append(math.inf, near.cuts)[misses.argmin()])
    return [found[depth] for depth in depths]


@dataclass(frozen=True)
class TopRows:
    """The top of a sweep: its counts, its last score, and the share taken of the rows with that."""

    counts: Counts
    cut: float
    share: float
    tp_best: float
    tp_worst: float

    def shares(self, scores: Floats) -> Floats:
        """Return the share of each row that is taken."""
        cut = np.float64(self.cut)
        return np.where(scores == cut, self.share, scores > cut)


def take(cuts: Floats, counts: Counts, k: float) -> TopRows:
    """Return the top k from the sweep of a tally's slots. The k-th score must be a cut."""
    end = _reaching(counts.alerts, k)
    if end == 0:
        return TopRows(counts[0], np.inf, 0, 0, 0)
    threshold, tie = float(cuts[min((end - 1) // 2, len(cuts) - 1)]), counts[end - 1 : end + 1]
    hits, alarms, alerts = tie.tp.tolist(), tie.fp.tolist(), tie.alerts.tolist()
    if k >= alerts[1] * (1 - ROUNDING):
        return TopRows(tie[1], threshold, 1, hits[1], hits[1])
    taken = k - alerts[0]
    best = min(hits[0] + taken, hits[1])
    worst = hits[0] + max(taken - (alarms[1] - alarms[0]), 0)
    return TopRows(_part_way(tie, k), threshold, taken / (alerts[1] - alerts[0]), best, worst)


def _within(tally: Tally, k: float) -> TopRows:
    return take(tally.cuts, sweep(tally.slots), k)


def _part_way(tie: Counts, k: float) -> Counts:
    before, size = tie.alerts[0], tie.alerts[1] - tie.alerts[0]
    # Dividing last keeps a whole expectation whole.
    return tie.map(lambda ends: ends[0] + (ends[1] - ends[0]) * (k - before) / size)


def _reaching(alerts: "np.ndarray", k: float) -> int:
    """Return the first position with k alerts, or with all of them if there are fewer."""
    return int(np.searchsorted(alerts, min(k, alerts[-1]) * (1 - ROUNDING)))


def _around(tally: Tally, step: int, inner: Tally | None) -> Tally:
    """Return a small tally of all the rows, with cuts only about one step and inside its gap."""
    near = tally.stretch(step - 1, step + 1)
    return near if inner is None else near.spliced(min(step, 1), inner)
