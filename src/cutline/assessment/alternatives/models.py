"""Whether two models can be told apart on the same rows."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from cutline.assessment.gain import gain, gain_at_equal_alerts
from cutline.assessment.out_of_sample import OutOfSample
from cutline.core.messages.wording import quote
from cutline.core.numeric.arrays import Floats
from cutline.core.output.result import INTERNAL, Result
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
    #: In the measure that decides: 1 if `a` is clearly better among all the pairs, -1 if `b` is.
    lead: int = field(default=0, metadata=INTERNAL)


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
        lead=-pair.lead,
    )


def between(a: Contender, b: Contender, measure: str, pairs: int, seed: int) -> Difference:
    """Return one model's figures less another's. `measure` decides, in a field of so many pairs."""
    if b.name < a.name:  # The resampling draws in order, and the models' order must change nothing.
        return _reversed(between(b, a, measure, pairs, seed))
    as_b = paired.scored_by(b.name)
    sides = paired.bootstrap(a.data, b.data, as_b, a.data.resampling(seed))
    errors_a, errors_b = _errors(sides[0], a, measure), _errors(sides[1], b, measure)

    def resampled(name: str, value: float) -> Estimate:
        errors = sides[0].bins.inflation(0.95) * (errors_a[name] - errors_b[name])
        return percentile(value, value + errors, 0.95, (-np.inf, np.inf))

    def of_area(name: str) -> Estimate:
        gap = a.data.area(name) - b.data.area(name)
        return widened(resampled(name, gap), a.data.widening(name))

    def under_rules(name: str) -> Estimate | None:
        if not (a.rule and b.rule) or (name == "cost" and not a.data.origin.costs):
            return None
        if name == "cost":
            return gain(a.rule, b.rule, name, seen_before=paired.scored_by(a.name))
        if "maximized" in errors_a:
            # `gain` holds both thresholds still. Here the limits move them from file to file, by
            # more than the disputed rows vary, so each copy of the rows chooses its own.
            return resampled("maximized", a.rule.mean(name) - b.rule.mean(name))
        return gain(b.rule, a.rule, name, seen_before=as_b)

    auc = paired.delong(a.data, b.data, as_b)
    areas = {name: of_area(name) for name in AREAS if name != "roc_auc"}
    recall = gain_at_equal_alerts(b.top, a.top, a.data, as_b, seed)
    cost = under_rules("cost")
    maximized = None if measure in ("cost", "roc_auc") else under_rules(measure)
    folds = {name: across_folds(own - b.by_fold[name]) for name, own in a.by_fold.items()}

    def clear(estimate: Estimate | None, name: str) -> int:
        """A difference must be clear on the rows, and on the folds where there are any."""
        if estimate is None or min(a.data.observed) < _FEWEST:
            return 0
        found = {sign(estimate, pairs), sign(folds.get(name, estimate), pairs)}
        return (-1 if name == "cost" else 1) * found.pop() if len(found) == 1 else 0

    lead = clear(maximized or cost or auc, measure)
    if a.rule and not a.rule.fit.rule.is_one_threshold and cost and not maximized:
        verdict = _verdict_on_cost(quote(a.title), quote(b.title), lead)
    elif maximized:
        verdict = _verdict_on(measure, a.title, b.title, lead)
    else:
        # The same alerts are shared out over all the rows, so the folds cannot vouch for recall.
        signs = (
            clear(auc, "roc_auc"),
            0 if folds else clear(recall, "recall"),
            lead if cost else None,
        )
        verdict = _verdict(quote(a.title), quote(b.title), *signs)
    return Difference(
        a.name,
        b.name,
        auc,
        **areas,
        recall=recall,
        cost=cost,
        verdict=verdict,
        maximized=maximized,
        across_folds=folds,
        lead=lead,
    )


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
