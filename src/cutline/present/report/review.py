"""A review's page."""

import math
from dataclasses import replace

from cutline.core.errors import counted, listing
from cutline.core.numbers import amount, percent, rough
from cutline.fitting.limits import LIMITS
from cutline.metrics.estimate import ranged
from cutline.present.figures.review import charts
from cutline.present.report.page import PARTIES, Card, Page, Status, source
from cutline.present.wording import labels, points
from cutline.present.wording.review import CAUSE_NAMES, fresh_rule, grounds, headline, sections
from cutline.results.review import Review

#: The limits that serve Risk. Any other serves the investigators.
_OF_RISK = ("min_recall",)


def page(review: Review) -> Page:
    """Open on the verdict, and on what each party was promised and got."""
    note = review.reviewed.note
    return Page(
        "Review",
        source(review.context.origin),
        headline(review),
        _lead(review),
        [_rate_card(review, "precision"), _rate_card(review, "recall"), _cost_card(review)],
        charts(review),
        sections(review),
        [*review.notes, *([f"The policy’s note: {note}"] if note else [])],
        alarms=review.alarms,
    )


def _lead(review: Review) -> list[str]:
    rule = review.reviewed.rule.describe(review.reviewed.columns)
    caught = points.catch(review.delivered, review.context.is_estimated)
    lead = [" ".join(grounds(review)), f"The policy is “{rule}”. On the new data: {caught}."]
    if review.verdict == "revise" and review.fresh:
        lead.append(f"The revised one is “{fresh_rule(review.fresh)}”.")
    if causes := [cause for cause in review.clear_causes if cause != "volume"]:
        start = "What" if review.clear_causes[0] != "volume" else "The number of rows aside, what"
        lead.append(f"{start} moved the cost most is {CAUSE_NAMES[causes[0]]}.")
    return [*lead, *filter(None, [" ".join(labels.sentences(review.labels))])]


def _card(review: Review, key: str) -> Card:
    write = rough if key == "cost" else percent
    money = rough if review.context.is_estimated else amount
    delivered, promise = getattr(review.delivered, key), review.promised.get(key)
    value = (
        "–"
        if delivered is None or math.isnan(delivered)
        else (money if key == "cost" else percent)(delivered)
    )
    card = Card(key, *PARTIES[key], value)
    if promise is None or math.isnan(promise.value):
        return card
    likely = "" if math.isnan(promise.low) else f", and likely {ranged(promise, write)}"
    return replace(card, detail=f"Promised {write(promise.value)}{likely}")


def _rate_card(review: Review, key: str) -> Card:
    card = _card(review, key)
    checks = {
        name: check
        for name, check in review.limits.items()
        if (name in _OF_RISK) == (key == "recall")
    }

    def asks(names: list[str]) -> str:
        return listing(LIMITS[name].asks(checks[name].limit) for name in names)

    if broken := [name for name, check in checks.items() if check.broken]:
        return replace(card, verdict=f"Not met: {asks(broken)}", status="missed")
    if unmet := [name for name, check in checks.items() if not check.met]:
        return replace(card, verdict=f"Too close to call: {asks(unmet)}")
    if review.verdict == "wait":
        return replace(card, verdict="Not judged yet")
    if checks:
        return replace(card, verdict=f"Met: {asks(list(checks))}", status="met")
    return replace(card, verdict="No limit set")


def _cost_card(review: Review) -> Card:
    card, saving = _card(review, "cost"), review.saving
    if review.delivered.cost is None:
        return replace(card, verdict="Needs both costs")
    then, now = review.reviewed.baseline.rows, review.now.rows
    if card.detail and round(then) != round(now):
        scaled = rough(review.promised["cost"].value * now / then)
        sizes = f"That was for {counted(round(then), 'row')}; these are {now:,.0f}"
        card = replace(card, interval=f"{sizes}, for which it comes to {scaled}")
    if review.verdict == "wait":
        return replace(card, verdict="Not judged yet")
    if saving is None or review.reviewed.goal.maximize:
        return card
    status: Status = "none" if review.alarms else "met"
    if saving.low > 0:
        return replace(card, verdict=f"Deciding anew saves about {rough(saving.value)}")
    return replace(card, verdict="No clear saving from deciding anew", status=status)
