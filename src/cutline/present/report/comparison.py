"""A comparison's page."""

from dataclasses import replace

from cutline.core.errors import counted, listing, quote
from cutline.decisions.comparison import Comparison
from cutline.present.figures.comparison import charts
from cutline.present.numbers import percent, ranged, rough
from cutline.present.report.page import Card, Page, source
from cutline.present.wording import points, sections

_MOST_VERDICTS = 3


def page(comparison: Comparison) -> Page:
    """Open on the verdict, and on the model that serves each party best."""
    evidence, differences = comparison._evidence, comparison.differences
    verdicts = [difference.verdict for difference in differences]
    lead = [_basis(comparison), points.data_sentence(evidence)]
    if len(verdicts) == 1:
        headline = verdicts[0].removesuffix(".")
    else:
        headline = f"{len(comparison.models)} models on the same rows"
        more = " The other pairs are further down." * (len(verdicts) > _MOST_VERDICTS)
        lead.insert(0, " ".join(verdicts[:_MOST_VERDICTS]) + more)
    return Page(
        "Comparison",
        source(replace(evidence.origin, columns={"label": evidence.origin.columns["label"]})),
        headline,
        lead,
        [
            _share_card(comparison, "precision", "Investigators", "of alerts are real"),
            _share_card(comparison, "recall", "Risk", "of real cases are caught"),
            _cost_card(comparison),
        ],
        charts(comparison),
        sections(comparison),
        comparison.notes,
    )


def _basis(comparison: Comparison) -> str:
    equal = (
        f"For workload and risk, each model gets the same {counted(comparison.alerts, 'alert')}."
    )
    return equal + " For cost, each uses its own threshold." * bool(comparison._evidence.prices)


def _share_card(comparison: Comparison, measure: str, party: str, meaning: str) -> Card:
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
    gaps = [getattr(pair, measure) for pair in comparison.differences if best in (pair.a, pair.b)]
    if all(gap.low > 0 or gap.high < 0 for gap in gaps):
        return replace(card, verdict="A clear lead", status="met")
    return replace(card, verdict="The lead may be chance")
