"""Ranking rows by what checking them is expected to save."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.costs import CELLS, Cell, missing_costs
from cutline.core.counting import count
from cutline.core.errors import InputError, option, quote
from cutline.core.ledger import Ledger
from cutline.core.sample import Sample
from cutline.core.source import Source
from cutline.decisions import calibration
from cutline.decisions.calibration import Calibration
from cutline.decisions.evidence import Evidence
from cutline.metrics.sweep import Sweep

RankBy = Literal["score", "expected-loss"]

#: A cost gives the label away if one value covers nearly all the negatives and little of the
#: positives, or this much more of either class than of the other.
_NEARLY_ALL, _LITTLE, _GULF = 0.98, 0.5, 0.8
_ENOUGH_ROWS = 3


def savings(sample: Sample, expected_miss: Floats | None = None) -> Sample:
    """Rescore rows, whose scores are probabilities, by p·(fn − tp) − (1 − p)·(fp − tn).

    `expected_miss` stands in for p·fn where one case holds several rows.
    """
    chance = sample.scores.astype(np.float64)
    tp, fp, fn, tn = map(sample.cost, CELLS)
    gain = chance * (fn - tp) if expected_miss is None else expected_miss - chance * tp
    return replace(sample, scores=gain - (1 - chance) * (fp - tn))


def probabilities(evidence: Evidence) -> tuple[Source, Calibration]:
    """Return the rows with sound probabilities, or refuse costs that cannot be ranked by."""
    wanted = option("rank_by", "expected-loss")
    if not evidence.prices:
        raise missing_costs(f"The order for {wanted}")
    if cell := leaking_cost(evidence):
        name = evidence.origin.columns.get(cell)
        raise InputError(
            f"The cost {cell}{f' (column {quote(name)})' if name else ''} has one value for nearly "
            "every row of one class and other values for the other, so it looks filled in once "
            f"the label was known. With {wanted} it would leak the answer.\n"
            "Give a cost that is known for every row when it is scored, or rank by score."
        )
    return calibration.probabilities(evidence.ledger)


def by_expected_loss(evidence: Evidence) -> tuple[Evidence, Calibration]:
    """Return the evidence with each row's expected saving for its score."""
    source, checked = probabilities(evidence)
    return replace(evidence, ledger=Ledger(source.map(savings))), checked


def worth_trying(evidence: Evidence) -> bool:
    """Whether costs vary by row in a way that a ranking could use."""
    usable = 0 < evidence.positives < evidence.rows and not evidence.ledger.survey.lost_bits
    return usable and None in evidence.prices.values() and not leaking_cost(evidence)


def saving_at_best(evidence: Evidence) -> float | None:
    """Return what flagging every row that is expected to pay takes off the least cost by score."""
    if not worth_trying(evidence):
        return None
    source = calibration.probabilities(evidence.ledger)[0].map(savings)
    tally = source.total(partial(count, cuts=np.zeros(1)))
    return float(evidence.sweep.counts.cost.min() - Sweep(tally, 0).counts.cost[1])


def leaking_cost(evidence: Evidence) -> Cell | None:
    """Return a row cost that gives the label away, if there is one."""
    cells = [cell for cell, price in evidence.prices.items() if price is None]
    if not cells or min(evidence.observed) < _ENOUGH_ROWS:
        return None
    source = evidence.ledger.source
    usual = source.fold(_medians, lambda first, later: np.where(np.isnan(first), later, first))

    def matches(sample: Sample) -> Floats:
        return np.array(
            [
                [np.bincount(sample.labels, sample.row_costs[cell] == value, 2) for value in values]
                for cell, values in zip(sorted(cells), usual, strict=True)
            ]
        )

    shares = source.total(matches) / evidence.observed[::-1]
    for cell, (of_negatives, of_positives) in zip(sorted(cells), shares, strict=True):
        if of_negatives[0] >= _NEARLY_ALL and of_negatives[1] < _LITTLE:
            return cell
        if max(of_negatives[0] - of_negatives[1], of_positives[1] - of_positives[0]) >= _GULF:
            return cell
    return None


def _medians(sample: Sample) -> Floats:
    """Return each row cost's middle value among some negatives and among some positives."""
    sides = [np.flatnonzero(sample.labels == label)[:10_001] for label in (False, True)]
    return np.array(
        [
            [np.sort(costs[rows])[len(rows) // 2] if len(rows) else np.nan for rows in sides]
            for _, costs in sorted(sample.row_costs.items())
        ]
    )
