"""What the k highest-scoring rows catch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.tallied import TalliedSource
from cutline.core.tally import Slots, Tally, weight
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.sweep import ROUNDING


def top_k(tallied: TalliedSource, ks: Sequence[float]) -> list["Taken"]:
    """Return the top k for each k, with one more pass at most to find the k-th scores."""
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
    return [
        _within(_around(tally, step, opened.get(step)), k)
        for k, step in zip(ks, steps, strict=True)
    ]


@dataclass(frozen=True)
class Taken:
    """The top of a sweep: its counts, its last score, and the share taken of the rows with that."""

    counts: Counts
    cut: float
    share: float
    tp_best: float
    tp_worst: float


def take(cuts: Floats, counts: Counts, k: float) -> Taken:
    """Return the top k from the sweep of a tally's slots. The k-th score must be a cut."""
    end = _reaching(counts.alerts, k)
    if end == 0:
        return Taken(counts[0], np.inf, 0, 0, 0)
    threshold, tie = float(cuts[min((end - 1) // 2, len(cuts) - 1)]), counts[end - 1 : end + 1]
    hits, alarms, alerts = tie.tp.tolist(), tie.fp.tolist(), tie.alerts.tolist()
    if k >= alerts[1] * (1 - ROUNDING):
        return Taken(tie[1], threshold, 1, hits[1], hits[1])
    taken = k - alerts[0]
    best = min(hits[0] + taken, hits[1])
    worst = hits[0] + max(taken - (alarms[1] - alarms[0]), 0)
    return Taken(_part_way(tie, k), threshold, taken / (alerts[1] - alerts[0]), best, worst)


def _within(tally: Tally, k: float) -> Taken:
    return take(tally.cuts, sweep(tally.slots), k)


def _part_way(tie: Counts, k: float) -> Counts:
    before, size = tie.alerts[0], tie.alerts[1] - tie.alerts[0]
    # Dividing last keeps a whole expectation whole.
    return tie.map(lambda ends: ends[0] + (ends[1] - ends[0]) * (k - before) / size)


def _reaching(alerts: "np.ndarray", k: float) -> int:
    """Return the first position with k alerts, or with all of them if there are fewer."""
    return int(np.searchsorted(alerts, min(k, alerts[-1]) * (1 - ROUNDING)))


def _around(tally: Tally, step: int, inner: Tally | None) -> Tally:
    """Return a small tally of all the rows, with cuts only at one step and inside its gap."""
    gaps, ties = tally.gaps, tally.ties
    higher = gaps.zip(ties, lambda gap, tie: np.atleast_1d(gap[:step].sum() + tie[:step].sum()))
    lower = gaps.zip(
        ties, lambda gap, tie: np.atleast_1d(gap[step + 1 :].sum() + tie[step + 1 :].sum())
    )
    if inner is None:
        empty = higher.map(np.zeros_like)
        inner = Tally(tally.cuts[:0], gaps[step : step + 1], empty)
    own = Tally(
        np.append(inner.cuts, tally.cuts[step : step + 1]),
        inner.gaps.zip(higher, lambda gap, top: np.concatenate([gap[:1] + top, gap[1:]])),
        inner.ties.zip(ties, lambda tie, main: np.append(tie[:-1], main[step])),
    )
    if step == len(tally.cuts):
        return own
    return Tally(own.cuts, _append(own.gaps, lower), own.ties.map(lambda tie: np.append(tie, 0)))


def _append(slots: Slots, more: Slots) -> Slots:
    return slots.zip(more, np.append)
