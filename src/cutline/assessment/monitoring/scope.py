"""Which rows a review reports on, and which of them the policy's own model scored."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cutline.core.numeric.arrays import Bools, Integers
from cutline.core.rows.as_of import DAY, AsOf
from cutline.core.rows.origin import EARLIER_SCORE
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.metrics.scored import ScoredData

#: The role of a log's column of policy ids.
POLICY = "policy"
#: The number of the model that the policy under review was made for.
OWN_MODEL = 0


@dataclass(frozen=True)
class Scope:
    """The rows that are reported, and the model behind each row's score."""

    #: The first moment that is reported. Older rows only lend evidence.
    since: AsOf | None = None
    #: The model of each logged policy id. Any other row is of the policy's own model.
    models: Mapping[str, int] = field(default_factory=dict)
    #: The model of the rows that hold only an earlier model's column, if there are any.
    earlier: int | None = None

    @property
    def model_count(self) -> int:
        """How many models the rows may have been scored by."""
        return max([*self.models.values(), self.earlier or OWN_MODEL]) + 1

    def is_reported(self, rows: Sample) -> Bools:
        """Return the rows that the figures are for."""
        if self.since is None:
            return np.ones(len(rows), dtype=bool)
        return np.asarray(self.since.ages(rows.when) <= 0 * DAY)

    def model_of(self, rows: Sample) -> Integers:
        """Return the number of the model that scored each row."""
        if self.model_count == 1:
            return np.full(len(rows), OWN_MODEL)
        ids = rows.groups[POLICY]
        models = np.array([self.models.get(name, OWN_MODEL) for name in ids.names], np.intp)
        if self.earlier is None:
            return models[ids.codes]
        return np.where(has_earlier_score(rows), self.earlier, models[ids.codes])

    def is_of_model(self, model: int, rows: Sample) -> Bools:
        """Return the rows that one model scored."""
        return np.asarray(self.model_of(rows) == model)

    def reported(self, data: ScoredData) -> ScoredData | None:
        """Return the rows that the figures are for, if there are any."""
        return data if self.since is None else subset(data, self.is_reported)

    def of_model(self, data: ScoredData, model: int = OWN_MODEL) -> ScoredData | None:
        """Return the rows that one model scored, if there are any."""
        return data if self.model_count == 1 else subset(data, partial(self.is_of_model, model))


def has_earlier_score(rows: Sample) -> Bools:
    """Return the rows whose score is blank, and was taken from an earlier model's column."""
    return rows.groups[EARLIER_SCORE].are(True)


def kept_rows(test: Callable[[Sample], Bools], rows: Sample) -> Sample:
    """Return the rows of a batch that pass a test."""
    kept = test(rows)
    return rows if kept.all() else rows[np.flatnonzero(kept)]


def subset(data: ScoredData, test: Callable[[Sample], Bools]) -> ScoredData | None:
    """Return the rows that pass a test, if any does."""
    source = data.source.map(partial(kept_rows, test))
    return data.over(source) if source.total(len) else None


def logged_ids(source: Source) -> set[str]:
    """Return the policy ids that a log holds."""
    return source.fold(lambda rows: set(rows.groups[POLICY].members()), operator.or_)
