"""What an evaluation says."""

import math
from collections.abc import Mapping
from functools import cache, partial

from cutline.core.messages.numbers import UNDEFINED, Money, amount, share, typed
from cutline.core.messages.wording import listing, option
from cutline.core.money.costs import how_to_give_costs
from cutline.metrics.areas import AREAS
from cutline.metrics.estimate import Estimate
from cutline.present.controls.threshold import Original, threshold_controls
from cutline.present.document import NOTHING, Card, Document, Section, Table
from cutline.present.figures import evaluation as figures
from cutline.present.figures.fields import field_charts
from cutline.present.figures.thresholds import threshold_charts
from cutline.present.wording import points, volume
from cutline.present.wording.calibration import reliability_sentence
from cutline.present.wording.cards import counted_cards, party_cards
from cutline.present.wording.fields import field_sections
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import NAMES, in_cells, why_fractions, writer
from cutline.present.wording.ranges import middles
from cutline.present.wording.rules import Thresholds, thresholds_of
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.context import Context
from cutline.results.evaluation import Evaluation, min_cost_intervals
from cutline.results.fields import fields_of
from cutline.results.points import OperatingPoint, TopK
from cutline.results.questions import Reported
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold


def document(evaluation: Evaluation) -> Document:
    """Open on the cheapest threshold, or on the question about costs."""
    context = context_of(evaluation)
    found, best = context.reported, context.reported.min_cost
    text = thresholds_of(context, (point.threshold for _, point in found.points))
    drawn = cache(partial(figures.drawing, evaluation))
    asked = [_answer_at(point, context, text) for _, point in found.asked_points]
    if best and context.has_reversed_scores:
        headline, reason = "The scores run the wrong way", "higher ones are safer"
        if context.direction.lower_is_positive:
            reason = "lower ones are safer"
        summary = ["No threshold is recommended. The figures take the scores as they were given."]
        next_steps = []
    elif best:
        rule = Threshold.at(
            ByScore.for_rows(context.origin), context.direction.from_user_units(best.threshold)
        )
        headline, reason = context.describe(rule), points.catch(best, context.is_estimated)
        summary = [*_against_baselines(best, found, context.money), *middles(context)]
        if middles(context):
            summary.append("For the threshold that risks least over the ranges, use decide.")
        next_steps = [
            *points.ranking_hint(found.expected_loss_saving, context.money, "decide"),
            "These figures describe these rows. For what to expect on new data, use decide.",
        ]
    else:
        headline, reason = asked.pop(0) if asked else SENTENCES["ask"], ""
        summary = ["No threshold is recommended, because the best one depends on your costs."]
        next_steps = [f"Give both costs, as in {how_to_give_costs()}."]
        if found.recall_at_precision or found.precision_at_recall:
            next_steps.append(f"Or use decide with your floor and {option('maximize')}.")
    if len(found.asked_points) == 1:  # Another table than the thresholds' may be printed.
        summary += [f"{sentence}." for sentence in asked]
    original = Original(ByScore.for_rows(context.origin), shown=fields_of(evaluation).shown)
    can_decide = 0 < context.positives < context.rows  # `decide` refuses rows of one class.
    return Document(
        title="Evaluation",
        headline=headline,
        reason=reason,
        summary=[*summary, *_unmet_floors(found), *_at_volume(evaluation, text)],
        exhibits=_exhibits(evaluation, text),
        remarks=[
            *estimate_remark(context_of(evaluation).labels),
            *(remark for top in found.top_k for remark in points.top_k_remarks(top)),
            *_areas_sentence(evaluation),
            *why_fractions(context, _first_point(found)),
        ],
        next_steps=next_steps,
        notes=evaluation.notes,
        details=partial(_details, evaluation, text),
        page_remarks=_page_remarks(found),
        cards=partial(_cards, evaluation),
        charts=lambda: field_charts(evaluation) | threshold_charts(drawn()),
        main_chart="cost",
        controls=(lambda: threshold_controls(context, drawn(), original)) if can_decide else None,
    )


def _answer_at(point: OperatingPoint, context: Context, text: Thresholds) -> str:
    """Say what happens at a threshold, or in a top k, that was asked about."""
    where = f"In the top {amount(point.k)}" if isinstance(point, TopK) else ""
    where = where or f"At a threshold of {text[point.threshold]}"
    return f"{where}, {points.catch(point, context.is_estimated)}"


def _at_volume(evaluation: Evaluation, text: Thresholds) -> list[str]:
    if evaluation.volume is None:
        return []
    verb = f"{_first_rule(evaluation, text)} comes to"
    return [volume.sentence(evaluation.volume, context_of(evaluation).money, verb)]


def _first_rule(evaluation: Evaluation, text: Thresholds) -> str:
    """Name the rule that the volume is of."""
    rule = context_of(evaluation).first_rule
    if isinstance(rule, TopK):
        return f"the same share as the top {amount(rule.k)}"
    return f"a threshold of {text[rule.threshold]}" if rule else ""


def _first_point(found: Reported) -> OperatingPoint | None:
    """Return the point that a page's cards and charts are of."""
    return next((point for _, point in found.points), None)


def _against_baselines(best: OperatingPoint, found: Reported, money: Money) -> list[str]:
    baselines = found.baselines
    rivals = [f"{money.amount(baselines['half'].cost)} at 0.5"] if "half" in baselines else []
    if not rivals and best.alerts:
        rivals.append(f"{money.amount(baselines['nothing'].cost)} for flagging nothing")
    rivals.append(f"{money.amount(baselines['everything'].cost)} for flagging everything")
    lines = [f"That costs {money.amount(best.cost)}, against {listing(rivals)}."]
    if (loss := found.f1_loss) is not None:
        effect = f"lose {money.amount(loss)}" if loss > 0 else "cost the same here"
        lines.append(f"Choosing by F1 would {effect}.")
    return lines


def _unmet_floors(found: Reported) -> list[str]:
    lines = []
    if found.min_precision is not None and found.recall_at_precision is None:
        lines.append(
            f"No threshold meets the precision floor of {typed(found.min_precision)}. "
            f"The best precision is {share(found.best_precision)}."
        )
    if found.min_recall is not None and found.precision_at_recall is None:
        lines.append("Recall is undefined with no positives, so no threshold can meet its floor.")
    return lines


def _areas_sentence(evaluation: Evaluation) -> list[str]:
    found = context_of(evaluation).reported
    if math.isnan(evaluation.roc_auc) or found.intervals or not found.points:
        return []  # A table then holds the areas.
    auc, precision, pr_auc = (share(getattr(evaluation, name), 6) for name in AREAS)
    return [f"ROC-AUC is {auc}, average precision {precision} and PR-AUC {pr_auc}."]


def _page_remarks(found: Reported) -> list[str]:
    if found.min_cost:
        return ["These figures describe these rows. Expect new data to cost somewhat more."]
    return [SENTENCES["no_goal"]]


def _cards(evaluation: Evaluation) -> list[Card]:
    context = context_of(evaluation)
    blank = party_cards(min_cost_intervals(evaluation), "Allowing for chance", context)
    point = _first_point(context.reported)
    return counted_cards(blank, point, context) if point else blank


def _exhibits(evaluation: Evaluation, text: Thresholds) -> list[Section]:
    """Return the tables, with those that were asked for first."""
    context = context_of(evaluation)
    found, thresholds = context.reported, NOTHING
    if named := found.points:
        thresholds = Section(None, [points.points_table(named, text, context)])
    threshold = found.segments[0].threshold if found.segments else math.inf
    rule = f"at threshold {text.get(threshold, typed(threshold))}"
    asked = [
        *field_sections(evaluation, next(filter(None, [*found.at, found.min_cost]), None)),
        points.segments_section(found.segments, rule, context),
        _estimates("95% intervals", found.intervals, "interval", context.money),
    ]
    if len(found.asked_points) > 1:  # No other table answers them all.
        return [thresholds, *asked, _areas(evaluation)]
    return [*asked, thresholds, _areas(evaluation)]


def _details(evaluation: Evaluation, text: Thresholds) -> list[Section]:
    context = context_of(evaluation)
    found, money, soundness = context.reported, context.money, NOTHING
    has_both_classes = 0 < evaluation.prevalence < 1
    if "clinic" not in fields_of(evaluation).shown and has_both_classes and evaluation.reliability:
        soundness = Section(None, [reliability_sentence(evaluation.reliability)])
    is_empty = any(math.isnan(point.precision) for _, point in found.points)
    bounds = "Coarse mode: where the exact figures lie"
    return [
        Section(None, ["Precision is undefined where nothing is flagged."] if is_empty else []),
        volume.section(evaluation.volume, money, _first_rule(evaluation, text)),
        soundness,
        labels_section(context_of(evaluation).labels),
        *(_at(point, money) for point in found.at),
        *_floors(found, text, money),
        _top_k(found, context, text),
        _estimates(bounds, found.error_bounds, "bounds", money),
    ]


def _areas(evaluation: Evaluation) -> Section:
    chance = {"roc_auc": 0.5} | dict.fromkeys(
        ("average_precision", "pr_auc"), evaluation.prevalence
    )
    rows = [
        [NAMES[name], share(getattr(evaluation, name), 6), share(random, 6)]
        for name, random in chance.items()
    ]
    table = Table(["", "this model", "a random model"], rows)
    blocks: list[str | Table] = [points.data_sentence(context_of(evaluation)), table]
    if math.isnan(evaluation.roc_auc):
        blocks.append("An area is undefined without the class that it needs.")
    return Section("How well do the scores rank?", blocks)


def _at(point: OperatingPoint, money: Money) -> Section:
    return Section(
        f"What happens at {typed(point.threshold)}?",
        [f"{points.catch(point)}.", points.matrix(point), *points.measures(point, money)],
    )


def _floors(found: Reported, text: Thresholds, money: Money) -> list[Section]:
    def answer(held: str, floor: float | None, most: str, point: OperatingPoint | None) -> Section:
        if floor is None or point is None:
            return NOTHING
        cost = "" if point.cost is None else f", at a cost of {money.amount(point.cost)}"
        highest = (
            f"The highest {most} is {share(getattr(point, most))}, at {text[point.threshold]}, "
            f"where {held} is {share(getattr(point, held))}."
        )
        question = f"With {held} held at {typed(floor)} or more, how high can {most} go?"
        return Section(question, [highest, f"{points.catch(point)}{cost}."])

    return [
        answer("precision", found.min_precision, "recall", found.recall_at_precision),
        answer("recall", found.min_recall, "precision", found.precision_at_recall),
    ]


def _top_k(found: Reported, context: Context, text: Thresholds) -> Section:
    if not found.top_k:
        return NOTHING
    end, way = ("lowest", "up") if context.direction.lower_is_positive else ("highest", "down")
    rows = [
        {
            "": f"top {amount(top.k)}",
            f"{way} to": text[top.threshold],
            "hits": amount(top.tp),
            "precision": share(top.precision),
            "recall": share(top.recall),
            "lift": share(top.lift, 2),
            "cost": None if top.cost is None else context.money.amount(top.cost),
        }
        for top in found.top_k
    ]
    reasons = points.why_undefined(top for top in found.top_k if math.isnan(top.lift))
    return Section(f"What do the {end} scores catch?", [Table.of(rows), *reasons])


def _estimates(title: str, estimates: Mapping[str, Estimate], ends: str, money: Money) -> Section:
    def label(name: str) -> str:
        return NAMES.get(name) or name.replace("_", " ").replace("min cost", "least cost").replace(
            "npv", "NPV"
        )

    rows = [
        [label(name), *in_cells(estimate, writer(name, money))]
        for name, estimate in estimates.items()
    ]
    asked = "the intervals" if ends == "interval" else ""
    blocks: list[str | Table] = [Table(["", "value", ends], rows)]
    if any(UNDEFINED in row for row in rows):
        blocks.append("An interval is undefined where its value is, or the rows show no spread.")
    return Section(title, blocks, asked=asked) if rows else NOTHING
