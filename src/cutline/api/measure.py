"""One business figure for a model's scores, by which to tune or to stop training it.

A measure only scores. Its rows are a fold or a round of boosting, and skip the checks on evidence.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast, get_args

import numpy as np

from cutline.api.rows import tally
from cutline.assessment.out_of_sample import expect
from cutline.core.arguments import checks
from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.messages.wording import option
from cutline.core.money.costs import CELLS, Costs, with_range_hints
from cutline.core.money.expressions import parse
from cutline.core.numeric.arrays import Bools, Floats
from cutline.fitting.choice import require_both_classes
from cutline.fitting.fit import fit
from cutline.fitting.goal import LIMITS, Goal, Maximize, checked_limits
from cutline.fitting.rankings import fit_ranking
from cutline.metrics.registry import METRICS
from cutline.metrics.scored import ScoredData
from cutline.results.evaluation import Evaluation
from cutline.results.points import OperatingPoint, outcome_of
from cutline.results.questions import Questions
from cutline.rules.rankings import RANKINGS, RankBy
from cutline.rules.threshold import Threshold
from cutline.sources.actions import by_action
from cutline.sources.inputs import Inputs, LoadedRows, load

#: The measure of a classifier's own predictions. Every other is of scores.
OF_PREDICTIONS = "cost"
#: Each measure's argument, the metric that it reads, and the limit that its floor is.
_MEASURES: dict[str, tuple[str, str, str | None]] = {
    OF_PREDICTIONS: ("costs", "cost", None),
    "min_cost": ("costs", "cost", None),
    "recall_at_precision": ("floor", "recall", "min_precision"),
    "precision_at_recall": ("floor", "precision", "min_recall"),
    **{f"{name}_at_k": ("k", name, None) for name, m in METRICS.items() if not m.is_amount},
}
#: The metrics that have no value without costs.
_PRICED = {"cost", "value_recall"}


@dataclass(frozen=True)
class Rows:
    """Labels, with each row's weight and the columns that its costs name."""

    labels: Bools
    weights: Any
    amounts: Mapping[str, Floats]


@dataclass(frozen=True)
class Measure:
    """A metric at the best threshold within some limits, in the top k, or of predictions."""

    name: str
    costs: Costs | None
    k: float | None
    limits: Mapping[str, float] = field(default_factory=dict)
    rank_by: RankBy = "score"
    prevalence: float | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any], *, has_predictions: bool = False) -> "Measure":
        """Check the `locals()` of a scorer or a boosting metric, and return their measure."""
        name, costs, floor, k = (arguments[each] for each in ("measure", "costs", "floor", "k"))
        rank_by = arguments["rank_by"]
        offered = (each for each in _MEASURES if has_predictions or each != OF_PREDICTIONS)
        checks.choice("measure", name, tuple(offered))
        checks.choice("rank_by", rank_by, get_args(RankBy))
        if name == OF_PREDICTIONS and rank_by != "score":
            raise InputError(
                f'The measure "{name}" prices what predict does, so it ranks no rows. Leave out '
                f'{option("rank_by")}, or use "min_cost".'
            )
        needed, metric, floored = _MEASURES[name]
        bounds = checked_limits(arguments)
        given = {"costs": costs, "floor": floor, "k": k}
        used = {metric, *(LIMITS[each].metric.name for each in bounds)}
        wanted = {needed, "costs"} if rank_by != "score" or used & _PRICED else {needed}
        if {each for each, value in given.items() if value is not None} != wanted:
            takes = " and ".join(f"{each}=" for each in sorted(wanted, reverse=True))
            raise InputError(f'Here the measure "{name}" takes {takes}, and no other of the three.')
        if costs and any(np.ndim(getattr(costs, cell)) for cell in CELLS):
            message = (
                "A measure sees one set of rows at a time, so it cannot hold one cost a row. Name "
                'the cost, as in Costs(fn="amount", fp=5), and pass amount with the rows.'
            )
            raise InputError(with_range_hints(message, vars(costs).values()))
        if clash := next((each for each in bounds if k is not None or each == floored), None):
            raise InputError(f"{needed}= already sets that bound. Leave out {option(clash)}.")
        if floored:
            bounds[floored] = checks.share("floor", floor)
        size = None if k is None else checks.amount("k", k, zero=False)
        return cls(name, costs, size, bounds, rank_by, arguments["prevalence"])

    @property
    def sign(self) -> int:
        """1 if more of the measure is better, and otherwise -1."""
        return int(METRICS[self._metric].sign)

    def of_scores(self, rows: Rows, scores: Floats) -> float:
        """Return the measure for some scores, or its worst value if the limits cannot be met."""
        data = self._tallied(rows, scores)
        if self.k is not None:
            if self.rank_by != "score":
                data = self._tallied(rows, self._ranked(rows, scores, data))
            evaluation = Evaluation(data, Questions())
            return self._read(evaluation.top_k(self.k), evaluation)
        evaluation, floored = Evaluation(data, Questions()), _MEASURES[self.name][2]
        if self.rank_by == "score" and set(self.limits) <= {floored}:
            # Unlike `decide`, the evaluation's own question also takes a fold of one class.
            return self._read(getattr(evaluation, self.name)(*self.limits.values()), evaluation)
        goal = Goal(self.limits, cast(Maximize, self._metric) if floored else None, exact=True)
        require_both_classes(data)
        try:
            best = fit(self._form(data), goal, data)
        except InfeasibleError:
            return self._read(None, evaluation)
        return self._read(outcome_of(expect(best, 0).performance), evaluation)

    def of_flags(self, rows: Rows, flagged: Bools) -> float:
        """Return the measure for rows that are already flagged or passed."""
        evaluation = Evaluation(self._tallied(rows, flagged.astype(np.float64)), Questions())
        point = evaluation.at(1)
        met = all(LIMITS[name].met(point, value) for name, value in self.limits.items())  # type: ignore[arg-type]
        return self._read(point if met else None, evaluation)

    @property
    def _metric(self) -> str:
        return _MEASURES[self.name][1]

    def _tallied(self, rows: Rows, scores: Floats) -> ScoredData:
        inputs: Inputs = {"weights": rows.weights, "prevalence": self.prevalence}
        return tally(self._loaded(rows, scores, inputs))

    def _loaded(self, rows: Rows, scores: Floats, inputs: Inputs) -> LoadedRows:
        roles = {"label": rows.labels, "score": scores}
        return load(roles, by_action(self.costs), {**inputs, "data": dict(rows.amounts)})

    def _form(self, data: ScoredData) -> Threshold:
        return Threshold(RANKINGS[self.rank_by].for_rows(data.origin))

    def _ranked(self, rows: Rows, scores: Floats, data: ScoredData) -> Floats:
        ranking, _ = fit_ranking(self._form(data), Goal(), data)
        every_row = self._loaded(rows, scores, {})  # Unweighted, so that rows of weight 0 stay.
        return ranking.values(every_row.source.collect("a measure"))

    def _read(self, point: OperatingPoint | None, evaluation: Evaluation) -> float:
        value = float(getattr(point, self._metric, math.nan))
        if not math.isnan(value):
            return value
        if self._metric != "cost":
            return float(min(METRICS[self._metric].range, key=lambda end: self.sign * end))
        # Infinity would spoil every mean. This is no less than flagging all, or nothing, costs.
        ends = (evaluation.at(threshold).cost or 0.0 for threshold in (-math.inf, math.inf))
        return float(sum(ends) - (evaluation.min_cost().cost or 0.0))


def cost_names(costs: Costs | None, columns: Any = ()) -> list[str]:
    """Return the names of the row costs. One of `columns` is a name even if it looks like a sum."""
    given = [getattr(costs, cell) for cell in CELLS] if costs else []
    texts = (cost for cost in given if isinstance(cost, str))
    terms = (term for text in texts for term in parse(text, lambda name: name in columns).terms)
    return list(dict.fromkeys(str(term.column) for term in terms))
