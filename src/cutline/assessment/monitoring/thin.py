"""The actions whose rows have no outcome, and too thin a sample to stand for them."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.assessment.monitoring.charges import charges
from cutline.assessment.monitoring.corrections import Corrections
from cutline.assessment.monitoring.expected import Expectation
from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source

#: A sample is thin until its outcomes have this variance, as 20 even chances do.
ENOUGH_VARIANCE = 5.0


@dataclass(frozen=True)
class ThinSample:
    """An action's rows with no outcome, and the bounds that its few drawn rows put on them."""

    action: str
    #: Whether the action is the one that raises no alert.
    is_default: bool
    rows: float
    drawn: float
    #: The variance of the drawn rows' outcomes, once all their labels are in.
    variance: float
    #: The least and the greatest share of the rows that may be positive.
    rates: tuple[float, float]
    #: How far under and over its estimate their cost may be.
    cost_margins: tuple[float, float]
    #: The most that another action could save on them.
    most_saving: float

    @property
    def error(self) -> float:
        """The standard error of their positives, if the bounds are those of a 95% interval."""
        return self.rows * (self.rates[1] - self.rates[0]) / 4


class _Drawn(NamedTuple):
    """The sums of one action's drawn rows. `exposure` counts each by its chance of a report."""

    rows: float
    positives: float
    exposure: float
    expected: float
    known_variance: float
    variance: float


def thin_samples(
    every: Source, reported: Source, corrections: Corrections
) -> dict[int, ThinSample]:
    """Return the thin sample of each action that has one. `every` row lends evidence."""
    needs = corrections.design.expectation.taken.needs
    samples = every.total(partial(_drawn, corrections.design.expectation))
    hidden = reported.total(partial(_hidden, corrections))
    found = {}
    for at, action in enumerate(needs.actions):
        drawn, (rows, expected, estimated_cost, *by_action) = _Drawn(*samples[:, at]), hidden[:, at]
        if not rows or drawn.known_variance >= ENOUGH_VARIANCE:
            continue
        rates, (negative, more) = (
            _rate_bounds(drawn, expected / rows),
            np.reshape(by_action, (2, -1)),
        )
        ends = negative[:, None] + np.outer(more, rates)  # By action, and by bound.
        margins = np.maximum([estimated_cost - ends[at].min(), ends[at].max() - estimated_cost], 0)
        found[at] = ThinSample(
            action=action,
            is_default=at == needs.default,
            rows=float(rows),
            drawn=float(drawn.rows),
            variance=float(drawn.variance),
            rates=rates,
            cost_margins=(float(margins[0]), float(margins[1])),
            most_saving=float((ends[at] - ends).max()),
        )
    return found


def _rate_bounds(drawn: _Drawn, expected_rate: float) -> tuple[float, float]:
    """Return the 95% interval of Clopper and Pearson (1934), which with no draw is 0 to 1.

    Rows that are in doubt are drawn more often. So the interval is moved, in log-odds, by as much
    as the others were expected to differ from them.
    """
    from scipy.special import betaincinv, expit, logit

    if not drawn.exposure:
        return 0.0, 1.0
    positives, negatives = drawn.positives, max(drawn.exposure - drawn.positives, 0)
    low = betaincinv(positives, negatives + 1, 0.025) if positives else 0
    high = betaincinv(positives + 1, negatives, 0.975) if negatives else 1
    shift = logit(expected_rate) - logit(drawn.expected / drawn.exposure)
    return float(expit(logit(low) + shift)), float(expit(logit(high) + shift))


def _drawn(expectation: Expectation, rows: Sample) -> Floats:
    own, size = expectation.of(rows), len(expectation.taken.needs.actions)
    drawn = rows.observations * own.is_sampled * ~rows.unobserved
    known, variance = own.known_share, own.chances * (1 - own.chances)
    terms = (1, rows.labels, known, known * own.chances, known * variance, variance)
    return np.array([sums_by(own.actions, drawn * term, size) for term in terms])


def _hidden(corrections: Corrections, rows: Sample) -> Floats:
    """Sum each action's rows with no outcome: their chances, their cost, and all their charges."""
    expectation = corrections.design.expectation
    actions, expected = expectation.taken.needs.actions, expectation.of(rows)
    some = np.flatnonzero(rows.unobserved)
    hidden, given = rows[some], expected.actions[some]
    own = charges(hidden, actions, given)
    each = [charges(hidden, actions, np.full(len(some), at)) for at in range(len(actions))]
    terms: tuple[Floats | int, ...] = (
        1,
        expected.chances[some],
        own.negative + corrections.open(rows).chances[some] * own.more,
        *(other.negative for other in each),
        *(other.more for other in each),
    )
    return np.array([sums_by(given, hidden.row_weights * term, len(actions)) for term in terms])
