"""A decision's page."""

from cutline.core.errors import capitalised
from cutline.core.numbers import amount, percent, rough, typed
from cutline.fitting.limits import LIMITS
from cutline.metrics.estimate import ranged
from cutline.present.figures.decision import drawing, every_chart
from cutline.present.report import threshold
from cutline.present.report.page import Page, party_cards, source
from cutline.present.wording import labels, points
from cutline.present.wording.decision import sections
from cutline.results.decision import Decision

_LIMITS = {name: f"the {limit.label}" for name, limit in LIMITS.items()} | {
    "min_precision": "the limit on how many alerts must be real",
    "min_recall": "the limit on how many cases must be caught",
    "max_fpr": "the limit on flagging harmless rows",
    "max_alerts": "the limit on alerts",
}


def page(decision: Decision) -> Page:
    """Open on the decision as it was made, and on what to expect of it."""
    context, drawn, original = decision.context, drawing(decision), _original(decision)
    text = points.thresholds_of(context, [decision.threshold, decision.file_optimum.threshold])
    expected = {
        name: estimate
        for name in ("precision", "recall", "cost")
        if (estimate := getattr(decision, f"expected_{name}"))
    }
    lead = [_outlook(decision), " ".join(_limits(decision)), _steadiness(decision, text)]
    lead.append(" ".join(labels.sentences(decision.labels)))
    if original.ranking.costs_used:
        lead.append("A row’s expected saving weighs its chance of being real against its costs.")
    return Page(
        "Decision",
        source(context.origin),
        decision.rule.describe({}, text.__getitem__),
        [sentence for sentence in lead if sentence],
        party_cards(expected, "On new data"),
        every_chart(decision, drawn),
        sections(decision),
        decision.notes,
        threshold.live(context, drawn, original),
    )


def _original(decision: Decision) -> threshold.Original:
    goal, seed = decision.goal, decision.seed
    ranking = decision.rule.ranking
    own = ["--exact"] if goal.exact else []
    own += ["--confidence", typed(goal.confidence)] if goal.confidence else []
    flags = ["--rank-by", decision.rank_by] if decision.rank_by != "score" else []
    flags += ["--seed", str(seed)] if seed else []
    steadied = goal.smoothed and ranking.break_even is None and not decision.binding
    return threshold.Original(ranking, goal.limits, goal.maximize, flags, own, steadied)


def _outlook(decision: Decision) -> str:
    caught = f"On this data, {points.catch(decision.point, decision.context.is_estimated)}."
    if cost := decision.expected_cost:
        likely = f"{rough(cost.value)}, and likely {ranged(cost, rough)}"
        return f"{caught} On as much new data, expect a cost of about {likely}."
    return f"{caught} On new data, expect to catch {ranged(decision.expected_recall, percent)}."


def _limits(decision: Decision) -> list[str]:
    goal = decision.goal
    lines = []
    for limit, price in decision.limit_prices.items():
        if goal.maximize:
            effect = f"takes {amount(100 * price)} points off {goal.maximize}"
        else:
            effect = f"adds {amount(price) if goal.exact else f'about {rough(price)}'} to the cost"
        lines.append(f"{capitalised(_LIMITS[limit])} {effect}.")
    if goal.confidence:
        held = (
            "The limits on rates hold"
            if len(goal.rates) > 1
            else f"{_LIMITS[min(goal.rates)]} holds"
        )
        lines.append(
            f"{capitalised(held)} in the long run, with {goal.confidence * 100:g}% confidence."
        )
    lines += [
        f"The chance that new data breaks {_LIMITS[limit]} is "
        + ("over 99%." if chance > 0.99 else f"about {percent(round(chance, 2))}.")
        for limit, chance in decision.miss_chances.items()
        if chance > 0.05
    ]
    return lines


def _steadiness(decision: Decision, text: points.Thresholds) -> str:
    optimum = decision.file_optimum
    if optimum.alerts == decision.point.alerts:
        return ""
    rival = f"A threshold of {text[optimum.threshold]}" if optimum.alerts else "Flagging nothing"
    return (
        f"{rival} is cheaper on this data, but partly by luck, so the steadier one was chosen. "
        "Change a setting to see this data’s own best."
    )
