"""Fitting a threshold for each segment."""

import math
import operator
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

import numpy as np

from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.messages.wording import option
from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Floats, Integers, running, sums_by, union
from cutline.core.rows.direction import Direction
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.tallies import counting
from cutline.core.tallies.lookup import bins_of
from cutline.core.tallies.pooling import pooled
from cutline.core.tallies.tally import Slots
from cutline.fitting import mixed_model
from cutline.fitting.choice import Choice
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.leaks import refuse_telling_segments
from cutline.fitting.limit_prices import Optimum
from cutline.fitting.rankings import fit_ranking, ranked
from cutline.fitting.segment_search import SegmentSearch
from cutline.fitting.smoothing import Stakes, units
from cutline.fitting.threshold import ThresholdFit, fit_threshold
from cutline.metrics.bins import even_cuts
from cutline.metrics.curve import spread
from cutline.metrics.disclosure import LEAST_ROWS
from cutline.metrics.resample import normal_shares
from cutline.metrics.scored import ScoredData
from cutline.rules.threshold import ROLE, BySegment, Threshold

MOST_SEGMENTS = 200
#: The thresholds are among so many of the positives' scores, and of all rows' quantiles. More
#: place them more finely, and slow the fit.
_OF_POSITIVES, _OF_ROWS = 160, 60
#: Many rows are fitted again on those scores and so many others, more than a fit tells apart.
_LEVELS = 400


@dataclass(frozen=True, eq=False)
class SegmentFit(Fit):
    """A threshold for each segment, beside the best single one if that meets the limits."""

    rule: BySegment
    common: ThresholdFit | None
    #: The search that gave the thresholds.
    search: Choice | SegmentSearch

    def best_under(self, limits: Collection[str]) -> Optimum:
        return self.search.best_under(limits)

    def among(self, data: ScoredData) -> Self:
        return replace(super().among(data), common=self.common and self.common.among(data))


def fit_segments(form: BySegment, goal: Goal, data: ScoredData) -> SegmentFit:
    """Choose the thresholds that serve a goal over all the segments together."""
    if goal.confidence is not None:
        raise InputError(
            f"A guarantee holds for one threshold on a fixed order of rows, so "
            f"{option('confidence')} cannot be used with {option('per_segment')}."
        )
    names = segment_names(data)
    try:
        common: ThresholdFit | None = fit_threshold(Threshold(form.ranking), goal, data)
    except InfeasibleError:
        common = None
    if common:
        ranking, fitted, rows = common.rule.ranking, common.calibration, common.choice.data
    else:
        ranking, fitted = fit_ranking(form, goal, data)
        rows = ranked(data, ranking)
    search: Choice | SegmentSearch
    lines = None
    if goal.exact and goal.maximize != "precision":
        search = SegmentSearch(rows, goal)
        own = search.cuts
        usual = float(np.median(list(own.values())))
    else:
        cuts, choice = bin_edges(rows), common.choice if common else None
        few = rows.recast(_in_lines(rows, cuts, choice))
        own, usual, search = _no_worse_than_one(few, goal, names, cuts, choice)
        lines = few.source if rows is data and _are_many(rows) and not goal.exact else None

    def threshold(cut: float) -> float | None:
        return Threshold.at(ranking, cut).threshold

    thresholds = {name: threshold(cut) for name, cut in own.items()}
    rule = BySegment(ranking, threshold(common.rule.cut if common else usual), thresholds)
    return SegmentFit(rule, goal, data, fitted, common, search, lines=lines)


def segment_names(data: ScoredData) -> list[str]:
    """Return the segments in order, unless they are too many or give the label away."""
    classes = data.source.by_blocks(_class_sizes, by_key(operator.add))
    names = sorted(classes)
    _check_size(len(names))
    refuse_telling_segments(np.array(list(classes.values())), data.origin.columns[ROLE])
    return names


def _are_many(rows: ScoredData) -> bool:
    return sum(rows.observed) > threads.BLOCK


def _in_lines(rows: ScoredData, cuts: Floats, common: Choice | None) -> Source:
    """Pool the rows, but keep apart any that some segment's cut or the common one may part."""
    levels = even_cuts(rows.tallied, _LEVELS) if _are_many(rows) else ()
    every = union(cuts, levels, [common.point.cut] if common else ())
    return rows.source.map(partial(pooled, cuts=every[np.isfinite(every)], role=ROLE))


def _no_worse_than_one(
    rows: ScoredData, goal: Goal, names: list[str], cuts: Floats, common: Choice | None
) -> tuple[dict[str, float], float, Choice]:
    """Return each segment's cut, the cut for unseen segments, and the search that gave them.

    The model's order of the rows may meet the limits less well than the scores' own, or not at
    all. Every segment then gets the common cut.
    """
    try:
        own, usual, choice = _shrunk_cuts(rows, goal, names, cuts)
        if common is None or choice.merit >= common.merit:
            return own, usual, choice
    except InfeasibleError:
        if common is None:
            raise
    return dict.fromkeys(names, common.point.cut), common.point.cut, common


def _shrunk_cuts(
    rows: ScoredData, goal: Goal, names: list[str], cuts: Floats
) -> tuple[dict[str, float], float, Choice]:
    """Rank the rows of all segments by a model's odds that a flag pays, and cut that once."""
    source = rows.source
    found = source.fold(partial(binned, cuts=cuts), by_key(operator.add))
    odds = log_odds([found[name] for name in names], cuts, rows, counted=goal.maximize is not None)
    by_odds = source.map(partial(_by_odds, cuts=cuts, odds=dict(zip(names, odds, strict=False))))
    choice = Choice(rows.over(by_odds, Direction()), goal, None if goal.maximize else 0.0)
    depths = np.count_nonzero(odds >= choice.point.cut, axis=1)
    *own, usual = np.append(math.inf, cuts)[depths].tolist()
    return dict(zip(names, own, strict=True)), usual, choice


def bin_edges(rows: ScoredData) -> Floats:
    """Return the cuts at which the bins of the model end."""
    if _are_many(rows):  # Near enough, with no pass over the rows.
        quantiles = even_cuts(rows.tallied, _OF_ROWS).tolist()
    else:
        quantiles = rows.cuts_at(*normal_shares(rows.rows, _OF_ROWS) * rows.rows)
    cuts = union(spread(rows.tally.cuts, _OF_POSITIVES), quantiles, [rows.sweep.lowest])
    return cuts[np.isfinite(cuts)]


def log_odds(segments: list[Slots], cuts: Floats, rows: ScoredData, *, counted: bool) -> Floats:
    """Return the log of what flagging each bin saves over what it wastes, in each segment."""
    from scipy.optimize import isotonic_regression
    from scipy.special import logit, ndtri

    if counted:
        prices = {"tp": 0.0, "fp": 1.0, "fn": 1.0, "tn": 0.0}
        segments = [replace(slots, prices=prices) for slots in segments]  # type: ignore[arg-type]
    total = reduce(operator.add, segments)
    stakes, (saving, waste) = [Stakes.of(slots) for slots in segments], units(total)
    reached = running(total.weight)
    scales = [ndtri(np.clip(1 - (reached[:-1] + reached[1:]) / 2 / reached[-1], 1e-9, 1 - 1e-9))]
    ends = rows.direction.to_user_units(np.append(cuts[0], cuts))
    ends = (
        logit(np.clip(ends, 1e-9, 1 - 1e-9))
        if rows.is_unit_scale
        else ends / np.abs(ends).max(initial=1)
    )
    scales.append(ends[:-1] / 2 + ends[1:] / 2)
    saved, wasted = np.array([(each.saved, each.wasted) for each in stakes]).swapaxes(0, 1)
    # A class may have nothing at stake. The money must not then count as countless rows.
    size = total.positive["rows"].sum() + total.negative["rows"].sum()
    saving, waste = max(saving, saved.sum() / size / 10), max(waste, wasted.sum() / size / 10)
    members, places = _with_small_ones_pooled(segments)
    odds = mixed_model.log_odds(members @ saved / saving, members @ wasted / waste, scales)
    odds = odds[places] + math.log(saving / waste)
    # A threshold cannot pass over a bin, so the odds must not rise as the score falls.
    return np.array([isotonic_regression(own, increasing=False).x for own in odds])


def _with_small_ones_pooled(segments: list[Slots]) -> tuple[Floats, Integers]:
    """Return the segments in each group of the model, and the group of each and of an unseen one.

    The odds of a few rows would rest on single labels, and show them. So small segments make one
    group, which counts as unseen if it is small too.
    """
    sizes = np.array([slots.rows.sum() for slots in segments])
    is_small = sizes < LEAST_ROWS
    members, places = np.eye(len(sizes))[~is_small], np.cumsum(~is_small) - 1
    places[is_small] = len(members)
    if sizes[is_small].sum() >= LEAST_ROWS or not len(members):
        members = np.vstack([members, is_small])
    return members, np.append(places, len(members))


def _class_sizes(rows: Sample) -> dict[str, Floats]:
    """Return the negatives and the positives of each segment that has rows."""
    segments = rows.groups[ROLE]
    _check_size(len(segments.names))
    sizes = sums_by(2 * segments.codes + rows.labels, rows.counts, 2 * len(segments.names))
    return {
        n: own for n, own in zip(segments.names, sizes.reshape(-1, 2), strict=True) if own.any()
    }


def _check_size(segments: int) -> None:
    if segments > MOST_SEGMENTS:
        raise InputError(
            f"The column for {option('per_segment')} has more than {MOST_SEGMENTS} values. "
            "Use one with fewer, such as a region or a product."
        )


def _bins(rows: Sample, cuts: Floats) -> Integers:
    return np.minimum(bins_of(cuts, rows.scores), len(cuts) - 1)


def binned(rows: Sample, cuts: Floats) -> dict[str, Slots]:
    return counting.in_groups(rows, rows.groups[ROLE], _bins(rows, cuts), len(cuts))


def _by_odds(rows: Sample, cuts: Floats, odds: Mapping[str, Floats]) -> Sample:
    segments = rows.groups[ROLE]
    table = np.array([odds.get(name, cuts) for name in segments.names]).reshape(-1, len(cuts))
    return replace(rows, scores=table[segments.codes, _bins(rows, cuts)])
