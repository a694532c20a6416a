"""What a decision says."""

import math
from functools import cache, partial
from typing import cast

from cutline.core.messages.numbers import amount, excess, percent, rough, typed
from cutline.core.messages.wording import option
from cutline.metrics.estimate import Estimate, with_range
from cutline.metrics.registry import METRICS
from cutline.metrics.sweep import ROUNDING
from cutline.present.controls.command import named_costs
from cutline.present.controls.threshold import original_of, threshold_controls
from cutline.present.document import NOTHING, Card, Document, Section, Table
from cutline.present.figures import decision as figures
from cutline.present.wording import limits, points, recommendation, segments, volume
from cutline.present.wording.calibration import calibration_section
from cutline.present.wording.cards import counted_cards, party_cards
from cutline.present.wording.fields import field_sections
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import NAMES, in_cells, saves, why_fractions, writer
from cutline.present.wording.rules import thresholds_of
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.decision import Adoption, Decision
from cutline.results.decision_context import DecisionContext
from cutline.results.points import OperatingPoint

_WHY_TWO = (
    "These intervals are for the mean of many such files. The cost of a single one varies more."
)


def document(decision: Decision) -> Document:
    """Open on the rule and on what to expect of it."""
    context, drawn = context_of(decision), cache(partial(figures.drawing, decision))
    return Document(
        title="Decision",
        headline=context.description,
        reason=points.catch(decision.point, context.is_estimated),
        summary=[
            *_worth(decision),
            *volume.ceiling(decision.volume, context.goal, context.rows),
            *recommendation.regret(decision, is_least=context.minimax is not None),
            *limits.broken_limits(decision),
            *limits.guarantee(decision),
            *segments.worth(decision),
        ],
        exhibits=_exhibits(decision),
        remarks=[
            *estimate_remark(context_of(decision).labels),
            *limits.telling_limits(decision),
            *_price_of_agreeing(decision),
            *_pin_down(decision),
            *_year(decision),
            *why_fractions(context, decision.point),
        ],
        next_steps=[*segments.simpler(decision), *recommendation.ranking_advice(decision)],
        how_to_save=recommendation.how_to_save(),
        notes=decision.notes,
        details=partial(_details, decision),
        page_remarks=[*_page_remarks(decision), recommendation.how_to_save(on_page=True)],
        cards=partial(_cards, decision),
        charts=lambda: figures.charts(decision, drawn),
        main_chart="cost",
        controls=(
            (lambda: threshold_controls(context, drawn(), original_of(decision)))
            if _has_controls(context)
            else None
        ),
    )


def _has_controls(context: DecisionContext) -> bool:
    """Whether the page's curve can answer for other settings.

    With overrides it is of the other rows alone, and it holds each cost as one sum.
    """
    costs = named_costs(context.origin).values()
    are_whole = all(str(cost) == str(cost.ranges[0]) for cost in costs if cost.ranges)
    return are_whole and not (context.omits_forced_rows or context.is_by_segment)


def _worth(decision: Decision) -> list[str]:
    """Give one figure with its interval: the saving, the cost, or what is made the most of."""
    money, traffic = context_of(decision).money, decision.volume
    at_volume = [volume.sentence(traffic, money, rival=_today(decision))] if traffic else []
    if at_volume and decision.expected_cost:
        return at_volume
    if decision.saving:
        return [_saving(decision)]
    if decision.forecast_cost:
        return [points.forecast_sentence(decision.forecast_cost, money)]
    goal = context_of(decision).goal
    measure = goal.maximize or "recall"
    figure = with_range(_expected(decision)[measure], writer(measure))
    return [f"On new data, expect a {NAMES[measure]} of {figure}.", *at_volume]


def _year(decision: Decision) -> list[str]:
    """Give a year at the pace of the rows' times. A volume has a table in its place."""
    year = None if decision.volume else decision.yearly
    return recommendation.yearly_sentences(year, context_of(decision).money)


def _today(decision: Decision) -> str:
    return f"today's threshold of {typed(decision.current.threshold)}" if decision.current else ""


def _expected(decision: Decision) -> dict[str, Estimate]:
    expected = {
        "cost": decision.expected_cost,
        "precision": decision.expected_precision,
        "recall": decision.expected_recall,
        "alerts": decision.expected_alerts,
        **decision.expected_in_goal,
    }
    return {name: estimate for name, estimate in expected.items() if estimate}


def _exhibits(decision: Decision) -> list[Section]:
    """Return the tables, with those that were asked for first."""
    context = context_of(decision)

    def figure(point: OperatingPoint, name: str) -> str:
        write = context.money.amount if name == "cost" else METRICS[name].write
        return write(getattr(point, name))

    rows = [
        {
            "": NAMES[name],
            "on these rows": figure(decision.point, name),
            "mean on new data": writer(name, context.money)(estimate.value),
            "today, here": figure(decision.current, name) if decision.current else None,
        }
        for name, estimate in _expected(decision).items()
    ]
    blocks: list[str | Table] = [Table.of(rows)]
    if not decision.point.alerts:
        blocks.append("Precision is undefined where nothing is flagged.")
    by = () if decision.segments is context.own_segments else decision.segments
    return [
        *field_sections(decision, decision.point),
        points.segments_section(by, "under this rule", context),
        segments.thresholds_section(decision),
        Section(None, blocks),
    ]


def _details(decision: Decision) -> list[Section]:
    context = context_of(decision)
    rows = [
        [NAMES[name], *in_cells(estimate, writer(name, context.money))]
        for name, estimate in _expected(decision).items()
    ]
    blocks: list[str | Table] = [points.data_sentence(context)]
    if decision.forecast_cost:
        blocks.append(points.forecast_sentence(decision.forecast_cost, context.money))
    blocks += _year(decision)
    blocks.append(Table(["", "mean on new data", "95% interval"], rows))
    if decision.forecast_cost:
        blocks.append(_WHY_TWO)
    return [
        volume.section(decision.volume, context.money, rival=_today(decision)),
        Section("What should we expect on new data?", blocks),
        limits.limits_section(decision),
        recommendation.log_section(decision),
        labels_section(context_of(decision).labels),
        _against_the_best(decision) if decision.adoption else _robustness(decision),
        _swaps(decision),
        calibration_section(decision.calibration),
    ]


def _page_remarks(decision: Decision) -> list[str]:
    is_chosen = not decision.adoption and decision.worst_regret is None
    if is_chosen and _is_beaten_here(decision):
        return ["Another threshold does better on these rows, but partly by luck."]
    return []


def _is_beaten_here(decision: Decision) -> bool:
    """Whether another threshold has a lead on these rows, in what the goal is about."""
    measure = context_of(decision).goal.objective
    own, best = (getattr(each, measure) for each in (decision.point, decision.file_optimum))
    return bool(METRICS[measure].sign * (best - own) > ROUNDING * abs(own))


def _cards(decision: Decision) -> list[Card]:
    """Return each party's figure on these rows, with its range on new data."""
    context = context_of(decision)
    blank = party_cards(_expected(decision), "In the long run", context)
    if forecast := decision.forecast_cost:
        blank[-1] = party_cards({"cost": forecast}, "On as many new rows", context)[-1]
    return counted_cards(blank, decision.point, context)


def _pin_down(decision: Decision) -> list[str]:
    """Say which range of the costs is most worth knowing."""
    regret, costs = context_of(decision).regret, context_of(decision).origin.costs
    if not (regret and costs and (first := regret.first_to_pin_down())) or first[1] < 0.005:
        return []
    name, saved = first
    span, what = costs.range(name), points.OUTCOMES[name.partition(" ")[0]]
    left = excess(round(max(regret.worst - saved, 0), 3))
    ends = {"low": typed(span.low), "high": typed(span.high)}
    return [SENTENCES["pin_down"].format(**ends, what=what, left=left)]


def _saving(decision: Decision) -> str:
    """Say what the rule saves against today's threshold, or that it is not clear that it does."""
    saving, write = cast(Estimate, decision.saving), context_of(decision).money.rough
    today = _today(decision)
    if saving.low == saving.high == saving.value == 0:
        return f"This is the same as {today}, so it saves nothing."
    if saving.low > 0 or saving.high < 0:
        change = saves(saving, write, ("saves", "costs"))
        return f"Against {today}, this {change} on average, on as many new rows."
    mean = f"on as many new rows the mean saving is {with_range(saving, write)}"
    return f"This is not clearly cheaper than {today}: {mean}."


def _swaps(decision: Decision) -> Section:
    if decision.swaps is None or decision.current is None:
        return NOTHING
    money, today = context_of(decision).money, decision.current
    named = {
        "newly flagged": decision.swaps.newly_flagged,
        "newly passed": decision.swaps.newly_passed,
    }
    rows = [
        {
            "on these rows": name,
            "rows": amount(swap.rows),
            "positives": amount(swap.positives),
            "share": percent(swap.positive_rate) if swap.rows else "",
            "saving": None if swap.saving is None else money.amount(swap.saving),
        }
        for name, swap in named.items()
    ]
    cost = "" if today.cost is None else f", at a cost of {money.amount(today.cost)}"
    opening = f"Today, {points.catch(today, context_of(decision).is_estimated)}{cost}."
    return Section(
        f"What changes from {typed(today.threshold)}?",
        [opening, Table.of(rows)],
        asked="the swap set",
    )


def _price_of_agreeing(decision: Decision) -> list[str]:
    """Say what the threshold that would be chosen gains over an agreed one."""
    agreed, context = decision.adoption, context_of(decision)
    if agreed is None:
        return []
    if agreed.best is None or agreed.price is None:
        has_goal = context.goal.maximize or context.prices
        return (
            ["No threshold meets all the limits, so none can be set beside it."] if has_goal else []
        )
    if agreed.best.alerts == decision.point.alerts:
        return ["It flags the same rows as the threshold that would be chosen."]
    measure, best = context.goal.objective, agreed.best.threshold
    gain = f"change {measure} by {agreed.price.value:+.4f}"
    if measure == "cost":
        gain = saves(agreed.price, context.money.rough)
    which = "The threshold that meets the limits" if agreed.broken else "The best threshold"
    return [
        f"{which} is {thresholds_of(context, [best])[best]}. On as many new rows it would {gain}."
    ]


def _against_the_best(decision: Decision) -> Section:
    best, context = cast(Adoption, decision.adoption).best, context_of(decision)
    blocks: list[str | Table] = [*_price_of_agreeing(decision)]
    if best and best.alerts != decision.point.alerts:
        named = [("agreed", decision.point), ("would be chosen", best)]
        text = thresholds_of(context, [decision.threshold, best.threshold])
        blocks.append(points.points_table(named, text, context))
    blocks.append(
        "If the threshold was picked by looking at these rows, its figures flatter it a little."
    )
    return Section("What does the agreed threshold give up?" if len(blocks) > 1 else None, blocks)


def _robustness(decision: Decision) -> Section:
    context = context_of(decision)
    # With ranges, all of this would hold only at their middles.
    if decision.worst_regret is not None or context.is_by_segment:
        return NOTHING
    low, high = decision.good_thresholds
    text = thresholds_of(context, [decision.threshold, decision.file_optimum.threshold, low, high])
    span = f"from {text[low]} to {text[high]}"
    if high == math.inf:
        span = f"from {text[low]} upwards"
    elif low == -math.inf:
        span = f"up to {text[high]}"
    within = " and meets the limits" if context.goal.limits else ""
    lines: list[str | Table] = [
        f"Thresholds {span} should be about as good: within 5%."
        if low < high
        else f"No threshold that catches more or fewer cases{within} is within 5% of this one."
    ]
    if decision.good_cost_ratios:
        lines.append(f"It stays within 5% of the best {_ratios(*decision.good_cost_ratios)}.")
    if not context.goal.maximize and any(context.prices[cell] != 0 for cell in ("tp", "tn")):
        lines.append(
            "The 5% is of what the errors cost, counting a miss against a hit, and a false alarm "
            "against a correct pass."
        )
    if _is_beaten_here(decision):
        named = [("chosen", decision.point), ("best on these rows", decision.file_optimum)]
        ranking = context.rule.ranking
        basis = "on a smoothed cost curve" if ranking.break_even is None else f"on {ranking.noun}s"
        lines += [
            points.points_table(named, text, context),
            f"The best on these rows owes part of its lead to luck, so the choice is made {basis}. "
            f"To take it anyway, add {option('exact', True)}.",
        ]
    return Section("How much does the exact threshold matter?", lines)


def _ratios(low: float, high: float) -> str:
    if high == math.inf:
        span = f"at least {rough(low)}" if low else None
    else:
        span = f"{rough(low)} to {rough(high)}" if low else f"at most {rough(high)}"
    return f"while a miss costs {span} times a false alarm" if span else "whatever a miss costs"
