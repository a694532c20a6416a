"""The standard tables over a range of thresholds: a lender's cut-offs, and the decision curve."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.numeric.arrays import distinct, ratio
from cutline.core.output.result import Result, tidy
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point

#: The shares of the rows that are declined: finer at the top, where events are rare.
_DECLINED = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7)
RISKS = (0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 100)))


@dataclass(frozen=True)
class Cutoff(Result):
    """What declining from a threshold onwards does. Its band reaches to the threshold before."""

    threshold: float
    approval_rate: float
    #: The share of positives among the approved.
    bad_rate: float
    cost: float | None
    band_rows: float
    band_bad_rate: float


@dataclass(frozen=True)
class NetBenefit(Result):
    """Net hits for each row, from treating by the scores, treating all, and treating none."""

    threshold: float
    net_benefit: float
    treat_all: float
    treat_none: float = 0.0


def cutoff_table(data: ScoredData, keep: Iterable[float]) -> tuple[Cutoff, ...]:
    """Return cut-offs from approving all the rows to approving few, with those in `keep`."""
    tops = data.top_k(*(share * data.rows for share in _DECLINED))
    kept = [data.direction.from_user_units(threshold) for threshold in keep]
    cuts = distinct([math.inf, *(top.cut for top in tops), *kept])
    return cutoffs_at(data, data.at(*cuts.tolist()))


def cutoffs_at(data: ScoredData, points: Sequence[Point]) -> tuple[Cutoff, ...]:
    """Return the cut-off at each of some points, the first of which declines nothing."""
    table, before = [], points[0].counts
    for cut, counts in points:
        rows = float(counts.alerts - before.alerts)
        table.append(
            Cutoff(
                data.direction.to_user_units(cut),
                float(1 - counts.alert_rate),
                float(ratio(counts.fn, counts.fn + counts.tn)),
                float(counts.cost) if data.prices else None,
                tidy(rows),
                float(ratio(counts.tp - before.tp, np.float64(rows))),
            )
        )
        before = counts
    return tuple(table)


def decision_curve(data: ScoredData, risks: Iterable[float] = RISKS) -> tuple[NetBenefit, ...]:
    """Return the net benefit at each of some probabilities (Vickers and Elkin 2006)."""
    require_probabilities(data)
    everyone = data.sweep.ends[1]
    return tuple(
        NetBenefit(risk, *(float(each.at_risk(risk).net_benefit) for each in (counts, everyone)))
        for risk, counts in data.at(*sorted(set(risks)))
    )


def require_probabilities(data: ScoredData) -> None:
    """Refuse net benefit for scores that are no probabilities."""
    if not data.are_probabilities:
        raise InputError(why_no_net_benefit(data))


def why_no_net_benefit(data: ScoredData) -> str:
    """Say why some scores have no net benefit."""
    low, high = data.span
    fault = f"these run from {low:g} to {high:g}"
    if data.is_unit_scale:
        fault = "here the low ones are positive"
    return (
        f"Net benefit needs scores that are probabilities of being positive, and {fault}. "
        "Give each row's predicted risk, from 0 to 1."
    )
