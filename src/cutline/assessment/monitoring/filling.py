"""Filling in the labels that are not in, each as its chance of being positive."""

from dataclasses import replace

import numpy as np

from cutline.assessment.monitoring.corrections import Corrections
from cutline.core.money.costs import TWO_CLASSES
from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.rows.sample import Sample
from cutline.rules.least_cost import class_scores


def with_chances(corrections: Corrections, rows: Sample) -> Sample:
    """Return rows in which each label that is still open is a share of a positive."""
    chances = corrections.open(rows).chances
    weights = np.where(chances > 0, chances, 1)
    classes = None if rows.classes is None else rows.classes * rows.labels
    return replace(rows, labels=chances > 0, label_weights=weights, classes=classes)


def in_lines(rows: Sample) -> Sample:
    """Split each row that is positive in part into a line for each class, with its share."""
    positive = rows.positive_shares
    shares = np.vstack([1 - positive, positive * class_shares(rows)])
    own, classes = np.nonzero(shares.T > 0)
    lines = rows[own]
    return replace(
        lines,
        labels=classes > 0,
        classes=None if rows.classes is None else classes.astype(np.int8),
        counts=lines.observations * shares[classes, own],
        # Unit weights mark the labels as estimated, so that intervals take in their error.
        label_weights=np.ones(len(own)),
        label_offsets=np.zeros(len(own)),
    )


def class_shares(rows: Sample) -> Floats:
    """Return each positive class's share of a row if it is positive: as known, or as scored."""
    if rows.costs is None or rows.costs.classes == TWO_CLASSES:
        return np.ones((1, len(rows)))
    scores, codes = class_scores(rows, rows.costs.classes[1:]), rows.class_codes
    by_score = np.nan_to_num(ratio(scores, scores.sum(axis=0)), nan=1 / len(scores))
    return np.where(codes > 0, np.equal.outer(np.arange(1, len(scores) + 1), codes), by_score)
