"""What a review says of what was done: its cost, its load, and the policies that did it."""

import math
from functools import partial

from cutline.assessment.monitoring.load import CAPACITY
from cutline.core.messages.numbers import rough
from cutline.core.messages.wording import quote
from cutline.metrics.estimate import Estimate, ranged
from cutline.present.document import NOTHING, Section, Table
from cutline.present.wording.names import count, part_writer, writers
from cutline.results.answer import context_of
from cutline.results.review import Review


def cost(review: Review) -> list[str]:
    """Say what the actions cost, where that is not just the figure in the table."""
    context, actual = context_of(review), review.actual_cost
    since = f" since {context.since}" if context.since else ""
    if actual is None and (projected := review.projected_cost):
        return [
            f"By scores and amounts alone, the cost{since} will be {_money(review, projected)}. "
            "That cannot see a new attack."
        ]
    if actual is None or not (context.is_logged or since or actual.low < actual.high):
        return []
    comes_to = "came to" if actual.low == actual.high else "will come to"
    holdout = review.holdout_cost
    part = f", with {_written(review, holdout.value)} for the {_samples(review)}" if holdout else ""
    return [f"What was done{since} {comes_to} {_money(review, actual)}{part}."]


def load(review: Review) -> list[str]:
    """Set a live policy's load beside its places, unless that is a reason to revise."""
    lines, capacity = [], context_of(review).capacity
    for name, check in review.limits.items():
        if capacity is None or not name.startswith(CAPACITY) or check.broken:
            continue
        action, own = name.removeprefix(CAPACITY), rough(check.delivered.value)
        got = f"{quote(action)} got {rough(review.load[action])} cases {capacity.period_in_words}"
        now = "" if own == rough(review.load[action]) else f" This policy would give it {own}."
        lines.append(f"{got}, for {rough(check.limit)} places.{now}")
    return lines


def beyond_the_estimate(review: Review) -> list[str]:
    """Say what is sure, what the samples cost, and what the scores alone foretold."""
    context, lines = context_of(review), []
    if review.labels and (least := review.confirmed_cost):
        lines.append(f"The labels in hand put the cost at {context.money.rough(least)} or more.")
    if review.holdout_cost:
        lines.append(f"The {_samples(review)} cost {_money(review, review.holdout_cost)}.")
    if review.actual_cost and review.labels and (projected := review.projected_cost):
        lines.append(f"By scores and amounts alone, the cost would be {_money(review, projected)}.")
    return lines


def policies_section(review: Review) -> Section:
    """Show each policy of a log that holds several."""
    if review.policies.height < 2:
        return NOTHING
    money = part_writer(context_of(review), writers(context_of(review))[1])
    rows = [
        [
            name,
            count(size),
            *(f"{end:%Y-%m-%d}" if end else "" for end in ends),
            "" if spent is None else money(spent),
        ]
        for name, size, *ends, spent in review.policies.iter_rows()
    ]
    return Section(
        "Which policy decided what?", [Table(["", "rows", "first", "last", "cost"], rows)]
    )


def _samples(review: Review) -> str:
    log = context_of(review).policy.log
    reasons = {each.reason for each in log.samples.values()} if log else set()
    return " and the ".join(sorted(reasons, reverse=True)) or "holdout"


def _written(review: Review, cost: float) -> str:
    """Write a cost. A page rounds it, as a holdout's may be one row's amount."""
    return context_of(review).money.rough(float(context_of(review).rounded(cost)))


def _money(review: Review, figure: Estimate) -> str:
    write = partial(_written, review)
    if math.isclose(figure.low, figure.high):
        return write(figure.value)
    return f"about {write(figure.value)} ({ranged(figure, write)})"
