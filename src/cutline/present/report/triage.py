"""The page of a rule with several actions."""

from cutline.core.errors import counted, quote
from cutline.core.numbers import percent, rough
from cutline.metrics.estimate import ranged
from cutline.present.figures.triage import charts
from cutline.present.report.page import PARTIES, Card, Page, opening, source
from cutline.present.wording import labels
from cutline.present.wording import triage as wording
from cutline.present.wording.names import why_fractions, writers
from cutline.results.triage import Triage


def page(triage: Triage) -> Page:
    """Open on the rule, what it saves, and what any capacity is worth."""
    said = wording.sections(triage)
    headline, lead = opening(said[0])
    outlook = wording.outlook(triage)
    lead.sort(key=lambda sentence: sentence != outlook)  # The outlook goes first.
    lead += [wording.worth(triage, action) for action in triage.capacity_worth]
    lead += labels.sentences(triage.labels)
    return Page(
        "Triage",
        source(triage.context.origin),
        headline,
        lead,
        _cards(triage),
        charts(triage),
        said,
        [*triage.notes, *why_fractions(triage.context, triage.outcome)],
    )


def _cards(triage: Triage) -> list[Card]:
    point, default, classes = triage.outcome, quote(triage.rule.default), triage.rule.needs.classes
    cases = "real cases" if len(classes) == 2 else f"rows that are not {quote(classes[0])}"
    _, money = writers(triage.context)
    return [
        Card(
            "precision",
            "Investigators",
            f"rows get something other than {default}",
            rough(point.alerts),
            f"{percent(point.precision)} of them are {cases}",
        ),
        Card(
            "recall",
            "Risk",
            f"of {cases} are among them",
            percent(point.recall),
            f"{counted(round(point.fn), 'gets', 'get')} {default}",
        ),
        Card(
            "cost",
            *PARTIES["cost"],
            money(triage.cost),
            interval=f"In the long run: {ranged(triage.expected_cost, triage.context.money.rough)}",
        ),
    ]
