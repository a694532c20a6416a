"""Reading labels into two classes, and reweighting those to a known prevalence."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.numeric.arrays import Bools, Floats
from cutline.core.numeric.threads import over_blocks
from cutline.core.rows.labels import LabelRule
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.sources.columns import Column


class Labels(NamedTuple):
    """Which rows are positive, how often each label occurs, and which rows have none."""

    positive: Bools
    counts: dict[object, int]
    missing: Bools | None = None


def read_labels(column: Column, rule: LabelRule) -> Labels:
    """Classify every row by the rule."""
    if isinstance(column, np.ndarray):
        return _binary_numbers(column, rule) or _any_numbers(column, rule)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    counts = dict(column.drop_nulls().alias("label").value_counts().iter_rows())
    positives = [label for label in _most_common(counts) if rule.is_positive(label)]
    positive = column.is_in(positives).fill_null(False).to_numpy()
    return Labels(positive, _most_common(counts), column.is_null().to_numpy())


def read_known_labels(column: Column, rule: LabelRule, unknown: Bools) -> Labels:
    """Classify the rows whose outcome is known. The others count as negative, whatever they say."""
    known = np.flatnonzero(~unknown)
    found = read_labels(column[known], rule)
    positive, missing = np.zeros((2, len(column)), dtype=bool)
    positive[known] = found.positive
    missing[known] = False if found.missing is None else found.missing
    return Labels(positive, found.counts, missing)


def _most_common(counts: dict[Any, int]) -> dict[object, int]:
    """Keep the commonest labels of a column that is plainly not labels, to refuse it quickly."""
    return dict(sorted(counts.items(), key=lambda item: -item[1])[:10_000])


def _binary_numbers(column: NDArray[Any], rule: LabelRule) -> Labels | None:
    """Read a column of just two numbers without sorting it. For any other, return `None`."""
    some = column[:: len(column) // 4096 + 1]
    seen = [some.min().item(), some.max().item()] if len(some) else []
    positives = [value for value in seen if rule.is_positive(value)] or [1]
    negatives = [value for value in seen if not rule.is_positive(value)] or [0]
    if not rule.is_positive(positives[0]) or rule.is_positive(negatives[0]):
        return None
    yes, no = column.dtype.type(positives[0]), column.dtype.type(negatives[0])
    as_given = column.dtype == bool and bool(yes)
    positive = column if as_given else np.empty(len(column), dtype=bool)

    def work(block: slice) -> tuple[Any, Any]:
        if as_given:
            hits = np.count_nonzero(column[block])
            return hits, len(column[block]) - hits
        hits = np.count_nonzero(np.equal(column[block], yes, out=positive[block]))
        return hits, np.count_nonzero(column[block] == no)

    totals = [int(sum(each)) for each in zip(*over_blocks(work, len(column)), strict=True)]
    if sum(totals) < len(column):
        return None
    counts = zip((yes.item(), no.item()), totals, strict=True)
    return Labels(positive, {label: rows for label, rows in counts if rows})


def _any_numbers(column: NDArray[Any], rule: LabelRule) -> Labels:
    missing = np.isnan(column)
    values, rows = np.unique(column[~missing], return_counts=True)
    counts = _most_common(dict(zip(values.tolist(), rows.tolist(), strict=True)))
    positives = np.array([label for label in counts if rule.is_positive(label)], column.dtype)
    return Labels(np.isin(column, positives), counts, missing)


def read_blocked(column: Column, role: str, name: str) -> Labels:
    """Return which rows have no outcome, from a column of the "blocked" or the "observed" ones."""
    rule = LabelRule.of()
    marked = read_labels(column, rule)
    try:
        rule.check(marked.counts, name)
    except InputError as error:
        raise InputError(
            f"{error.cause}\nSay which rows were {role} with 1 and 0, or yes and no."
        ) from None
    return marked if role == "blocked" else marked._replace(positive=~marked.positive)


def propensity_faults(propensities: Floats, blocked: Bools) -> dict[tuple[str, str], Bools]:
    """Return the rows whose propensity is outside 0 to 1, or contradicts `blocked`."""
    return {
        ("propensity", "out of range"): (propensities < 0) | (propensities > 1),
        ("propensity", "0 but observed"): (propensities == 0) & ~blocked,
        ("propensity", "1 but unobserved"): (propensities == 1) & blocked,
    }


def restated(source: Source, prevalence: float) -> Source:
    """Weigh the negatives up or down until the positives are this share of the rows."""
    negatives, positives = source.total(
        lambda sample: np.bincount(sample.labels, sample.row_weights, 2)
    )
    if not (positives and negatives):
        raise InputError(f"{option('prevalence')} needs rows of both classes, and these have one.")
    factor = positives * (1 - prevalence) / (prevalence * negatives)
    return source.map(partial(_reweighted, factor=factor))


def _reweighted(sample: Sample, factor: float) -> Sample:
    return replace(sample, weights=sample.unit_weights * np.where(sample.labels, 1.0, factor))
