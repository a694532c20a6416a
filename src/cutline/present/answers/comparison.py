"""What a comparison says."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby

from cutline.assessment.alternatives.models import Difference
from cutline.core.messages.names import apart
from cutline.core.messages.numbers import amount, rough, share
from cutline.core.messages.wording import counted, listing, quote, uncapitalised
from cutline.core.money.costs import how_to_give_costs
from cutline.metrics.estimate import ranged, with_range
from cutline.present.chart import LONGEST_LABEL
from cutline.present.document import Card, Document, Section, Table
from cutline.present.figures.comparison import charts
from cutline.present.wording import points, volume
from cutline.present.wording.cards import PARTIES
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import NAMES, in_cells, percents, writer
from cutline.present.wording.rules import describe, thresholds_of
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.comparison import Comparison, saving_of, verdict_parts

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
            *rest,
            *_margin(comparison),
            *volume.ceiling(comparison.volume, context.goal, context.rows),
        ],
        exhibits=[Section(None, [_side_by_side(comparison, titles)])],
        remarks=[
            *_leads(comparison),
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


def _next_step(comparison: Comparison, titles: Mapping[str, str]) -> str:
    if len(comparison.leaders) > 1:
        which = "the model in use if it is a leader" if comparison.behind else "the model in use"
        return f"With no clear lead, keep {which}, or compare them on more rows."
    best = _best(comparison)
    rule = context_of(comparison).rules[best]
    verb = "triage" if rule.decision == "action" else "queue" if rule.limited else "decide"
    return f"To get its policy, run {verb} on {quote(titles[best])}."


def _side_by_side(comparison: Comparison, titles: Mapping[str, str]) -> Table:
    """Return a row for each model, the best first."""
    context, rows = context_of(comparison), []
    for name in (*comparison.leaders, *comparison.behind):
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
    best, second = (quote(titles[name]) for name in _first_two(comparison))
    return [
        volume.section(comparison.volume, context_of(comparison).money, best, second),
        Section("Each model", blocks),
        labels_section(context_of(comparison).labels),
        _by_fold(comparison, titles),
        *(_difference(comparison, pair, recall, titles) for pair in shown),
    ]


def _first_two(comparison: Comparison) -> tuple[str, ...]:
    return (*comparison.leaders, *comparison.behind)[:2]


def _margin(comparison: Comparison) -> list[str]:
    """Say how much cheaper the best model is than the next."""
    best, second = _first_two(comparison)
    titles, money = apart(comparison.models, _WIDTH), context_of(comparison).money
    if comparison.volume:
        middle = ", at the middle of the ranges," if comparison.scenarios else ""
        verb = f"{quote(titles[best])} should{middle} come to"
        return [volume.sentence(comparison.volume, money, verb, quote(titles[second]))]
    gap, write = saving_of(comparison.differences, best, second), money.rough
    if comparison.measure != "cost" or gap is None:
        return []
    where = "At the middle of the ranges, on" if comparison.scenarios else "On"
    return [
        f"{where} as many new rows, {quote(titles[best])} should save {with_range(gap, write)} "
        f"against {quote(titles[second])}."
    ]


def _leads(comparison: Comparison) -> list[str]:
    """Say which model leads over which ratios of the costs, and where the data cannot tell."""
    titles, parts = apart(comparison.models, _WIDTH), []
    for leader, run in groupby(comparison.scenarios, lambda each: each.leader):
        low, *rest = (rough(each.ratio) for each in run)
        who = f"{quote(titles[leader])} is clearly cheapest" if leader else "this data cannot tell"
        parts.append(f"from {low} to {rest[-1]}, {who}" if rest else f"at {low}, {who}")
    lines = [f"By how many false alarms a miss is worth: {'; '.join(parts)}."] if parts else []
    if comparison.crossings:
        lines.append(f"The lead changes at about {listing(map(rough, comparison.crossings))}.")
    return lines


def _best(comparison: Comparison) -> str:
    return (*comparison.leaders, *comparison.behind)[0]


def _rule(comparison: Comparison) -> list[str]:
    """Name the rule, if it is more than a free threshold on the scores."""
    context, best = context_of(comparison), _best(comparison)
    if not context.is_of_rules:
        return []
    rule = describe(context.rules[best], context.models[best])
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
    if context_of(comparison).is_of_rules:
        return "Every figure here is of the model’s own rule."
    text = f"For workload and risk, each model gets the same {counted(comparison.alerts, 'alert')}."
    if comparison.measure in ("roc_auc", "cost"):
        text = f"AUC measures how well a model ranks real cases above the rest. {text}"
    if context_of(comparison).prices:
        text += " For cost, each uses its own rule."
    return text


def _card(comparison: Comparison, key: str, meaning: str, figures: dict[str, str]) -> Card:
    """Return the card of the first model among some figures, with the others that come close."""
    names = apart(comparison.models, LONGEST_LABEL)
    (best, value), *rivals = figures.items()
    others = listing(f"{figure} with {quote(names[name])}" for name, figure in rivals)
    party, _ = PARTIES[key]
    return Card(key, party, f"{meaning} with {quote(names[best])}", value, f"Against {others}")


def _share_card(comparison: Comparison, measure: str) -> Card:
    values = {
        name: getattr(
            model.point if context_of(comparison).is_of_rules else model.at_equal_alerts, measure
        )
        for name, model in comparison.models.items()
    }
    top = sorted(values, key=lambda name: -values[name])[: _MOST_RIVALS + 1]
    figures = dict(zip(top, percents(values[name] for name in top), strict=True))
    return _card(comparison, measure, PARTIES[measure][1], figures)


def _cost_card(comparison: Comparison) -> Card:
    costs = {name: m.expected_cost for name, m in comparison.models.items() if m.expected_cost}
    if not costs:
        return Card("cost", *PARTIES["cost"], verdict=SENTENCES["needs_costs"])
    write = context_of(comparison).money.rough
    top = sorted(costs, key=lambda name: costs[name].value)[: _MOST_RIVALS + 1]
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
