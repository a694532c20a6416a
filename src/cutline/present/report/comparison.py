"""A comparison's page."""

from dataclasses import replace

from cutline.assessment.differences import sign
from cutline.core.errors import counted, listing, quote
from cutline.core.numbers import percent, rough
from cutline.metrics.estimate import ranged
from cutline.present.figures.comparison import charts
from cutline.present.report.page import PARTIES, Card, Page, source
from cutline.present.wording import points
from cutline.present.wording.comparison import sections
from cutline.results.comparison import Comparison

_MOST_VERDICTS = 3


def page(comparison: Comparison) -> Page:
    """Open on the verdict, and on the model that serves each party best."""
    context, differences = comparison.context, comparison.differences
    cards = [
        *(_share_card(comparison, key) for key in ("precision", "recall")),
        _cost_card(comparison),
    ]
    verdicts = [difference.verdict for difference in differences[:_MOST_VERDICTS]]
    verdicts += ["The other pairs are further down."] * (len(differences) > _MOST_VERDICTS)
    lead = " ".join(verdicts)
    gloss = "AUC measures how well a model ranks real cases above the rest. " * ("AUC" in lead)
    return Page(
        "Comparison",
        source(replace(context.origin, columns={"label": context.origin.columns["label"]})),
        _headline(comparison),
        [lead, gloss + _basis(comparison), points.data_sentence(context)],
        cards,
        charts(comparison),
        sections(comparison),
        comparison.notes,
    )


def _headline(comparison: Comparison) -> str:
    models = comparison.models
    if costs := {name: m.expected_cost.value for name, m in models.items() if m.expected_cost}:
        best, measure, claim = min(costs, key=costs.__getitem__), "cost", "costs the least"
    else:
        best = max(models, key=lambda name: models[name].at_equal_alerts.recall)
        measure, claim = "recall", "catches the most"
    if _leads(comparison, best, measure):
        return f"{quote(best)} {claim}"
    return f"No model clearly {claim}"


def _basis(comparison: Comparison) -> str:
    equal = (
        f"For workload and risk, each model gets the same {counted(comparison.alerts, 'alert')}."
    )
    return equal + " For cost, each uses its own threshold." * bool(comparison.context.prices)


def _share_card(comparison: Comparison, measure: str) -> Card:
    party, meaning = PARTIES[measure]
    values = {name: getattr(m.at_equal_alerts, measure) for name, m in comparison.models.items()}
    best, *rest = sorted(values, key=lambda name: -values[name])
    others = listing(f"{percent(values[name])} with {quote(name)}" for name in rest[:3])
    card = Card(
        measure, party, f"{meaning} with {quote(best)}", percent(values[best]), f"Against {others}"
    )
    # With equal alerts, precision and recall differ by a constant factor: one test serves both.
    return _judged(card, comparison, best, "recall")


def _cost_card(comparison: Comparison) -> Card:
    costs = {name: m.expected_cost for name, m in comparison.models.items() if m.expected_cost}
    if not costs:
        return Card("cost", "Executives", "expected cost", "–", verdict="Needs both costs")
    best, *rest = sorted(costs, key=lambda name: costs[name].value)
    others = listing(f"{rough(costs[name].value)} with {quote(name)}" for name in rest[:3])
    card = Card(
        "cost",
        "Executives",
        f"expected cost with {quote(best)}",
        rough(costs[best].value),
        f"Against {others}",
        interval=f"On new data: {ranged(costs[best], rough)}",
    )
    return _judged(card, comparison, best, "cost")


def _judged(card: Card, comparison: Comparison, best: str, measure: str) -> Card:
    if _leads(comparison, best, measure):
        return replace(card, verdict="A clear lead", status="met")
    return replace(card, verdict="No clear lead")


def _leads(comparison: Comparison, best: str, measure: str) -> bool:
    """Whether the best model differs from every other by more than chance."""
    pairs = [pair for pair in comparison.differences if best in (pair.a, pair.b)]
    return all(sign(getattr(pair, measure)) for pair in pairs)
