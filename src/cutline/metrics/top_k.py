"""What the k highest-scoring rows catch."""

from collections.abc import Sequence

import numpy as np

from cutline.core.ledger import Ledger
from cutline.core.result import tidy
from cutline.core.tally import Slots, Tally, weight
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.points import TopK
from cutline.metrics.sweep import ROUNDING, Sweep


def top_k(ledger: Ledger, main: Sweep, ks: Sequence[float]) -> list[TopK]:
    """Return the top k for each k, with one more pass at most to find the k-th scores."""
    tally, alerts = ledger.tally, main.counts.alerts
    steps = [max(_reaching(alerts, k) - 1, 0) for k in ks]
    depths: dict[int, float] = {}
    for k, step in zip(ks, steps, strict=True):
        gap = weight(tally.gaps.negative)[step]
        if 0 < (depth := min(k, alerts[-1]) - alerts[step]) <= gap + ROUNDING * k and gap:
            depths[step] = max(depth, depths.get(step, 0))
    opened = ledger.open(depths)
    return [
        within(_around(tally, step, opened.get(step)), k) for k, step in zip(ks, steps, strict=True)
    ]


def within(tally: Tally, k: float) -> TopK:
    """Return the top k from a tally that has a cut at the k-th score."""
    counts = sweep(tally.slots)
    end = _reaching(counts.alerts, k)
    capped = bool(k > counts.alerts[-1] * (1 + ROUNDING))
    if end == 0:
        return TopK._of(counts[0], np.inf, k=tidy(k), tp_best=0, tp_worst=0, capped=capped)
    tie = counts[end - 1 : end + 1]
    hits, alarms, alerts = tie.tp.tolist(), tie.fp.tolist(), tie.alerts.tolist()
    if k >= alerts[1] * (1 - ROUNDING):
        at, best, worst = tie[1], hits[1], hits[1]
    else:
        at, taken = _part_way(tie, k), k - alerts[0]
        best = min(hits[0] + taken, hits[1])
        worst = hits[0] + max(taken - (alarms[1] - alarms[0]), 0)
    return TopK._of(
        at,
        tally.cuts[min((end - 1) // 2, len(tally.cuts) - 1)],
        k=tidy(k),
        alerts=tidy(at.alerts if capped else k),
        tp_best=tidy(best),
        tp_worst=tidy(worst),
        capped=capped,
    )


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
        inner = Tally(tally.cuts[:0], gaps.map(lambda sums: sums[step : step + 1]), empty)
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
