"""Early alarms: the positives that are known so far, against those expected by now.

The counts are set side by side for the whole and for each segment, over the reported rows and over
their latest days, as in a temporal scan statistic (Naus 1965). The passed rows are also looked at
alone, since an attack that the model misses lies there, and quick verdicts would dilute it. A count
is Poisson about a mean that is itself uncertain, which makes it negative binomial.
"""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.assessment.monitoring.expected import Expectation
from cutline.assessment.monitoring.scope import OWN_MODEL
from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key

# `benchmarks/shop.py` measures the false alarms, and how soon an attack is named.
#: The chance of a false alarm in one review: for the whole, and again for the segments together.
_CHANCE = 0.01
#: The least relative departure that is worth an alarm.
_MATERIAL = 0.2
#: Fewer positives than this raise none, as the rarest chances are not known well enough.
_FEWEST = 5
#: Besides all the reported rows, so many of their latest days are looked at.
_LATEST_DAYS = (7, 14, 30, 60)
#: The standard error with which a calm rate wanders: the whole's, and a segment's against the rest.
_WANDER, _SEGMENT_WANDER = 0.03, 0.1
#: A segment's usual rate is known from so many expected positives. Before that it may be this far
#: from the rest's, as a standard error.
_LEAST_HISTORY, _UNKNOWN_SEGMENT = 3.0, 0.25


class Count(NamedTuple):
    """Known positives, those expected by now, and what bears on the variance of each."""

    known: float
    expected: float
    #: The standard error that the delays put on `expected`.
    error: float
    #: The variance of `known`, if it is as expected.
    variance: float


@dataclass(frozen=True)
class Departure:
    """Rows whose known positives are clearly and materially off what was expected."""

    segment: str | None
    #: The rows are those of so many latest days, or all that are reported.
    days: float | None
    only_passed: bool
    known: float
    expected: float
    p_value: float

    @property
    def is_over(self) -> bool:
        """Whether there are more positives than expected."""
        return self.known > self.expected


class _View(NamedTuple):
    """Each segment's count in one stretch of days, and in the days before it."""

    days: float | None
    only_passed: bool
    now: Floats
    before: Floats


def departures(
    source: Source, expectation: Expectation, policy_error: float, design_effect: float
) -> list[Departure]:
    """Return the departure of the whole, if any, and then those of the segments.

    `policy_error` is the relative standard error of the number of positives that a policy expects.
    """
    sums = source.fold(partial(_sums, expectation), by_key(operator.add))
    if not (names := sorted(sums, key=str)):
        return []
    views = list(_views(np.array([sums[name] for name in names])))
    test = partial(_p_value, design_effect=design_effect)
    found = []
    whole = [_of_the_whole(view, policy_error, test) for view in views]
    if clearest := _clearest(whole, 2 * len(views)):
        found.append(clearest)
    left = list(range(len(names)))
    while len(left) > 1:
        each = [
            _of_a_segment(view, total, at, left, names[at], test)
            for view, total in zip(views, whole, strict=True)
            for at in left
        ]
        if (clearest := _clearest(each, 2 * len(views) * len(names))) is None:
            break
        found.append(clearest)
        left.remove(names.index(clearest.segment))
    return found


def _clearest(found: Sequence[Departure | None], tests: int) -> Departure | None:
    """Return the clearest of some departures, if it is clear by Bonferroni's bound."""
    clear = [
        each
        for each in found
        if each
        and each.p_value < _CHANCE / tests
        and abs(each.known - each.expected) >= _MATERIAL * each.expected
    ]
    return min(clear, key=lambda each: each.p_value, default=None)


def _of_the_whole(view: _View, policy_error: float, test: Any) -> Departure | None:
    count = Count(*view.now.sum(axis=0))
    if not count.expected:
        return None
    # About half of a policy's positives were passed, so it knows those less well.
    own = policy_error**2 * (1 + view.only_passed)
    chance = test(count, count.expected, own + (count.error / count.expected) ** 2 + _WANDER**2)
    return Departure(None, view.days, view.only_passed, count.known, count.expected, chance)


def _of_a_segment(
    view: _View, total: Departure | None, at: int, left: list[int], name: str | None, test: Any
) -> Departure | None:
    """Test a segment against the others, so that neither the delays nor the level matter."""
    own, before = Count(*view.now[at]), Count(*view.before[at])
    rest = Count(*(view.now[left].sum(axis=0) - view.now[at]))
    if not (own.expected and rest.expected > 0):
        return None
    level, doubt = _rate(rest, 1 / ((rest.error / rest.expected) ** 2 + _UNKNOWN_SEGMENT**2))
    if before.expected >= _LEAST_HISTORY:
        rest_before = Count(*(view.before[left].sum(axis=0) - view.before[at]))
        (usual, own_doubt), (others, their_doubt) = _rate(before, 2), _rate(rest_before, 2)
        level, doubt = level * usual / others, doubt + own_doubt + their_doubt + _SEGMENT_WANDER**2
    elif (rest.known - rest.expected) / (own.known - own.expected or math.inf) < -0.5:
        return None  # The others make up for it, so it has always been unlike them.
    elif not (total and total.p_value < _CHANCE and total.is_over == (own.known > own.expected)):
        return None  # They may do so, for all that the total shows.
    else:
        doubt += _UNKNOWN_SEGMENT**2
    expected = own.expected * level
    # It must also have left what the policy expects, and not only what the others did.
    if (own.known - own.expected) * np.sign(own.known - expected) < _MATERIAL * own.expected:
        return None
    chance = test(own, expected, doubt)
    return Departure(name, view.days, view.only_passed, own.known, expected, chance)


def _rate(count: Count, prior: float) -> tuple[float, float]:
    """Return known over expected, drawn to 1 by `prior` positives, and its relative variance."""
    unit = max(count.variance / count.expected, 1e-9) if count.expected > 0 else 1.0
    known = count.known / unit + prior
    return known / (count.expected / unit + prior), 1 / known


def _p_value(count: Count, mean: float, doubt: float, *, design_effect: float) -> float:
    """Return the chance of a count so far to its side of a mean with a relative variance."""
    from scipy.special import betainc

    unit = design_effect * count.variance / count.expected
    known, shape = count.known / unit, 1 / doubt
    share = mean / unit / (mean / unit + shape)
    if count.known > mean:
        return float(betainc(known, shape, share)) if known >= _FEWEST else 1.0
    return float(betainc(shape, known + 1, 1 - share))


def _views(sums: Floats) -> Iterator[_View]:
    """Give each stretch of days, from sums by segment, by age, and by whether they were passed."""
    reported = sums[:, :-1, :, 1].sum(axis=(0, 2))
    for (end, days), only_passed in itertools.product(
        enumerate([*_LATEST_DAYS, None], 1), (False, True)
    ):
        if days is None or reported[end:].any():
            own = sums[:, :, 1] if only_passed else sums.sum(axis=2)
            yield _View(days, only_passed, own[:, :end].sum(axis=1), own[:, end:].sum(axis=1))


def _sums(expectation: Expectation, rows: Sample) -> dict[str | None, Floats]:
    own, count = expectation.of(rows), len(_LATEST_DAYS) + 2
    ages = np.where(own.is_reported, np.searchsorted(_LATEST_DAYS, own.days, "right"), count - 1)
    segments = rows.groups.get("segment") or rows.periods_or_all(None)
    is_passed = own.actions == expectation.taken.needs.default
    places = (segments.codes.astype(np.intp) * count + ages) * 2 + is_passed
    weights = rows.row_weights * (own.models == OWN_MODEL) * (own.known_share > 0)
    due = own.chances * own.known_share
    terms = (rows.labels, due, due * own.errors, due * rows.unit_weights)
    sums = [sums_by(places, weights * term, len(segments.names) * count * 2) for term in terms]
    by_segment = np.stack(sums, axis=-1).reshape(len(segments.names), count, 2, len(terms))
    return {name: each for name, each in zip(segments.names, by_segment, strict=True) if each.any()}
