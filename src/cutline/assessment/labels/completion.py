"""From rows with incomplete labels to rows that count as if every label were in.

This only estimates. Whether the estimate can support advice is for `evidence/checks` to say.
"""

import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.baseline import Promise
from cutline.assessment.labels.blocked import Strata
from cutline.assessment.labels.delay_strata import DelayStrata, Reports, grouping, reports_of
from cutline.assessment.labels.delays import EDGES
from cutline.assessment.labels.late import LateLabels, late_labels
from cutline.assessment.labels.propensities import Reweighting, is_sampled, logged, observable
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, option
from cutline.core.numeric.arrays import Floats
from cutline.core.output.result import tidy
from cutline.core.rows.as_of import DAY, AsOf
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.metrics.completeness import Completeness
from cutline.metrics.scored import ScoredData
from cutline.rules.rule import Rule

#: No estimate is shown if the delays put more relative error than this on it, or if under this
#: share of the labels is in. `benchmarks/late_labels.py` measures both.
_MOST_ERROR_SHOWN, _LEAST_SHOWN = 0.3, 0.05


@dataclass(frozen=True)
class LabelTerms:
    """When labels are read, and how old a row must be to be judged."""

    as_of: AsOf | None = None
    least_age: np.timedelta64 | None = None


@dataclass(frozen=True, eq=False)
class Completion:
    """Rows that count as if every label were in, with what that estimate was made from."""

    data: ScoredData
    #: The same rows, with only the labels that are in hand.
    in_hand: ScoredData
    #: The least and the greatest age of the rows, in days, where labels come late.
    ages: tuple[float, float] = (0.0, 0.0)
    #: Whether no row is as old as the label delay.
    is_too_young: bool = False
    #: The positives that are old enough to be judged, and have no label time.
    undated: float = 0.0
    reports: Reports | None = None
    #: `None` if the reports are too few to say how long labels take.
    late: LateLabels | None = None
    #: The strata of blocked rows, where no log gives their propensities.
    strata: Strata | None = None


def as_known(data: ScoredData, terms: LabelTerms) -> tuple[ScoredData, AsOf | None]:
    """Return the rows that had happened by `as_of`, with the labels that were known by then."""
    if "label_time" not in data.origin.columns and terms.least_age is None:
        return data, None
    as_of = terms.as_of or _latest_of(data.source)
    least_age = 0 * DAY if terms.least_age is None else terms.least_age
    rows, undated = data.source.total(partial(_had_happened, as_of=as_of, least_age=least_age))
    if not rows:
        first = data.source.fold(lambda rows: rows.when.ends[0], min)
        raise InputError(
            f"{option('as_of')} is {as_of.day()}, before all the rows: the first is from "
            f"{AsOf(first).day()}. Give the date on which the labels were read."
        )
    notes = list(data.reading_notes)
    if later := sum(data.observed) - rows:
        notes.append(f"Set aside {counted(later, 'row')} from after {as_of.day()}.")
    if undated:
        some = counted(round(undated), "positive has", "positives have")
        notes.append(f"{some} no {option('label_time')}, and will count as not yet reported.")
    known = data.among(data.source.map(partial(_known_at, as_of=as_of)))
    # Until the delays are known, the only positives to expect beyond those known are the undated.
    status = Completeness(
        known_positives=known.positives,
        estimated_positives=known.positives + undated,
        set_aside=int(later),
    )
    return replace(known, reading_notes=notes, completeness=status), as_of


def completed(
    data: ScoredData,
    as_of: AsOf | None,
    terms: LabelTerms,
    rule: Rule | None = None,
    promise: Promise | None = None,
) -> Completion:
    """Weigh up the known positives of rows from `as_known`. `rule` is the one that was in force."""
    if "label" not in data.origin.columns:
        return Completion(replace(data, completeness=Completeness().without_estimates()), data)
    if as_of is None and not data.origin.hides_labels:
        return Completion(data, data)
    status = replace(
        data.completeness or Completeness(), as_of=_as_datetime(as_of) if as_of else None
    )
    undated = status.estimated_positives - status.known_positives
    ages = _ages(data.source, as_of) if as_of else (0.0, 0.0)
    if as_of and terms.least_age is not None:
        if ages[1] < terms.least_age / DAY:
            status = replace(status, set_aside=status.set_aside + sum(data.observed))
            unknown = replace(data, completeness=status.without_estimates())
            return Completion(unknown, data, ages, is_too_young=True)
        data, status = _old_enough(data, status, as_of, terms.least_age)
    is_logged = "propensity" in data.origin.columns
    if is_logged:
        data, status = _observable(data, status)
    performance, strata = assess(rule, data) if rule else None, None
    if data.origin.hides_labels and not is_logged:
        count = len(rule.needs.actions) if rule else 1
        strata = Strata.of(data.source, performance.row_actions if performance else None, count)
    reports, late, source = None, None, data.source
    if as_of and "label_time" in data.origin.columns:
        groups_of = grouping(strata.is_sampled if strata else is_sampled if is_logged else None)
        flags = performance.row_flags if performance else None
        reports = reports_of(source, as_of, flags, groups_of)
        stored = promise.delays if promise else None
        by_delay = DelayStrata.found(source, reports, groups_of, flags, stored, data.origin.costs)
        late = late_labels(source, by_delay, as_of)
        if late:
            source = source.map(partial(_weighed, weights=late.weights))
            status = _with_delays(status, late)
    if is_logged or strata:
        hidden = Reweighting.of(source, strata.propensities if strata else logged)
        source = source.map(hidden.weighed)
        let_through = (strata or hidden).let_through
        status = replace(status, blocked=tidy(hidden.blocked), let_through=tidy(let_through))
    whole = data if source is data.source else data.over(source)
    status = replace(status, known_positives=data.positives, estimated_positives=whole.positives)
    if reports is not None and not (late and _is_estimable(late)):
        status = status.without_estimates()
    whole = replace(whole, completeness=status)
    return Completion(whole, data, ages, False, undated, reports, late, strata)


def _observable(data: ScoredData, status: Completeness) -> tuple[ScoredData, Completeness]:
    """Count apart the rows that had no chance of an outcome."""
    kept = data.source.map(observable)
    if not kept.total(len):
        raise InputError(f"Every {option('propensity')} is 0, so no row has an outcome.")
    if not (rows := tidy(data.source.total(lambda r: r.row_weights @ (r.propensities == 0)))):
        return data, status
    return data.among(kept), replace(status, unobservable=rows)


def _is_estimable(late: LateLabels) -> bool:
    return max(late.errors) <= _MOST_ERROR_SHOWN and late.least_share() >= _LEAST_SHOWN


def _with_delays(status: Completeness, late: LateLabels) -> Completeness:
    cohorts, errors = late.cohorts, late.errors
    known, estimated = sum(c.known.sum() for c in cohorts), sum(c.estimated for c in cohorts)
    return replace(
        status,
        complete=float(known / estimated) if known else cohorts[0].reported_share(),
        median_delay_days=late.median_days,
        errors=(max(errors[1:] or errors), errors[0]),
        delays=late.strata.to_store,
        chance_reported=late.chance_reported,
    )


def _old_enough(
    data: ScoredData, status: Completeness, as_of: AsOf, least_age: np.timedelta64
) -> tuple[ScoredData, Completeness]:
    old = data.among(data.source.map(partial(_aged, as_of=as_of, least_age=least_age)))
    young, days = sum(data.observed) - sum(old.observed), float(least_age / DAY)
    note = f"Set aside {counted(young, 'row')} of under {counted(days, 'day')} old."
    old = old.noted(note) if young else old
    return old, replace(status, set_aside=status.set_aside + young)


def _latest_of(source: Source) -> AsOf:
    latest = source.fold(_latest, max)
    day = latest.astype("datetime64[D]")
    return AsOf.of(day if latest == day else latest)


def _latest(rows: Sample) -> np.datetime64:
    """Return the latest time of a row or of a label."""
    latest = rows.when.ends[1]
    if rows.label_delays is None:
        return latest
    real = rows.label_delays < EDGES[-1] * DAY  # A year such as 9999 stands for "never".
    return np.datetime64((rows.when.wall[real] + rows.label_delays[real]).max(initial=latest))


def _ages(source: Source, as_of: AsOf) -> tuple[float, float]:
    """Return the least and the greatest age, in days."""

    def step(rows: Sample) -> tuple[float, float]:
        days = as_of.ages(rows.when) / DAY
        return float(days.min(initial=math.inf)), float(days.max(initial=0))

    return source.fold(step, lambda a, b: (min(a[0], b[0]), max(a[1], b[1])))


def _had_happened(rows: Sample, as_of: AsOf, least_age: np.timedelta64) -> Floats:
    """Count the rows up to `as_of`, and the positives of that age that have no label time."""
    ages = as_of.ages(rows.when)
    undated = False if rows.label_delays is None else np.isnat(rows.label_delays)
    wanted = (ages >= least_age) & rows.labels & undated
    return np.array([rows.observations @ (ages >= 0 * DAY), rows.row_weights @ wanted])


def _known_at(rows: Sample, as_of: AsOf) -> Sample:
    rows = _aged(rows, as_of, 0 * DAY)
    if rows.label_delays is None:
        return rows
    return replace(rows, labels=rows.labels & (rows.label_delays <= as_of.ages(rows.when)))


def _aged(rows: Sample, as_of: AsOf, least_age: np.timedelta64) -> Sample:
    kept = as_of.ages(rows.when) >= least_age
    return rows if kept.all() else rows[np.flatnonzero(kept)]


def _weighed(rows: Sample, weights: Callable[[Sample], Floats]) -> Sample:
    return replace(rows, label_weights=weights(rows))


def _as_datetime(as_of: AsOf) -> datetime.datetime:
    moment = cast(datetime.datetime, as_of.moment.item())
    return moment.replace(tzinfo=datetime.UTC) if as_of.is_utc else moment
