"""Several models' scores on the same rows, and whether they can be told apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.assessment.alternatives.by_fold import Fold, by_fold
from cutline.assessment.alternatives.models import Contender, Difference, Pair
from cutline.assessment.alternatives.ranges import Scenario, crossings, scenarios, worst_excess
from cutline.assessment.out_of_sample import OutOfSample
from cutline.assessment.tables.volume import Volume, volume_of
from cutline.core.messages.names import apart
from cutline.core.messages.wording import listing, quote
from cutline.core.output.result import Result, tidy
from cutline.fitting.goal import Goal
from cutline.metrics.areas import AREAS
from cutline.metrics.completeness import Labels
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.results.answer import Answer, context_of, worded
from cutline.results.context import Context
from cutline.results.points import OperatingPoint, TopK, operating_point, outcome_of, top_k_point
from cutline.rules.rule import Rule

if TYPE_CHECKING:
    import polars as pl

_OF_A_RULE = ("threshold", "alerts", "precision", "recall", "cost")
#: The most characters of a model's name in a sentence.
_TITLE = 60


@dataclass(frozen=True)
class Model(Result):
    """One model's figures. Those on cost are `None` without costs."""

    roc_auc: float
    average_precision: float
    pr_auc: float
    #: The cheapest threshold on these rows.
    min_cost: OperatingPoint | None
    #: What the rule that `decide` or `queue` would give it does, and its mean cost on new data.
    point: OperatingPoint | None
    expected_cost: Estimate | None
    #: What the model catches with the number of alerts that all the models are given.
    at_equal_alerts: TopK
    folds: tuple[Fold, ...] = ()
    #: The rule that it would run, in words, and that rule's mean in `Comparison.measure`.
    rule: str | None = None
    expected: float | None = None
    #: What its rule comes to at the real traffic, if that was given.
    volume: Volume | None = None


class ComparisonContext(Context):
    """What a presenter may know of the rows by each model's scores, and each model's rule."""

    def __init__(
        self,
        models: Mapping[str, ScoredData],
        rules: Mapping[str, Rule],
        goal: Goal | None,
        pairs: Sequence[Pair],
    ) -> None:
        super().__init__(next(iter(models.values())))
        columns = {role: name for role, name in self.origin.columns.items() if role != "score"}
        self.origin = replace(self.origin, columns=columns)
        self.models = {name: Context(data) for name, data in models.items()}
        self.rules, self.goal, self.pairs = rules, goal, pairs
        #: Whether the models run rules that no point on their scores' curves describes.
        self.is_of_rules = not all(rule.is_one_threshold for rule in rules.values())


@dataclass(frozen=True, eq=False)
class Comparison(Answer[ComparisonContext]):
    """Each model's figures, and the difference between each pair."""

    models: Mapping[str, Model]
    #: The number of alerts at which recall is compared.
    alerts: float
    notes: tuple[str, ...]
    _rows: ComparisonContext
    #: What decides: "cost", the measure maximised, or with no goal "roc_auc".
    measure: str = "roc_auc"
    #: The models that none is clearly better than, the best first, and the others. Where costs hold
    #: ranges, a model is behind only if it is so everywhere, and the best one risks the least.
    leaders: tuple[str, ...] = ()
    behind: tuple[str, ...] = ()
    #: How complete the labels are, where they come late or never.
    labels: Labels | None = None
    #: Where costs hold ranges, the models' costs from the lowest ratio to the highest.
    scenarios: tuple[Scenario, ...] = ()
    #: The best model at the real traffic, if that was given, with its saving against the next.
    volume: Volume | None = None

    _in_json = ("differences", "crossings")

    @cached_property
    def differences(self) -> tuple[Difference, ...]:
        """Each model's figures less each later one's, with paired intervals."""
        return tuple(pair.difference for pair in self._rows.pairs)

    @property
    def crossings(self) -> tuple[float, ...]:
        """The ratios of a miss to a false alarm at which another model becomes the cheapest."""
        return crossings(self.scenarios)

    @property
    def verdict(self) -> str:
        """Which model is best, or that the data cannot tell."""
        best, rest = verdict_parts(self)
        return " ".join([best, *rest])

    @property
    def _context(self) -> ComparisonContext:
        return self._rows

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each `model`, the best first, with its areas and what it catches.

        `recall_at_equal_alerts` is with `alerts` for every model. The later columns are of the
        model's own rule, and are null where there is no goal.
        """
        import polars as pl

        rows = []
        for name in ranked(self):
            model = self.models[name]
            rows.append(
                {
                    "model": name,
                    **{area: getattr(model, area) for area in AREAS},
                    "recall_at_equal_alerts": model.at_equal_alerts.recall,
                    **{figure: getattr(model.point, figure, None) for figure in _OF_A_RULE},
                    "expected_cost": model.expected_cost.value if model.expected_cost else None,
                }
            )
        return pl.DataFrame(rows, schema=dict.fromkeys(rows[0], pl.Float64) | {"model": pl.String})

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison in strict JSON's types, as `--json` prints it."""
        return {**self._context.summary(), "verdict": self.verdict, **super().to_dict()}


def ranked(comparison: Comparison) -> tuple[str, ...]:
    """Return the models from the best on, whatever the order in which they were given."""
    return (*comparison.leaders, *comparison.behind)


def verdict_parts(comparison: Comparison) -> tuple[str, list[str]]:
    """Return a verdict's sentence on the best of the models, and any further ones."""
    best, behind = _on_the_best(comparison), comparison.behind
    if len(context_of(comparison).pairs) == 1:
        pair = context_of(comparison).pairs[0]
        # An AUC that is clearly better is worth knowing of, but it decides nothing.
        is_unsaid = best != pair.verdict and not comparison.scenarios and "AUC" in pair.verdict
        return best, [pair.verdict] if is_unsaid else []
    if not behind:
        return best, []
    names = listing(quote(apart(comparison.models, _TITLE)[name]) for name in behind)
    where = ", wherever in their ranges the costs lie" if comparison.scenarios else ""
    return best, [f"{names} {'is' if len(behind) == 1 else 'are'} clearly behind{where}."]


def _on_the_best(comparison: Comparison) -> str:
    titles = {name: quote(title) for name, title in apart(comparison.models, _TITLE).items()}
    best, *others = comparison.leaders
    if comparison.scenarios:
        return _over_the_ranges(comparison, titles)
    if len(context_of(comparison).pairs) == 1 and not (others and comparison.measure == "cost"):
        return context_of(comparison).pairs[0].verdict
    leaders = listing(titles[name] for name in comparison.leaders)
    aim = {"cost": "cost", "roc_auc": "ROC-AUC"}.get(comparison.measure, comparison.measure)
    if not comparison.behind:
        models = leaders if len(titles) == 2 else f"the {len(titles)} models"
        return f"This data cannot tell {models} apart in {aim}."
    if not others:
        return f"{leaders} leads in {aim}."
    worst, beaten = (comparison.models[n].expected or 0 for n in (others[-1], comparison.behind[0]))
    if worst > beaten if comparison.measure == "cost" else worst < beaten:
        rivals = listing((titles[name] for name in others), "or")
        return f"{titles[best]} is first in {aim}, but not clearly ahead of {rivals}."
    return f"{leaders} lead in {aim}, and this data cannot tell them apart."


def _over_the_ranges(comparison: Comparison, titles: Mapping[str, str]) -> str:
    ahead = {each.leader for each in comparison.scenarios} - {None}
    if len(ahead) > 1 or comparison.crossings:
        return "Which model is cheapest depends on what a miss costs."
    best, *others = comparison.leaders
    if not others:
        return f"{titles[best]} is the cheapest, wherever in their ranges the costs lie."
    if ahead:
        return "No model is clearly the cheapest over the whole of the ranges."
    leaders = listing(titles[name] for name in comparison.leaders)
    return f"This data cannot tell {leaders} apart, wherever in their ranges the costs lie."


def compare(
    models: Mapping[str, ScoredData],
    rules: Mapping[str, OutOfSample],
    alerts: float | None,
    seed: int,
    *,
    agreed: bool,
) -> Comparison:
    """Compare models on the same rows, each under its own rule if they have rules."""
    first = next(iter(models.values()))
    goal = next((rule.fit.goal for rule in rules.values()), None)
    measure = goal.measure(first) if goal else "roc_auc"
    sign = 1 if measure == "cost" else -1
    means = {n: rules[n].mean(measure) if rules else models[n].area(measure) for n in models}
    order = sorted(means, key=lambda name: (np.nan_to_num(sign * means[name], nan=np.inf), name))
    if alerts is None:
        own = (float(rules[name].counts.alerts) for name in order if rules)
        alerts = next(filter(None, own), first.positives)
    titles, contenders, figures = apart(models, _TITLE), [], {}
    for name, data in models.items():
        rule = rules.get(name)
        folds = by_fold(data, rule.performance if rule else None)
        tested = dict.fromkeys(("roc_auc", "average_precision", measure) if folds else ())
        series = {each: np.array([getattr(fold, each) for fold in folds]) for each in tested}
        if "cost" in series:  # The folds' mean is then of the cost of all the rows.
            series["cost"] = series["cost"] * len(folds)
        contenders.append(Contender(name, titles[name], data, data.top_k(alerts)[0], rule, series))
        figures[name] = _model(contenders[-1], alerts, folds, measure)
    pairs = list(combinations(contenders, 2))
    found = [Pair.of(a, b, measure, len(pairs), seed) for a, b in pairs]
    beaten = {(each.b if each.lead > 0 else each.a).name for each in found if each.lead}
    is_rough = measure == "cost" and first.origin.costs and first.origin.costs.ranges
    if over_ranges := scenarios(rules, agreed=agreed) if is_rough else ():
        beaten = set(order).intersection(*(each.behind for each in over_ranges))
        order.sort(key=partial(worst_excess, over_ranges))
    best, second = sorted(order, key=lambda name: name in beaten)[:2]
    return Comparison(
        figures,
        tidy(min(alerts, first.rows)),
        _notes({name: models[name] for name in order}, rules, titles),
        ComparisonContext(
            models, {name: future.fit.rule for name, future in rules.items()}, goal, found
        ),
        measure,
        tuple(name for name in order if name not in beaten),
        tuple(name for name in order if name in beaten),
        first.completeness and first.completeness.summary(),
        over_ranges,
        volume_of(rules[best], saving_of(found, best, second)) if rules else None,
    )


def saving_of(pairs: Iterable[Pair], model: str, rival: str) -> Estimate | None:
    """Return how much less one model costs than another on new data, where there are costs.

    A lead must be clear on the rows and across any folds, so the interval spans both.
    """
    pair = next(each for each in pairs if {each.a.name, each.b.name} == {model, rival})
    if pair.cost is None:
        return None
    rows, folds = pair.cost, pair.folds.get("cost", pair.cost)
    low, high = np.fmin(rows.low, folds.low), np.fmax(rows.high, folds.high)
    return Estimate(rows.value, float(low), float(high)).times(-1 if pair.a.name == model else 1)


def _notes(
    models: Mapping[str, ScoredData], rules: Mapping[str, OutOfSample], titles: Mapping[str, str]
) -> tuple[str, ...]:
    """Return each note once, with its model's name unless all the models share it."""
    own = {
        name: worded(rules[name].notes if rules else data.notes, data.origin.money)
        for name, data in models.items()
    }
    named = (
        # A caveat stays one under its model's name.
        note if all(note in each for each in own.values()) else type(note)(f"{title}: {note}")
        for name, title in ((name, quote(titles[name])) for name in own)
        for note in own[name]
    )
    return tuple(dict.fromkeys(named))


def _model(contender: Contender, alerts: float, folds: tuple[Fold, ...], measure: str) -> Model:
    data, rule = contender.data, contender.rule
    cheapest = data.sweep.best("cost") if data.prices else None
    return Model(
        **{area: data.area(area) for area in AREAS},
        min_cost=cheapest and operating_point(cheapest, data),
        point=outcome_of(rule.performance) if rule else None,
        expected_cost=rule.estimate("cost") if rule and data.origin.costs else None,
        at_equal_alerts=top_k_point(contender.top, alerts, data.direction),
        folds=folds,
        rule=Context(data).describe(rule.fit.rule) if rule else None,
        expected=rule.mean(measure) if rule else data.area(measure),
        volume=volume_of(rule) if rule else None,
    )
