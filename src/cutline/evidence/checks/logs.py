"""Holding a log to its own keys and propensities."""

from functools import partial

import numpy as np

from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import rough
from cutline.core.messages.wording import option
from cutline.core.numeric.arrays import Floats, Integers, ratio, running, sums_by
from cutline.core.numeric.hashing import hashed
from cutline.core.rows.sample import Sample
from cutline.core.tallies.lookup import bins_of
from cutline.core.tallies.tally import Tally
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.checks import blocked_top, cut_off
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import CHANCE
from cutline.metrics.bins import even_cuts
from cutline.sources.repeated_keys import key_fault

# `benchmarks/damage.py` measures the errors that these give.
#: The draws are counted in every run of so many bands of score.
_BANDS = 16
#: A smaller gap between the draws and their propensities, as rounding gives, harms no figure.
#: Nor does a smaller share of copies.
_MATERIAL = 0.1
#: Copies are sought in runs of so many of the positives' scores. A run is used if a positive there
#: ties with at most so many negatives on average, and its odds of a positive are at most these.
_RUN, _MOST_TIED, _MOST_ODDS = 20, 2, 4
#: Rows look copied if so many more positives have a twin than twice those that chance would give.
_FEWEST_TWINS = 8


@check("keys")
def keys(rows: Inspection) -> Outcomes:
    """Refuse ids that repeat, or that have lost digits. A draw by them is no random sample."""
    if "key" not in rows.origin.columns:
        return
    column = rows.origin.columns["key"]
    if fault := key_fault(rows.given.source, column, may_repeat=_draws_clusters(rows)):
        yield Refusal(fault)


def _draws_clusters(rows: Inspection) -> bool:
    columns = rows.origin.columns
    return columns.get("key") is not None and columns["key"] == columns.get("cluster")


@check("copied rows")
def copied_rows(rows: Inspection) -> Outcomes:
    """Refuse a log with no ids in which many positives come in identical sets."""
    columns = rows.origin.columns
    has_ids = "key" in columns and not _draws_clusters(rows)
    if "propensity" not in columns or "count" in columns or has_ids:
        return
    positives, twins, due = _twins(rows.given.tally)
    material = 2 * _MATERIAL / (1 + _MATERIAL) * positives
    if twins < 2 * due + _FEWEST_TWINS or twins - due < material:
        return
    if "time" in columns:  # A customer who has not changed gets the same score on another day.
        keys = rows.given.source.fold(_scores_with_times, np.append)
        sizes = np.unique(keys, return_counts=True)[1]
        if sizes @ (sizes - 1) < material:
            return
    yield Refusal(
        "Many of the log's positives come twice or more with just the same score. "
        "A join, or exports that overlap, seem to have repeated them.\n"
        "Keep one row for each decision. If each row is one already, name the column of "
        f"their ids with {option('key')}."
    )


def _scores_with_times(rows: Sample) -> Integers:
    """Return a hash of each positive's score and time."""
    return hashed(rows.positives.scores, rows.positives.when.wall.view(np.int64))


def _twins(tally: Tally) -> Floats:
    """Count the positives at scores that seldom tie, the others that each ties with, and those due.

    By chance, a positive ties with each class in proportion to that class's rows nearby.
    """
    positives, negatives = tally.ties.positive["rows"], tally.ties.negative["rows"]
    terms = (
        positives,
        negatives + tally.gaps.negative["rows"],
        positives * (positives - 1),
        positives * negatives,
    )
    starts = np.arange(0, len(positives), _RUN)
    found, others, twins, mixed = (np.add.reduceat(each, starts) for each in terms)
    used = (mixed <= _MOST_TIED * found) & (found <= _MOST_ODDS * others) & (others > 0)
    return np.asarray([found, twins, mixed * found / np.maximum(others, 1)] @ used)


@check("weights on a log")
def weighted_twice(rows: Inspection) -> Outcomes:
    """Refuse weights that do the work of the propensities again."""
    if not {"propensity", "weight"} <= rows.origin.columns.keys():
        return
    least, minus_most = rows.given.source.fold(_ends, lambda a, b: np.minimum(a, b))
    varies = -minus_most > (1 + _MATERIAL) * least
    if varies[0] and not varies[1]:
        yield Refusal(
            "The weights are 1 / propensity, and cutline weights a log by that itself, so the rows "
            f"that were drawn would be counted twice over.\nLeave out {option('weights')}."
        )


def _ends(rows: Sample) -> Floats:
    """Return the least, and minus the most, of the propensities and of weight × propensity."""
    seen = rows[np.flatnonzero(~rows.unobserved)]
    chances = np.asarray(seen.propensities)
    values = np.array([chances, chances * seen.unit_weights])
    return np.array([np.min(each, axis=1, initial=np.inf) for each in (values, -values)])


@check("a log that is vouched for")
def vouched_log(rows: Inspection) -> Outcomes:
    """Warn where a log's columns are left unread, and its labels have the gaps of a log's."""
    is_unread = rows.is_vouched_for and not rows.origin.hides_labels
    if not (is_unread and all(map(rows.loaded.has_column, ("observed", "propensity")))):
        return
    gaps = (each.find(rows) for each in (blocked_top.blocked_top, cut_off.cut_off))
    if "weight" not in rows.origin.columns and any(map(any, gaps)):
        yield Caveat(
            "The table has the columns of a log, and its labels have gaps like a log's. They are "
            "taken to be complete. If the rows that were not observed have no true label, leave "
            f"out {option('labels_complete', True)}."
        )


@check("draws")
def draws(rows: Inspection) -> Outcomes:
    """Refuse a log that holds clearly fewer or more outcomes than its propensities say."""
    if "propensity" not in rows.origin.columns:
        return
    data = rows.given
    by_band = data.source.total(partial(_draw_sums, cuts=even_cuts(data.tallied, _BANDS)))
    first, last = np.triu_indices(by_band.shape[1] + 1, 1)
    sums = running(by_band)[:, last] - running(by_band)[:, first]
    seen, hidden, due, unit = _against_propensities(sums)
    if data.is_clustered:  # Another system may draw whole clusters.
        unit = unit * sum(data.observed) / max(data.clusters)
    chances = _p_values(seen / unit, hidden / unit, due / unit)
    is_material = np.abs(seen - due) > _MATERIAL * np.minimum(due, seen + hidden - due)
    if not (is_off := is_material & (chances < CHANCE / len(chances))).any():
        return
    widest = int(np.argmax(np.where(is_off, np.abs(seen - due) / np.sqrt(due + 1), 0)))
    yield Refusal(_complaint(rows, seen[widest], hidden[widest], due[widest]))


def _draw_sums(rows: Sample, cuts: Floats) -> Floats:
    """Sum the rows whose outcome was left to chance, in bands of score."""
    rows = rows[np.flatnonzero((rows.propensities != 0) & (rows.propensities != 1))]
    is_blank, seen = np.isnan(np.asarray(rows.propensities)), ~rows.unobserved
    chances = np.nan_to_num(np.asarray(rows.propensities))
    variances, odds = chances * (1 - chances), np.where(seen, ratio(1 - chances, chances), 0)
    sizes = rows.row_weights
    terms = (seen, ~seen, chances, variances, variances * sizes, is_blank, odds, odds**2 * sizes)
    bands = bins_of(cuts, rows.scores)
    return np.array([sums_by(bands, sizes * term, len(cuts) + 1) for term in terms])


def _against_propensities(sums: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the rows with an outcome and with none, those due one, and how many count as one.

    Where the rows with no outcome lack their propensity, the draws that are due follow from how
    many rows each drawn one stands for.
    """
    seen, hidden, due, variance, squares, blank, odds, odds_squared = sums
    implied = np.nan_to_num(ratio((seen + hidden) * seen, seen + odds))
    unit = np.where(blank > 0, ratio(odds_squared * seen, odds**2), ratio(squares, variance))
    unit = np.where(unit > 0, unit, 1)
    return seen, hidden, np.where(blank > 0, implied, due), unit


def _p_values(seen: Floats, hidden: Floats, due: Floats) -> Floats:
    """Return the two-sided chance of draws so far from those due.

    Unequal chances vary less than equal ones (Hoeffding 1956), so the binomial's is an upper bound.
    """
    from scipy.special import betainc

    share = np.nan_to_num(ratio(due, seen + hidden)).clip(0, 1)
    seen, hidden = np.maximum(seen, 1e-300), np.maximum(hidden, 1e-300)
    fewer, more = betainc(hidden, seen + 1, 1 - share), betainc(seen, hidden + 1, share)
    return np.asarray(2 * np.minimum(fewer, more))


def _complaint(rows: Inspection, seen: float, hidden: float, due: float) -> str:
    cause = (
        f"The log does not agree with its propensities. Of {rough(seen + hidden)} rows that were "
        f"left to chance, {rough(seen)} have an outcome, where about {rough(due)} should."
    )
    if seen < due:
        return (
            f"{cause} Rows that were drawn seem to have been lost.\n"
            "Export the whole log again, with the rows whose reason is holdout or audit."
        )
    if not hidden:
        return (
            f"{cause} Those with no outcome seem to have been lost, as in an inner join.\n"
            f"Join the labels with a left join, which keeps every row. {weighting_cure()}"
        )
    return (
        f"{cause} Either rows with no outcome were lost, or the propensities are not the true "
        "chances.\nExport the whole log again. If the chances are not known, remove their column, "
        f"and give {option('observed', rows.origin.columns.get('observed'))} alone."
    )


def weighting_cure() -> str:
    """Say how to read a log of which only the rows with an outcome are left."""
    return (
        "If only the rows with an outcome were kept, add a column of 1 / propensity, and give it "
        f"as {option('weights')} with {option('labels_complete', True)}."
    )
