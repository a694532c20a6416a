"""Whether the user's own thresholds, costs and places fit the rows."""

import math

import numpy as np

from cutline.assessment.assess import assess
from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import amount, typed
from cutline.core.messages.wording import counted, option
from cutline.core.rows.sample import Sample
from cutline.evidence.check import Outcomes, check
from cutline.evidence.inspection import Inspection
from cutline.metrics.clusters import FEW_CLUSTERS
from cutline.rules.rankings import ByScore


@check("few clusters")
def few_clusters(rows: Inspection) -> Outcomes:
    """Warn if a class lies in too few clusters for its intervals to be trusted."""
    data = rows.data
    if not (data.is_clustered and data.has_both_classes and min(data.clusters) < FEW_CLUSTERS):
        return
    few = min(data.clusters)
    rarer = "positive" if few == data.clusters[0] else "negative"
    effect = "rough, and may be too narrow" if few > 1 else "undefined"
    yield Caveat(
        f"The {rarer}s lie in only {counted(few, 'cluster')}. With under {FEW_CLUSTERS}, intervals "
        f"and guarantees are {effect}."
    )


@check("a hit costs more than a miss")
def hits_cost_more(rows: Inspection) -> Outcomes:
    """Warn of a gain that may have been given as a cost."""
    ends = rows.data.sweep.ends
    if rows.data.prices and ends.spent("tp")[1] > ends.spent("fn")[0]:
        yield Caveat(
            "A hit costs more than a miss here, so catching positives does not pay. A gain is a "
            'negative cost, such as -20 or "value*-1".'
        )


@check("threshold in other units")
def off_the_scale(rows: Inspection) -> Outcomes:
    """Warn of a threshold that seems to be in other units than what it is set against."""
    low, high = (0, 1) if rows.data.is_unit_scale else rows.data.span
    for threshold in rows.question.thresholds:
        if math.isfinite(threshold) and not low <= threshold <= high:
            yield Caveat(
                f"The scores lie from {typed(low)} to {typed(high)}, and {typed(threshold)} is "
                "outside that. Give a threshold in the scores' own units."
            )
    if 0 < (rows.question.saving_threshold or 0) < 1:
        by_loss = option("rank_by", "expected-loss")
        yield Caveat(f"With {by_loss}, the threshold is money, not a score.")


@check("float32 scores")
def rounded_away(rows: Inspection) -> Outcomes:
    """Warn of a threshold that misses float32 scores which print as the threshold itself."""
    data, thresholds = rows.data, rows.question.thresholds
    with np.errstate(over="ignore"):
        cuts = np.array([data.direction.from_user_units(each) for each in thresholds])
        narrow, lowest = cuts.astype(np.float32), np.float32(data.sweep.lowest)
    if float(lowest) != data.sweep.lowest or not (narrow < cuts).any():
        return

    def missed(some: Sample) -> np.ndarray:
        if some.scores.dtype != np.float32:
            return np.zeros(len(cuts))
        return np.array([np.count_nonzero(some.scores == each) for each in narrow])

    counts = data.source.total(missed) * (narrow < cuts)
    for threshold, held, count in zip(thresholds, narrow, counts, strict=True):
        if count:
            yield Caveat(
                f"The scores are float32, so {typed(threshold)} misses {counted(count, 'row')} "
                "whose score prints as that. To flag them, use "
                f"{typed(data.direction.to_user_units(float(held)))}."
            )


@check("places of unlabelled rows")
def unlabelled_places(rows: Inspection) -> Outcomes:
    """Warn if rows that were dropped for want of a label would have been checked."""
    ks, queue = rows.question.top_k, rows.question.queue
    if not (ks or queue) or (marked := rows.loaded.unlabelled_rows()) is None:
        return
    unlabelled = rows.given.over(marked)  # They are its positives.
    tops = zip(ks, unlabelled.top_k(*ks) if ks else (), strict=True)
    held = {f"the top {amount(k)}": top.counts.tp for k, top in tops}
    if queue:
        by_score = queue.with_ranking(ByScore.for_rows(rows.origin))
        held["the queue, going by score"] = assess(by_score, unlabelled).counts.tp
    for where, places in held.items():
        if places:
            yield Caveat(
                f"Rows with no label held {amount(float(places))} of the places in {where}. They "
                "were dropped, so rows that score lower are counted in their place."
            )
