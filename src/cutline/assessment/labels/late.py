"""Weighing each reported positive by the inverse of its chance of having been reported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cutline.assessment.labels import delays
from cutline.assessment.labels.cohorts import CLASSES, Cohorts, classes_of
from cutline.assessment.labels.delay_strata import DelayStrata, miss_costs
from cutline.assessment.labels.delays import EDGES, DelayCurve
from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import counted, option
from cutline.core.numeric.arrays import Floats, Integers, ratio
from cutline.core.rows.as_of import DAY, AsOf
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.metrics.completeness import MissingEvidence

#: The most relative error that the delays may put on advice. A looser bound gives advice sooner,
#: and rests it more on the fitted tail. `benchmarks/late_labels.py` measures both.
_MOST_ERROR = 0.15
#: Where nothing says how long to wait, the advice is to look again within this many days.
_LOOK_AGAIN = 30


@dataclass(frozen=True)
class LateLabels:
    """The distribution of the delays in each stratum of rows."""

    as_of: AsOf
    strata: DelayStrata
    cohorts: Sequence[Cohorts]

    @property
    def is_split(self) -> bool:
        """Whether some rows' labels come sooner or later than the rest's."""
        return len(self.cohorts) > 1

    @property
    def median_days(self) -> dict[str, float]:
        """The delay within which half are reported, for each kind of rows that is told apart."""
        return {name: self.cohorts[at].median_days for name, at in self.strata.names.items()}

    def weights(self, rows: Sample) -> Floats:
        """Return how many positives each row stands for, if it is one."""
        table = np.concatenate([cohort.weights for cohort in self.cohorts])
        bins = delays.bins_passed(self.as_of.ages(rows.when))
        return np.asarray(table[_classes(rows, self.strata), bins])

    def reported(self, rows: Sample) -> tuple[Floats, Floats]:
        """Return each row's own chance of having been reported if it is positive, and its error.

        The standard error holds the doubt about the curve, its tail and the pace.
        """
        table = np.concatenate([cohort.share_errors for cohort in self.cohorts])
        place = np.interp(self.as_of.ages(rows.when) / DAY, EDGES, np.arange(len(EDGES)))
        edge, classes = (
            np.minimum(place.astype(np.intp), len(EDGES) - 2),
            _classes(rows, self.strata),
        )
        before, after = table[classes, edge], table[classes, edge + 1]
        return self._own_chance(rows), before + (place - edge) * (after - before)

    def least_share(self, later: float = 0) -> float:
        """Return the share reported by now, or so many days later, in the slowest stratum."""
        used = [cohort for cohort in self.cohorts if cohort.rows.any()]
        return min((cohort.reported_share(later) for cohort in used), default=0.0)

    @cached_property
    def errors(self) -> list[float]:
        """The relative error of each stratum's estimated positives, or of their cost if greater."""
        return [max(c.error, c.cost_error) if c.rows.any() else 0.0 for c in self.cohorts]

    @property
    def unseen_tail(self) -> MissingEvidence | None:
        """Why the number of positives is in doubt, if the reports do not show when they end."""
        if (error := max(cohort.error for cohort in self.cohorts)) <= _MOST_ERROR:
            return None
        changed = "Labels no longer take as long as they did, and the"
        return try_again(self.cohorts[0].horizon).after(
            f"{changed if self.strata.has_changed else 'The'} reports so far do not show when they "
            f"tail off, so the number of positives is in doubt by a factor of "
            f"{math.exp(2 * error):.2g}."
        )

    def when_complete(self, share: float) -> MissingEvidence:
        """Say when a share of the labels will be in."""
        waits = (day for day in EDGES[EDGES >= 1] if self.least_share(day) >= share)
        days = next(waits, EDGES[-1])
        when = f"{self.as_of.day(days)}, in {counted(days, 'day')}"
        return MissingEvidence(f"{percent(share)} should be in by {when}.", float(days))

    def chance_reported(self, rows: Sample) -> Floats:
        """Return each row's chance of having been reported, if it is positive.

        A row that shares its weight with younger ones is no better known than they are together.
        """
        return np.asarray(np.minimum(self._own_chance(rows), 1 / self.weights(rows)))

    def _own_chance(self, rows: Sample) -> Floats:
        days, strata = self.as_of.ages(rows.when) / DAY, self.strata.of(rows)
        chances = np.empty(len(rows))
        for at, cohort in enumerate(self.cohorts):
            own = strata == at
            paces = cohort.pace.at(miss_costs(rows)[own]) if cohort.pace else 1.0
            chances[own] = cohort.curve.at(days[own] / paces)
        return chances


def try_again(days: float) -> MissingEvidence:
    """Say to come back after about so many days, where nothing gives a better date."""
    wait = min(max(round(days), 1), _LOOK_AGAIN)
    text = (
        f"Try again in about {counted(wait, 'day')}, or add older rows. If you know "
        f"how long labels take, use {option('label_delay')} in place of {option('label_time')}."
    )
    return MissingEvidence(text, wait)


def late_labels(source: Source, strata: DelayStrata, as_of: AsOf) -> LateLabels | None:
    """Estimate each stratum's delays, unless its reports are too few."""
    curves = [curve for curve in map(DelayCurve.of, strata.counts) if curve]
    if len(curves) < len(strata.counts):
        return None
    sums = source.total(partial(_by_age, as_of=as_of, strata=strata))
    by_stratum = np.split(sums, _starts(strata)[1:-1], axis=1)
    cohorts = []
    for curve, counts, (rows, known, days) in zip(curves, strata.counts, by_stratum, strict=True):
        rows, days = rows.sum(axis=0), days.sum(axis=0)
        days = np.where(rows > 0, ratio(days, rows), np.append(0, EDGES))
        cohorts.append(Cohorts(curve, counts.pace, rows, known, days))
    return LateLabels(as_of, strata, cohorts)


def _starts(strata: DelayStrata) -> Integers:
    """Return where each stratum's classes of cost start among those of all, and where they end."""
    return np.cumsum([0, *(CLASSES if counts.pace else 1 for counts in strata.counts)])


def _classes(rows: Sample, strata: DelayStrata) -> Integers:
    """Return each row's class of cost, numbered through all the strata."""
    own = strata.of(rows)
    classes = _starts(strata)[own]
    for at, counts in enumerate(strata.counts):
        if counts.pace:
            classes += (own == at) * classes_of(counts.pace, miss_costs(rows))
    return classes


def _by_age(rows: Sample, as_of: AsOf, strata: DelayStrata) -> Floats:
    """Sum the rows with an outcome, their positives and their ages, by class and bin of age."""
    ages, size, count = as_of.ages(rows.when), len(EDGES) + 1, int(_starts(strata)[-1])
    places = _classes(rows, strata) * size + delays.bins_passed(ages)
    weights = rows.row_weights * ~rows.unobserved
    sums = [
        np.bincount(places, weights * each, count * size) for each in (1, rows.labels, ages / DAY)
    ]
    return np.array(sums, dtype=np.float64).reshape(3, count, size)
