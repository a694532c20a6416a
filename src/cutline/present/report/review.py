"""A review's page."""

import math
from dataclasses import replace

from cutline.core.errors import counted, listing
from cutline.core.numbers import amount, percent, rough
from cutline.metrics.estimate import ranged
from cutline.present.figures.review import charts
from cutline.present.report.page import PARTIES, Card, Page, source
from cutline.present.wording import points
from cutline.present.wording.review import CAUSE_NAMES, sections
from cutline.results.review import Review

#: The party that each limit serves, and what it asks.
_ASKS = {
    "min_precision": ("precision", "at least {:.4g}% real", 100),
    "min_recall": ("recall", "at least {:.4g}% caught", 100),
    "max_fpr": ("precision", "at most {:.4g}% of harmless rows flagged", 100),
    "max_alerts": ("precision", "at most {:,.0f} alerts", 1),
}


def page(review: Review) -> Page:
    """Open on the verdict, and on what each party was promised and got."""
    note = review.reviewed.note
    return Page(
        "Review",
        source(review.context.origin),
        f"{review.verdict.title()} the policy",
        _lead(review),
        [_rate_card(review, "precision"), _rate_card(review, "recall"), _cost_card(review)],
        charts(review),
        sections(review),
        [*review.notes, *([f"The policy’s note: {note}"] if note else [])],
    )


def _lead(review: Review) -> list[str]:
    why = (
        " ".join(review.reasons)
        or "No limit is clearly broken, and no clear and worthwhile saving is in reach."
    )
    rule = review.reviewed.rule.describe(review.reviewed.columns)
    done = f"{rule}: on the new data, {points.catch(review.delivered)}."
    if review.change is None or not round(review.change.total, 6):
        return [why, done]
    return [why, done, f"What moved the cost most is {CAUSE_NAMES[review.change.largest]}."]


def _card(review: Review, key: str) -> Card:
    write = rough if key == "cost" else percent
    delivered, promise = getattr(review.delivered, key), review.promised.get(key)
    value = (
        "–"
        if delivered is None or math.isnan(delivered)
        else (amount if key == "cost" else percent)(delivered)
    )
    card = Card(key, *PARTIES[key], value)
    if promise is None or math.isnan(promise.value):
        return card
    likely = "" if math.isnan(promise.low) else f", and likely {ranged(promise, write)}"
    return replace(card, detail=f"Promised {write(promise.value)}{likely}")


def _rate_card(review: Review, key: str) -> Card:
    card = _card(review, key)
    checks = {name: check for name, check in review.limits.items() if _ASKS[name][0] == key}

    def asks(names: list[str]) -> str:
        return listing(_ASKS[n][1].format(_ASKS[n][2] * checks[n].limit) for n in names)

    if broken := [name for name, check in checks.items() if check.broken]:
        return replace(card, verdict=f"Not met: {asks(broken)}", status="missed")
    if unmet := [name for name, check in checks.items() if not check.met]:
        return replace(card, verdict=f"Too close to call: {asks(unmet)}")
    if checks:
        return replace(card, verdict=f"Met: {asks(list(checks))}", status="met")
    return replace(card, verdict="No limit set")


def _cost_card(review: Review) -> Card:
    card, saving = _card(review, "cost"), review.saving
    if review.delivered.cost is None:
        return replace(card, verdict="Needs both costs")
    then, now = review.reviewed.baseline.rows, review.now.rows
    if card.detail and round(then) != round(now):
        card = replace(
            card, interval=f"That was for {counted(round(then), 'row')}; these are {now:,.0f}"
        )
    if saving is None or review.reviewed.goal.maximize:
        return card
    if saving.low > 0:
        return replace(card, verdict=f"Deciding anew saves about {rough(saving.value)}")
    return replace(card, verdict="No clear saving from deciding anew", status="met")
