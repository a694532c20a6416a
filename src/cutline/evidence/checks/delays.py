"""Whether labels that come late can support advice yet and, if not, when they will."""

import math
from typing import NamedTuple

import numpy as np

from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.labels.delay_strata import Reports
from cutline.assessment.labels.late import LateLabels, try_again
from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import percent, rough
from cutline.core.messages.wording import counted, option
from cutline.core.rows.as_of import DAY, AsOf
from cutline.core.rows.sample import Sample
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import CHANCE
from cutline.metrics.completeness import MissingEvidence
from cutline.metrics.scored import ScoredData

# Looser bounds give a verdict sooner, and rest it more on the delays staying as they were.
# `benchmarks/late_labels.py` measures both.
#: The share of the labels that must be in, and the share to wait for if they are not.
_LEAST_COMPLETE, _WAIT_FOR = 0.25, 0.5
#: Delays that cannot be seen are a worry until the rows reach back this many days.
_LONG_ENOUGH = 120
#: A label that comes within this many days may be the result of a check.
_CHECK_DAYS = 3
#: Reports seem to have stopped if none came for this many days. A long weekend is no sign.
_QUIET_DAYS = 5
#: Such a silence is odd, or clear, if chance gives it less often than this: on the positives' own
#: ages, and on those of all the rows. An attack may make the two unlike.
_ODD, _CLEAR = (0.15, 0.005), (0.02, CHANCE / 4)
#: A pause is odd if it is so many times as long as any other.
_FAR_LONGER = 3
#: They seem to start late if this share of their number was due before.
_FAR_TOO_LATE = 0.15


@check("rows too young")
def too_young(rows: Inspection) -> Outcomes:
    """Wait until some row is as old as the label delay."""
    as_of, least_age = rows.as_of, rows.terms.least_age
    if not (rows.completion.is_too_young and as_of and least_age is not None):
        return
    (youngest, oldest), needed = rows.completion.ages, float(least_age / DAY)
    text = (
        f"No row is {counted(needed, 'day')} old yet. The first will be on "
        f"{as_of.day(needed - oldest)}, and all of them on {as_of.day(needed - youngest)}. "
        f"If the labels were read after {as_of.day()}, say when with {option('as_of')}."
    )
    yield MissingEvidence(text, needed - youngest)


@check("reports that stop")
def reports_stop(rows: Inspection) -> Outcomes:
    """Refuse reports that end well before the day on which they are said to have been read."""
    reports, late = rows.completion.reports, rows.completion.late
    if reports is None or late is None:
        return
    # Quick verdicts that are up to date can hide that the misses' table is not.
    kinds = {
        "": reports,
        " of passed rows": reports.among(~reports.flagged),
        f" that take over {_CHECK_DAYS} days": _slow(reports),
    }
    found = {
        which: _silence(own, rows.completion.in_hand, late.as_of) for which, own in kinds.items()
    }
    silences = {which: silence for which, silence in found.items() if silence}
    if not silences:
        return
    which, silence = max(silences.items(), key=lambda each: each[1].is_clear)
    last = late.as_of.day(-silence.days)
    cause = (
        f"The reports{which} stop around {last}, though about {silence.due:,.0f} more were due by "
        f"{late.as_of.day()}."
    )
    cure = f"the latest ones, or say when the labels were read, as in {option('as_of', last)}."
    if silence.is_clear:
        yield Refusal(f"{cause}\nGive {cure}")
    else:
        yield Caveat(f"{cause} That may be chance. If the table is older, give {cure}")


class _Silence(NamedTuple):
    """The last days, in which next to no report came, and the reports that were due in them."""

    days: float
    due: float
    #: Whether chance cannot explain it.
    is_clear: bool


def _slow(reports: Reports) -> Reports:
    return reports.among(reports.delays > _CHECK_DAYS * DAY)


def _silence(reports: Reports, data: ScoredData, as_of: AsOf) -> _Silence | None:
    """Return the silence since the last reports, if it is odd."""
    from scipy.special import pdtr

    quiet = reports.silences()
    strays, due = np.arange(len(quiet)), reports.due_within(quiet, reports.ages)
    by_own_ages = np.where(quiet >= _QUIET_DAYS * DAY, pdtr(strays, due), 1)
    if by_own_ages.min(initial=1) >= _ODD[0]:
        return None
    # The young positives are the ones that a stale table lacks, so all the rows' ages say more.
    spread = data.source.total(
        lambda some: reports.due_within(quiet, as_of.ages(some.when), some.observations)
    )
    due = np.maximum(due, spread * len(reports.ages) / sum(data.observed))
    for bounds in (_CLEAR, _ODD):
        for at in np.flatnonzero((by_own_ages < bounds[0]) & (pdtr(strays, due) < bounds[1])):
            return _Silence(float(quiet[at] / DAY), float(due[at]), bounds is _CLEAR)
    return None


@check("a gap in the reports", can_vouch=True)
def reports_pause(rows: Inspection) -> Outcomes:
    """Warn of one long stretch with no report, as when one month's table was left out."""
    reports, as_of = rows.completion.reports, rows.as_of
    if reports is None or as_of is None:
        return
    slow = _slow(reports)
    ago = np.unique(slow.ages - slow.delays)
    if len(gaps := np.diff(ago)) < FEW_POSITIVES:
        return
    at, usual = int(gaps.argmax()), np.sort(gaps)[-2]
    if gaps[at] < max(_QUIET_DAYS * DAY, _FAR_LONGER * usual):
        return
    if np.diff(slow.due_within(ago[at : at + 2], slow.ages))[0] >= FEW_POSITIVES:
        last, first = (as_of.day(-each / DAY) for each in ago[at : at + 2])
        yield Caveat(
            f"No report came between {first} and {last}, but for any quick ones. If a table of "
            f"them was left out, add it. If none was, add {rows.how_to_vouch}."
        )


@check("reports that start late", can_vouch=True)
def reports_start_late(rows: Inspection) -> Outcomes:
    """Refuse reports that begin long after the rows do, as one month's table of them does."""
    reports, as_of = rows.completion.reports, rows.as_of
    if reports is None or as_of is None:
        return
    data, passed = rows.completion.in_hand, reports.among(~reports.flagged)
    if len(passed.ages) < FEW_POSITIVES:
        return
    start, waits = passed.start(), np.sort(passed.delays)

    def reported_before(some: Sample) -> float:
        """Count the reports that the same delays would have brought before the start."""
        return float(some.observations @ np.searchsorted(waits, as_of.ages(some.when) - start))

    due = data.source.total(reported_before) / sum(data.observed)
    if due >= max(FEW_POSITIVES, _FAR_TOO_LATE * len(waits)):
        yield Refusal(
            f"The reports start around {as_of.day(-start / DAY)}, though at least {due:,.0f} were "
            "due before that.\nGive the reports of all the rows, or leave out the older rows. If "
            f"those truly had none, add {rows.how_to_vouch}."
        )


@check("undated positives")
def undated(rows: Inspection) -> Outcomes:
    """Wait if more positives lack a label time than can be waiting for their report."""
    reports, late, positives = (
        rows.completion.reports,
        rows.completion.late,
        rows.completion.undated,
    )
    if reports is None or not positives or (late is None and len(reports.scores)):
        return
    cohorts = late.cohorts if late else ()
    known = sum(cohort.known.sum() for cohort in cohorts)
    most = sum(cohort.estimated * math.exp(3 * cohort.error) for cohort in cohorts) - known
    if known and positives <= most + 3 * math.sqrt(max(most, 0)) + 0.05 * known:
        return
    text = (
        f"{counted(round(positives), 'positive has', 'positives have')} no {option('label_time')}"
        f"{': more than can still be on their way' if known else ''}. If they have been reported, "
        f"fill in when, or use {option('label_delay')} in its place."
    )
    yield MissingEvidence(text).with_no_estimate()


@check("only checked cases", even_if_waiting=True)
def only_checks(rows: Inspection) -> Outcomes:
    """Wait if the labels so far look like the results of checks, with the misses yet to come."""
    reports, late, oldest = rows.completion.reports, rows.completion.late, rows.completion.ages[1]
    if reports is None or late is None or late.is_split:
        return
    was_known = rows.promise and rows.promise.delays and not late.strata.has_changed
    if was_known and late.cohorts[0].median_days <= _CHECK_DAYS:  # All labels are quick.
        return
    quick = reports.delays <= _CHECK_DAYS * DAY
    if oldest >= _LONG_ENOUGH or np.sum(~quick) >= min(FEW_POSITIVES / 2, int(quick.sum())):
        return
    data, least = rows.completion.in_hand, reports.scores[quick].min()
    under = data.source.total(lambda some: some.row_weights @ (some.scores < least)) / data.rows
    if under >= 0.75:
        cause = (
            f"Nearly every label came within {_CHECK_DAYS} days, and none of those among the "
            f"{percent(under)} of rows with the safest scores. They look like the results of "
            "checks, with the misses still to be reported."
        )
        yield try_again(oldest).after(cause).with_no_estimate()


@check("too few reports")
def too_few_reports(rows: Inspection) -> Outcomes:
    """Wait until the reports show how long labels take, and enough of them are in."""
    reports, late = rows.completion.reports, rows.completion.late
    if reports is None:
        return
    if late is None:
        few = f"With {counted(len(reports.scores), 'positive')} reported, there are too few"
        if len(reports.scores) >= 2 * FEW_POSITIVES:
            few = "Too few of the slower reports have come"
        yield try_again(rows.completion.ages[1]).after(f"{few} to tell how long labels take.")
    elif rows.question.policy:  # A review has the policy's chances to lean on.
        if doubt := _few_misses(rows, late, reports):
            yield doubt.with_no_estimate()
    elif doubt := late.unseen_tail or _few_are_in(late):
        yield doubt


def _few_are_in(late: LateLabels) -> MissingEvidence | None:
    if (share := late.least_share()) >= _LEAST_COMPLETE:
        return None
    which = "slower labels" if late.is_split else "labels"
    few = f"Only {percent(share)}" if share >= 0.01 else "Next to none"
    return late.when_complete(_WAIT_FOR).after(f"{few} of the {which} are in.")


def _few_misses(rows: Inspection, late: LateLabels, reports: Reports) -> MissingEvidence | None:
    misses, others = int((~reports.flagged).sum()), late.cohorts[0]
    if rows.promise is None or late.is_split or misses >= FEW_POSITIVES / 2:
        return None
    baseline = rows.promise.baseline
    due = baseline.counts.fn / baseline.rows * others.rows.sum() * late.least_share()
    if due < max(FEW_POSITIVES, 4 * misses):
        return None
    few = f"Only {counted(misses, 'miss has', 'misses have')}" if misses else "No miss has"
    return try_again(others.horizon).after(
        f"{few} been reported where about {rough(due)} were due. Either the export lacks them, "
        "or misses take much longer than the cases that are checked."
    )


@check("unseen delays", even_if_waiting=True)
def unseen_delays(rows: Inspection) -> Outcomes:
    """Say what the reports cannot show yet, and whether their pace has changed."""
    if (late := rows.completion.late) is None:
        return
    if late.strata.has_changed:
        yield "Labels no longer take as long as when the policy was made."
    if (horizon := late.cohorts[0].horizon) < _LONG_ENOUGH:
        yield (
            f"Delays of over {counted(horizon, 'day')} cannot be seen yet. They are estimated from "
            "how the reports tail off, which would miss a later wave."
        )
