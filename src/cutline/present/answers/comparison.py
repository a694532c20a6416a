"""What a comparison says."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import cast

from cutline.assessment.alternatives.models import Difference
from cutline.assessment.alternatives.ranges import shares_at, worst_excess
from cutline.core.messages.names import apart
from cutline.core.messages.numbers import amount, excess, share
from cutline.core.messages.wording import counted, listing, quote, uncapitalised
from cutline.core.money.costs import CostMatrix, how_to_give_costs
from cutline.metrics.estimate import ranged
from cutline.present.chart import LONGEST_LABEL
from cutline.present.document import Card, Document, Section, Table
from cutline.present.figures.comparison import charts
from cutline.present.wording import points, volume
from cutline.present.wording.cards import PARTIES
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import NAMES, in_cells, percents, saves, writer
from cutline.present.wording.ranges import middles, prices_at, scale_of
from cutline.present.wording.rules import thresholds_of
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.comparison import Comparison, ranked, saving_of, verdict_parts

_WIDTH = 32
#: A card names so many of the models that come close.
_MOST_RIVALS = 2
#: With more models than this, only the best one's pairs are printed. JSON has them all.
_ALL_PAIRS = 3


def document(comparison: Comparison) -> Document:
    """Open on the verdict, by how much money, and the models side by side."""
    context, titles = context_of(comparison), apart(comparison.models, _WIDTH)
    headline, rest = verdict_parts(comparison)
    has_costs = context.origin.costs is not None
    return Document(
        title="Comparison",
        headline=headline.removesuffix("."),
        summary=[
            *_without_a_lead(comparison, titles),
            *rest,
            *_margin(comparison),
            *volume.ceiling(comparison.volume, context.goal, context.rows),
        ],
        exhibits=[Section(None, [_side_by_side(comparison, titles)])],
        remarks=[
            *_leads(comparison),
            *middles(context),
            *estimate_remark(context_of(comparison).labels),
            *_rule(comparison),
        ],
        next_steps=[_next_step(comparison, titles)]
        if has_costs
        else [f"To compare them in money, add {how_to_give_costs()}."],
        notes=comparison.notes,
        details=partial(_details, comparison, titles),
        more="each difference with its interval",
        page_remarks=[_basis(comparison), points.data_sentence(context)],
        cards=lambda: [
            _share_card(comparison, "precision"),
            _share_card(comparison, "recall"),
            _cost_card(comparison),
        ],
        charts=partial(charts, comparison),
        main_chart="cost",
    )


def _without_a_lead(comparison: Comparison, titles: Mapping[str, str]) -> list[str]:
    """Say what to do, if no one model is clearly the best."""
    if len(comparison.leaders) == 1:
        return []
    context, best = context_of(comparison), _best(comparison)
    if not (found := comparison.scenarios):
        one, none = "the model in use", "none is"
        if comparison.behind:
            one += f" if it is {listing((quote(titles[n]) for n in comparison.leaders), 'or')}"
            none = "it is not"
        return [
            f"Keep {one}. If {none}, take {quote(titles[best])}, which is likeliest to be best."
        ]
    risk = excess(round(worst_excess(found, best), 3))
    safest = f"{quote(titles[best])}, which should cost at most {risk} more than the cheapest"
    if not comparison.crossings:
        return [f"Take {safest}."]
    costs = cast(CostMatrix, context.origin.costs)
    places = (prices_at(costs, shares_at(found, at), context.money) for at in comparison.crossings)
    return [
        f"The lead changes at about {', and again at '.join(places)}. Until you know on which side "
        f"the costs lie, take {safest}."
    ]


def _next_step(comparison: Comparison, titles: Mapping[str, str]) -> str:
    best = _best(comparison)
    rule = context_of(comparison).rules[best]
    verb = "triage" if rule.decision == "action" else "queue" if rule.limited else "decide"
    return f"To get its policy, run {verb} on {quote(titles[best])}."


def _side_by_side(comparison: Comparison, titles: Mapping[str, str]) -> Table:
    """Return a row for each model, the best first."""
    context, rows = context_of(comparison), []
    for name in ranked(comparison):
        model = comparison.models[name]
        point, cost = model.point or model.at_equal_alerts, model.expected_cost
        rows.append(
            {
                "": titles[name],
                "ROC-AUC": share(model.roc_auc),
                "average precision": None if cost else share(model.average_precision),
                "alerts": amount(point.alerts),
                "precision": share(point.precision),
                "recall": share(point.recall),
                "cost on new data": context.money.rough(cost.value) if cost else None,
            }
        )
    return Table.of(rows)


def _details(comparison: Comparison, titles: Mapping[str, str]) -> list[Section]:
    recall = f"recall in {counted(comparison.alerts, 'alert')}"
    columns = [_figures(comparison, name, recall) for name in comparison.models]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    blocks: list[str | Table] = [
        points.data_sentence(context_of(comparison)),
        Table(["", *titles.values()], rows),
    ]
    if (pairs := len(comparison.differences)) > 1:
        blocks.append(
            f"The verdict allows for there being {pairs} pairs. Each interval is for one."
        )
    shown = [
        pair
        for pair in comparison.differences
        if len(titles) <= _ALL_PAIRS or _best(comparison) in (pair.a, pair.b)
    ]
    best, second = (quote(titles[name]) for name in ranked(comparison)[:2])
    return [
        volume.section(comparison.volume, context_of(comparison).money, best, second),
        Section("Each model", blocks),
        labels_section(context_of(comparison).labels),
        _by_fold(comparison, titles),
        *(_difference(comparison, pair, recall, titles) for pair in shown),
    ]


def _margin(comparison: Comparison) -> list[str]:
    """Say how much cheaper the best model is than the next."""
    best, second = ranked(comparison)[:2]
    titles, money = apart(comparison.models, _WIDTH), context_of(comparison).money
    if comparison.volume:
        middle = ", at the middle of the ranges," if comparison.scenarios else ""
        verb = f"{quote(titles[best])} should{middle} come to"
        return [volume.sentence(comparison.volume, money, verb, quote(titles[second]))]
    gap, write = saving_of(context_of(comparison).pairs, best, second), money.rough
    if comparison.measure != "cost" or gap is None:
        return []
    where = "At the middle of the ranges, on" if comparison.scenarios else "On"
    effect = f"{saves(gap, write)} {'against' if gap.value >= 0 else 'than'}"
    return [
        f"{where} as many new rows, {quote(titles[best])} should {effect} {quote(titles[second])}."
    ]


def _leads(comparison: Comparison) -> list[str]:
    """Say which model leads over which costs, and where the data cannot tell."""
    context, titles, parts = context_of(comparison), apart(comparison.models, _WIDTH), []
    if not any(each.leader for each in comparison.scenarios) or len(comparison.leaders) == 1:
        return []
    scale = scale_of(comparison.scenarios, cast(CostMatrix, context.origin.costs), context.money)
    places = sorted(zip(scale.values, comparison.scenarios, strict=True), key=itemgetter(0))
    for leader, run in groupby(places, lambda each: each[1].leader):
        low, *rest = (scale.write(value) for value, _ in run)
        who = f"{quote(titles[leader])} is clearly cheapest" if leader else "this data cannot tell"
        parts.append(f"from {low} to {rest[-1]}, {who}" if rest else f"at {low}, {who}")
    return [f"By {scale.name}: {'; '.join(parts)}."]


def _best(comparison: Comparison) -> str:
    return ranked(comparison)[0]


def _rule(comparison: Comparison) -> list[str]:
    """Name the rule, if it is more than a free threshold on the scores."""
    context, best = context_of(comparison), _best(comparison)
    if not context.is_of_rules:
        return []
    rule = comparison.models[best].rule or ""
    return [f"Each runs a rule like the best one's: {uncapitalised(rule)}."]


def _figures(comparison: Comparison, name: str, recall: str) -> dict[str, str]:
    context, model, measure = context_of(comparison), comparison.models[name], comparison.measure
    areas = ("roc_auc", "average_precision", "pr_auc")
    figures = {NAMES[area]: share(getattr(model, area)) for area in areas}
    figures[recall] = share(model.at_equal_alerts.recall)
    if model.point is None:
        return figures
    point, money = model.point, context.money
    if not context.is_of_rules:
        text = thresholds_of(context.models[name], [point.threshold])
        figures["its own threshold"] = text[point.threshold]
    else:
        del figures[recall]
        figures["alerts under its rule"] = amount(point.alerts)
        figures |= {
            f"{n} under its rule": share(getattr(point, n)) for n in ("precision", "recall")
        }
    if measure != "cost" and model.expected is not None:
        figures[f"{measure} under its rule"] = share(getattr(point, measure))
        figures[f"{measure} on new data"] = share(model.expected)
    if model.expected_cost:
        figures["cost on these rows"] = money.amount(point.cost)
        figures["cost on new data"] = money.rough(model.expected_cost.value)
    return figures


def _by_fold(comparison: Comparison, titles: Mapping[str, str]) -> Section:
    measure, write = comparison.measure, writer(comparison.measure, context_of(comparison).money)
    rows = [
        [folds[0].fold, *(write(getattr(fold, measure)) for fold in folds)]
        for folds in zip(*(model.folds for model in comparison.models.values()), strict=True)
    ]
    why = (
        "The folds' models were trained on mostly the same rows. A lead counts only if it is also "
        "clear across the folds, allowing for that."
    )
    blocks: list[str | Table] = [Table(["fold", *titles.values()], rows), why]
    return Section(f"Each fold's {NAMES[measure]}", blocks if rows else [])


def _difference(
    comparison: Comparison, pair: Difference, recall: str, titles: Mapping[str, str]
) -> Section:
    measure, money = comparison.measure, context_of(comparison).money
    figures = [
        *(
            (NAMES[name], name, getattr(pair, name))
            for name in ("roc_auc", "average_precision", "pr_auc")
        ),
        (recall, "recall", None if context_of(comparison).is_of_rules else pair.recall),
        (f"{measure} on new data", measure, pair.maximized),
        ("cost on new data", "cost", pair.cost),
        *((f"{NAMES[name]} across folds", name, each) for name, each in pair.across_folds.items()),
    ]
    rows = [
        [label, *in_cells(estimate, writer(name, money))]
        for label, name, estimate in figures
        if estimate
    ]
    test = pair.roc_auc
    chance = "p < 0.0001" if test.p < 0.0001 else f"p = {test.p:.4f}"
    author = "Obuchowski" if "cluster" in context_of(comparison).origin.columns else "DeLong"
    return Section(
        f"{quote(titles[pair.a])} minus {quote(titles[pair.b])}",
        [
            Table(["", "difference", "95% interval"], rows),
            f"{author}'s test is undefined: the difference does not vary from row to row."
            if math.isnan(test.z)
            else f"{author}'s test on ROC-AUC: z = {test.z:.2f}, {chance}.",
        ],
    )


def _basis(comparison: Comparison) -> str:
    if context_of(comparison).rules:
        return "Each model is judged under the rule that would be chosen for it."
    return (
        "AUC measures how well a model ranks real cases above the rest. On the cards, each model "
        f"gets the same {counted(comparison.alerts, 'alert')}."
    )


def _card(comparison: Comparison, key: str, meaning: str, figures: dict[str, str]) -> Card:
    """Return the best model's card, with the figures of those that come next."""
    names = apart(comparison.models, LONGEST_LABEL)
    (best, value), *rivals = figures.items()
    others = listing(f"{figure} with {quote(names[name])}" for name, figure in rivals)
    party, _ = PARTIES[key]
    return Card(key, party, f"{meaning} with {quote(names[best])}", value, f"Against {others}")


def _share_card(comparison: Comparison, measure: str) -> Card:
    values = {
        name: getattr(model.point or model.at_equal_alerts, measure)
        for name, model in comparison.models.items()
    }
    top = ranked(comparison)[: _MOST_RIVALS + 1]
    figures = dict(zip(top, percents(values[name] for name in top), strict=True))
    return _card(comparison, measure, PARTIES[measure][1], figures)


def _cost_card(comparison: Comparison) -> Card:
    costs = {name: m.expected_cost for name, m in comparison.models.items() if m.expected_cost}
    if not costs:
        return Card("cost", *PARTIES["cost"], verdict=SENTENCES["needs_costs"])
    write = context_of(comparison).money.rough
    top = ranked(comparison)[: _MOST_RIVALS + 1]
    card = _card(comparison, "cost", "expected cost", {n: write(costs[n].value) for n in top})
    card = replace(card, interval=f"In the long run: {ranged(costs[top[0]], write)}")
    # There is one verdict, so only the measure that it rests on is judged.
    if comparison.measure != "cost":
        return card
    if comparison.crossings:
        return replace(card, verdict="The lead changes within the ranges")
    if comparison.leaders == (top[0],):
        return replace(card, verdict="A clear lead", status="met")
    return replace(card, verdict="No clear lead")
