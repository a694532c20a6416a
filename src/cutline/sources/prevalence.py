"""Restating a down-sampled test set at the real base rate."""

from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.errors import InputError, option
from cutline.core.sample import Sample
from cutline.core.source import Source


def restated(source: Source, prevalence: float) -> Source:
    """Weigh the negatives up or down until the positives are this share of the rows."""
    negatives, positives = source.total(
        lambda sample: np.bincount(sample.labels, sample.row_weights, 2)
    )
    if not (positives and negatives):
        raise InputError(f"{option('prevalence')} needs rows of both classes, and these have one.")
    factor = positives * (1 - prevalence) / (prevalence * negatives)
    return source.map(partial(_reweighed, factor=factor))


def _reweighed(sample: Sample, factor: float) -> Sample:
    return replace(sample, weights=sample.unit_weights * np.where(sample.labels, 1.0, factor))
