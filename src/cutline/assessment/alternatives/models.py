"""Whether two models can be told apart on the same rows."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cutline.assessment.gain import gain, gain_at_equal_alerts
from cutline.assessment.out_of_sample import OutOfSample
from cutline.core.messages.wording import quote
from cutline.core.numeric.arrays import Floats
from cutline.core.output.result import Result
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Step
from cutline.metrics import paired
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate, t_score, widened, z_score
from cutline.metrics.intervals import percentile
from cutline.metrics.paired import Contrast
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import best, pick
from cutline.metrics.top_k import TopRows

#: With fewer rows of a class than this, the intervals are too rough to rest a verdict on.
_FEWEST = 10


@dataclass(frozen=True)
class Contender:
    """A model at the alerts that all are given and, if there is a goal, under its own rule."""

    name: str
    #: Its name as a sentence gives it.
    title: str
    data: ScoredData
    top: TopRows
    rule: OutOfSample | None
    #: Some of its figures on each fold of a cross-validation, by measure.
    by_fold: Mapping[str, Floats]


@dataclass(frozen=True)
class Difference(Result):
    """Model `a` minus model `b`, with paired 95% intervals. `cost` is of the expected costs."""

    a: str
    b: str
    roc_auc: Contrast
    average_precision: Estimate
    pr_auc: Estimate
    recall: Estimate
    cost: Estimate | None
    verdict: str
    #: Under the models' own rules, the measure that those make the most of, if it is not cost.
    maximized: Estimate | None = None
    #: The mean over the folds of a cross-validation, allowing for their overlap.
    across_folds: Mapping[str, Estimate] = field(default_factory=dict)


def _reversed(pair: Difference) -> Difference:
    """Return model `b` minus model `a`."""
    auc = pair.roc_auc
    return Difference(
        a=pair.b,
        b=pair.a,
        roc_auc=replace(auc, **asdict(auc.times(-1)), z=0.0 - auc.z),
        average_precision=pair.average_precision.times(-1),
        pr_auc=pair.pr_auc.times(-1),
        recall=pair.recall.times(-1),
        cost=pair.cost and pair.cost.times(-1),
        verdict=pair.verdict,
        maximized=pair.maximized and pair.maximized.times(-1),
        across_folds={name: each.times(-1) for name, each in pair.across_folds.items()},
    )


@dataclass(frozen=True, eq=False)
class Pair:
    """Model `a` against model `b`. Each part is worked out when it is first needed."""

    #: The two are in the order of their names, as the resampling draws in order.
    a: Contender
    b: Contender
    #: Whether the user gave them the other way round.
    is_swapped: bool
    #: The measure that decides, in a field of so many pairs.
    measure: str
    pairs: int
    seed: int

    @classmethod
    def of(cls, a: Contender, b: Contender, measure: str, pairs: int, seed: int) -> "Pair":
        """Set two models against each other, so that their order changes no figure."""
        is_swapped = b.name < a.name
        first, second = (b, a) if is_swapped else (a, b)
        return cls(first, second, is_swapped, measure, pairs, seed)

    @property
    def difference(self) -> Difference:
        """Every figure of the model that was given first, less the other's."""
        own = Difference(
            self.a.name,
            self.b.name,
            self._auc,
            **{name: self._of_area(name) for name in AREAS if name != "roc_auc"},
            recall=self._recall,
            cost=self.cost,
            verdict=self.verdict,
            maximized=self._maximized,
            across_folds=self.folds,
        )
        return _reversed(own) if self.is_swapped else own

    @cached_property
    def lead(self) -> int:
        """1 if `a` is clearly better among all the pairs, -1 if `b` is, and otherwise 0."""
        return self._clear(self._maximized or self.cost or self._auc, self.measure)

    @cached_property
    def cost(self) -> Estimate | None:
        """What `a` costs more on new data, where there are costs."""
        a, b = self.a, self.b
        if not (a.rule and b.rule and a.data.origin.costs):
            return None
        return gain(a.rule, b.rule, "cost", seen_before=paired.scored_by(a.name))

    @cached_property
    def folds(self) -> dict[str, Estimate]:
        """The mean differences over the folds of a cross-validation, by measure."""
        theirs = self.b.by_fold
        return {name: across_folds(own - theirs[name]) for name, own in self.a.by_fold.items()}

    @cached_property
    def verdict(self) -> str:
        """Which is better, or that the data cannot tell."""
        a, b, lead = self.a, self.b, self.lead
        if self._maximized:
            return _verdict_on(self.measure, a.title, b.title, lead)
        if a.rule and not a.rule.fit.rule.is_one_threshold and self.cost:
            return _verdict_on_cost(quote(a.title), quote(b.title), lead)
        auc = self._clear(self._auc, "roc_auc")
        # The same alerts are shared out over all the rows, so the folds cannot vouch for recall.
        is_recall_said = not (self.folds or (self.cost and (auc or lead)))
        recall = self._clear(self._recall, "recall") if is_recall_said else 0
        return _verdict(quote(a.title), quote(b.title), auc, recall, lead if self.cost else None)

    def _clear(self, estimate: Estimate, name: str) -> int:
        """A difference must be clear on the rows, and on the folds where there are any."""
        if min(self.a.data.observed) < _FEWEST:
            return 0
        found = {sign(each, self.pairs) for each in (estimate, self.folds.get(name, estimate))}
        return (-1 if name == "cost" else 1) * found.pop() if len(found) == 1 else 0

    @property
    def _as_b(self) -> Step[Sample]:
        return paired.scored_by(self.b.name)

    @cached_property
    def _auc(self) -> Contrast:
        return paired.delong(self.a.data, self.b.data, self._as_b)

    @cached_property
    def _recall(self) -> Estimate:
        return gain_at_equal_alerts(self.b.top, self.a.top, self.a.data, self._as_b, self.seed)

    @cached_property
    def _maximized(self) -> Estimate | None:
        a, b, name = self.a.rule, self.b.rule, self.measure
        if not (a and b) or name in ("cost", "roc_auc"):
            return None
        if a.fit.goal.maximize:
            # `gain` holds both thresholds still. Here the limits move them from file to file, by
            # more than the disputed rows vary, so each copy of the rows chooses its own.
            return self._resampled("maximized", a.mean(name) - b.mean(name))
        return gain(b, a, name, seen_before=self._as_b)

    def _of_area(self, name: str) -> Estimate:
        a, b = self.a.data, self.b.data
        return widened(self._resampled(name, a.area(name) - b.area(name)), a.widening(name))

    def _resampled(self, name: str, value: float) -> Estimate:
        return percentile(value, value + self._errors[name], 0.95, (-np.inf, np.inf))

    @cached_property
    def _errors(self) -> dict[str, Floats]:
        """How far each bootstrap copy's differences are from the original's."""
        a, b = self.a, self.b
        sides = paired.bootstrap(a.data, b.data, self._as_b, a.data.resampling(self.seed))
        of_a, of_b = _errors(sides[0], a, self.measure), _errors(sides[1], b, self.measure)
        inflation = sides[0].bins.inflation(0.95)
        return {name: inflation * (of_a[name] - of_b[name]) for name in of_a}


def across_folds(gaps: Floats) -> Estimate:
    """Return the mean of the folds' differences, by the corrected resampled t-test.

    The folds' models were trained on mostly the same rows, so their results are alike, and the
    plain variance of their mean is too small (Nadeau and Bengio 2003).
    """
    gaps = gaps[~np.isnan(gaps)]
    if (folds := len(gaps)) < 2:
        return Estimate(float(gaps[0]) if folds else math.nan, math.nan, math.nan)
    variance = float(np.var(gaps, ddof=1)) * (1 / folds + 1 / (folds - 1))
    mean, margin = float(gaps.mean()), t_score(0.95, folds - 1) * math.sqrt(variance)
    return Estimate(mean, mean - margin, mean + margin)


def sign(difference: Estimate, pairs: int = 1) -> int:
    """Return 1 if the difference is clearly above zero, -1 if clearly below, and otherwise 0.

    Among several pairs, the interval is first widened by Bonferroni's correction.
    """
    value, wider = difference.value, z_score(1 - 0.05 / pairs) / z_score(0.95)
    low, high = (value + wider * (end - value) for end in (difference.low, difference.high))
    return int(low > 1e-12) - int(high < -1e-12)


def _errors(side: paired.Side, model: Contender, measure: str) -> dict[str, Any]:
    """Return how far each copy's figures are from the original's."""
    goal = model.rule.fit.goal if model.rule else None

    def figures(counts: Counts, slots: Any) -> dict[str, Any]:
        found = {name: area(counts, slots) for name, area in AREAS.items() if name != "roc_auc"}
        if goal and goal.maximize:
            chosen = best(counts, measure, goal.allowed(counts))
            found["maximized"] = np.nan_to_num(pick(getattr(counts, measure), chosen))
        return found

    copies, original = (figures(sweep(slots), slots) for slots in (side.copies, side.bins.slots))
    return {name: copies[name] - original[name] for name in copies}


def _verdict_on_cost(a: str, b: str, lead: int) -> str:
    """Word a verdict on rules that neither the areas nor the file's top rows describe."""
    if not lead:
        return f"Each under its own rule, this data cannot tell {a} and {b} apart."
    return "Each under its own rule, {} is cheaper than {}.".format(*(a, b)[::lead])


def _verdict_on(measure: str, a: str, b: str, lead: int) -> str:
    if not lead:
        return f"Under these limits, this data cannot tell {quote(a)} and {quote(b)} apart."
    one, other = (a, b) if lead > 0 else (b, a)
    return f"Under these limits, {quote(one)} has a higher {measure} than {quote(other)}."


def _verdict(a: str, b: str, auc: int, recall: int, cost: int | None) -> str:
    """Word a verdict. Each sign is 1 where `a` is clearly better; cost outranks recall and AUC."""
    lead = auc or cost or recall
    if not lead:
        return f"This data cannot tell {a} and {b} apart."
    one, other = (a, b) if lead > 0 else (b, a)
    more = "catches more with the same number of alerts"
    if not auc:
        if cost:
            return f"{one} is cheaper than {other}, though their AUCs cannot be told apart."
        unclear = "AUCs" if cost is None else "AUCs and costs"
        return f"{one} {more} than {other}, though their {unclear} cannot be told apart."
    if cost == -auc:
        return f"{other} is cheaper than {one}, though its AUC is worse."
    if cost is None:
        fewer = more.replace("more", "fewer")
        endings = [f"but {fewer}", "but does not clearly catch more", f"and {more}"]
        ending = endings[recall * auc + 1]
    else:
        ending = "and is cheaper" if cost else "but is not clearly cheaper"
    return f"{one} has a better AUC than {other}, {ending}."
