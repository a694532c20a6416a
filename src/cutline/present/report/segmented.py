"""The page of thresholds by segment."""

from dataclasses import replace

from cutline.core.numbers import percent, rough
from cutline.present.figures.segmented import charts
from cutline.present.report.page import Page, party_cards, source
from cutline.present.wording import labels, points
from cutline.present.wording.segmented import sections, thresholds_of, worth
from cutline.results.segmented import SegmentedDecision


def page(answer: SegmentedDecision) -> Page:
    """Open on the rule, and on whether it beats one threshold."""
    text, point, origin = thresholds_of(answer), answer.point, answer.context.origin
    expected = {
        name: estimate
        for name in ("precision", "recall", "cost")
        if (estimate := getattr(answer, f"expected_{name}"))
    }
    values = {
        "precision": percent(point.precision),
        "recall": percent(point.recall),
        "cost": "–" if point.cost is None else rough(point.cost),
    }
    return Page(
        "Decision",
        source(origin),
        answer.rule.describe(origin.columns, text.__getitem__),
        [
            f"On this data, {points.catch(point, answer.context.is_estimated)}.",
            f"Is that worth it? {worth(answer, text)}",
            *labels.sentences(answer.labels),
        ],
        [replace(card, value=values[card.key]) for card in party_cards(expected, "On new data")],
        charts(answer),
        sections(answer),
        answer.notes,
    )
