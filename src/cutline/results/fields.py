"""The tables that one field or another expects of an answer. Each is worked out when asked for."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from cutline.assessment.tables import cutoffs
from cutline.assessment.tables.cutoffs import RISKS, Cutoff, NetBenefit
from cutline.assessment.tables.parity import Group
from cutline.assessment.tables.reliability import ScoreReliability, score_reliability
from cutline.core.arguments import checks
from cutline.core.output.result import Result, plain
from cutline.metrics.curve import Curve
from cutline.metrics.disclosure import rows_are_hidden
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point
from cutline.results.context import Context
from cutline.results.points import OperatingPoint

Field = Literal["clinic", "lending", "budget"]
DIAGNOSTIC = ("recall", "specificity", "precision", "npv", "lr_positive", "lr_negative", "youden")


def checked_fields(show: Field | Iterable[Field]) -> tuple[Field, ...]:
    """Return the fields whose tables a user asked to see."""
    asked = tuple(show) if isinstance(show, Iterable) and not isinstance(show, str) else (show,)
    for name in asked:
        checks.choice("show", name, get_args(Field))
    return tuple(name for name in get_args(Field) if name in asked)


@dataclass(frozen=True)
class Diagnostics(Result):
    """A diagnostic test's standard measures at one threshold, with 95% intervals."""

    threshold: float
    measures: Mapping[str, Estimate]


@dataclass(frozen=True, eq=False)
class FieldContext:
    """What a presenter needs for the tables of a clinic, a lender and a budget."""

    #: The rows by their scores, whatever the answer ranks them by.
    _data: ScoredData
    #: The fields whose tables are printed, and put on the page. JSON has them all.
    shown: tuple[Field, ...]
    #: The thresholds on scores that the answer is about, and those at which a page is exact.
    marked: tuple[float, ...]
    reported: tuple[float, ...]
    #: What the answer's own rule does on these rows, and what today's threshold does.
    point: OperatingPoint | None
    today: OperatingPoint | None = None

    @property
    def by_score(self) -> Context:
        """What a presenter may know of the rows, in the order of their scores."""
        return Context(self._data)

    @property
    def why_no_decision_curve(self) -> str | None:
        """Why the scores have no net benefit, if they have none."""
        return None if self._data.are_probabilities else cutoffs.why_no_net_benefit(self._data)

    def shown_cutoffs(self, table: tuple[Cutoff, ...]) -> tuple[Cutoff, ...]:
        """Return a table of cut-offs or, in a page, the nearest thresholds of its own curve."""
        if not rows_are_hidden():
            return table
        curve, to_cut = self._page_curve, self._data.direction.from_user_units
        approved = 1 - curve.counts.alert_rate
        exact = {curve.shown(threshold): threshold for threshold in self.marked}
        near = {
            int(np.abs(approved - row.approval_rate).argmin())
            for row in table
            if row.threshold not in self.marked
        }
        near.update(np.flatnonzero(np.isin(curve.thresholds, list(exact))).tolist())
        thresholds = [exact.get(each, each) for each in curve.thresholds.tolist()]
        points = [Point(to_cut(thresholds[at]), curve.counts[at]) for at in sorted({0, *near})]
        return cutoffs.cutoffs_at(self._data, points)

    def shown_risks(self, risks: Iterable[float] = RISKS) -> list[float]:
        """Return some probabilities or, in a page, the nearest thresholds of its own curve."""
        if not rows_are_hidden():
            return list(risks)
        curve = self._page_curve
        held = curve.thresholds[(curve.thresholds > 0) & (curve.thresholds < 1)]
        if not len(held):
            return []
        return sorted({float(held[np.abs(held - curve.shown(risk)).argmin()]) for risk in risks})

    @cached_property
    def _page_curve(self) -> Curve:
        return self._data.page_curve(self.reported)


class FieldTables:
    """The tables that an evaluation and a decision both have."""

    @property
    @abstractmethod
    def _scored(self) -> ScoredData:
        """The rows, by their scores."""

    @property
    @abstractmethod
    def _marked(self) -> tuple[float, ...]:
        """The thresholds on scores that the answer is about."""

    @property
    @abstractmethod
    def _fields(self) -> FieldContext:
        """What a presenter needs for the tables."""

    @property
    @abstractmethod
    def diagnostics(self) -> tuple[Diagnostics, ...]:
        """Sensitivity, specificity, predictive values, likelihood ratios and Youden's J."""

    @property
    @abstractmethod
    def groups(self) -> tuple[Group, ...]:
        """Each segment of `by`: its size, its alert rate, and its pass rate against the highest."""

    @cached_property
    def reliability(self) -> ScoreReliability | None:
        """How sound the scores are as probabilities, if they are any."""
        return score_reliability(self._scored) if self._scored.are_probabilities else None

    @cached_property
    def cutoffs(self) -> tuple[Cutoff, ...]:
        """The approval rate, the bad rate among the approved and the cost, by score band."""
        return cutoffs.cutoff_table(self._scored, self._marked)

    def decision_curve(self, thresholds: Iterable[float] = RISKS) -> tuple[NetBenefit, ...]:
        """Return the net benefit at each probability, beside treating all and treating none."""
        risks = [checks.share("thresholds", risk, ends=False) for risk in thresholds]
        return cutoffs.decision_curve(self._scored, risks)

    def _tables(self) -> dict[str, Any]:
        names = ("diagnostics", "reliability", "cutoffs", "groups")
        curve = self.decision_curve() if self._scored.are_probabilities else None
        return dict(plain({**{n: getattr(self, n) for n in names}, "decision_curve": curve}))


def fields_of(answer: FieldTables) -> FieldContext:
    """Return what a presenter needs for an answer's tables, as `context_of` does for the rest."""
    return answer._fields
