"""How a model does on each fold of a cross-validation."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.assessment.groups import by_group
from cutline.assessment.performance import Performance
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.output.result import Result
from cutline.core.rows.sample import Sample
from cutline.metrics.scored import ScoredData

ROLE = "cv_fold"
MOST_FOLDS = 100


@dataclass(frozen=True)
class Fold(Result):
    """One fold's areas and, where the model has a rule, what that one rule does there."""

    fold: str
    rows: float
    positives: float
    roc_auc: float
    average_precision: float
    cost: float | None
    recall: float | None
    precision: float | None
    specificity: float | None


def by_fold(data: ScoredData, rule: Performance | None) -> tuple[Fold, ...]:
    """Return each fold's figures, or none if the rows have no folds."""
    if ROLE not in data.origin.columns:
        return ()
    names = data.source.fold(_names, operator.or_)
    if not 2 <= len(names) <= MOST_FOLDS:
        raise InputError(
            f"The column for {option('folds')} must have from 2 to {MOST_FOLDS} values, and it has "
            f"{len(names):,}. Give the fold in which each row was scored."
        )
    under = by_group(rule.cases, lambda rows: rows.groups[ROLE], rule.flags) if rule else {}

    def fold(name: str) -> Fold:
        own = data.over(data.source.map(partial(_in_fold, name=name)))
        figures = dict.fromkeys(("cost", "recall", "precision", "specificity"))
        for measure in figures if name in under else ():
            if measure != "cost" or data.origin.costs:
                figures[measure] = float(getattr(under[name].counts, measure))
        areas = own.area("roc_auc"), own.area("average_precision")
        return Fold(name, own.rows, own.positives, areas[0], areas[1], **figures)

    return tuple(map(fold, sorted(names, key=lambda name: (len(name), name))))


def _names(rows: Sample) -> set[str]:
    folds = rows.groups[ROLE]
    return {folds.names[code] for code in np.unique(folds.codes).tolist()}


def _in_fold(rows: Sample, name: str) -> Sample:
    folds = rows.groups[ROLE]
    return rows[np.flatnonzero(np.array([own == name for own in folds.names], bool)[folds.codes])]
