"""Notes on what a question's answer would be but for dropped rows or for rounding."""

import math
from collections.abc import Sequence

import numpy as np

from cutline.assessment.assess import assess
from cutline.core.errors import counted
from cutline.core.numbers import amount, typed
from cutline.core.sample import Sample
from cutline.metrics.scored import ScoredData
from cutline.rules.rule import Rule
from cutline.sources.inputs import LoadedRows


def cautioned(
    data: ScoredData, loaded: LoadedRows, thresholds: Sequence[float], top_k: Sequence[float]
) -> ScoredData:
    """Return the rows with the notes that these thresholds and these top k need."""
    if not (thresholds or top_k):
        return data
    notes = [
        *_unlabelled_places(data, loaded, top_k),
        *_rounded_away(data, thresholds),
        *_off_the_scale(data, thresholds),
    ]
    return data.noted(*notes)


def queue_cautioned(data: ScoredData, loaded: LoadedRows, rule: Rule) -> ScoredData:
    """Return the rows with a note, if some that were dropped would have been checked."""
    if (marked := _unlabelled(data, loaded)) and (held := assess(rule, marked).counts.tp):
        return data.noted(_held(float(held), "the queue"))
    return data


def _unlabelled_places(data: ScoredData, loaded: LoadedRows, ks: Sequence[float]) -> list[str]:
    if not ks or not (marked := _unlabelled(data, loaded)):
        return []
    tops = zip(ks, marked.top_k(*ks), strict=True)
    return [_held(float(top.counts.tp), f"the top {amount(k)}") for k, top in tops if top.counts.tp]


def _unlabelled(data: ScoredData, loaded: LoadedRows) -> ScoredData | None:
    """Return all the rows, with any that were dropped for want of a label as the positives."""
    if loaded.unlabelled and ("label", "missing") in loaded.report().faults:
        return data.over(loaded.unlabelled())
    return None


def _held(places: float, where: str) -> str:
    return (
        f"Rows with no label held {amount(places)} of the places in {where}. They were dropped, "
        "so rows that score lower are counted in their place."
    )


def _off_the_scale(data: ScoredData, thresholds: Sequence[float]) -> list[str]:
    """Name the thresholds that seem to be in other units than the scores."""
    low, high = (0, 1) if data.is_unit_scale else data.span
    return [
        f"The scores lie from {typed(low)} to {typed(high)}, and {typed(threshold)} is outside "
        "that. Give a threshold in the scores' own units."
        for threshold in thresholds
        if math.isfinite(threshold) and not low <= threshold <= high
    ]


def _rounded_away(data: ScoredData, thresholds: Sequence[float]) -> list[str]:
    """Name the thresholds that miss float32 scores which print as the threshold itself."""
    with np.errstate(over="ignore"):
        cuts = np.array([data.direction.turn(each) for each in thresholds])
        narrow, lowest = cuts.astype(np.float32), np.float32(data.sweep.lowest)
    if float(lowest) != data.sweep.lowest or not (narrow < cuts).any():
        return []

    def missed(rows: Sample) -> np.ndarray:
        if rows.scores.dtype != np.float32:
            return np.zeros(len(cuts))
        return np.array([np.count_nonzero(rows.scores == each) for each in narrow])

    counts = data.source.total(missed) * (narrow < cuts)
    return [
        f"The scores are float32, so {typed(threshold)} misses {counted(rows, 'row')} whose score "
        f"prints as that. To flag them, use {typed(data.direction.turn(float(held)))}."
        for threshold, held, rows in zip(thresholds, narrow, counts, strict=True)
        if rows
    ]
