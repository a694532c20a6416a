"""What every answer that holds a fitted rule says."""

import datetime
import math
from typing import Any

from cutline.assessment.tables.volume import Yearly
from cutline.core.messages.numbers import Money, excess, rough
from cutline.core.messages.wording import counted, option, speaks_flags
from cutline.metrics.estimate import with_any_range, with_range
from cutline.policy.live import live_notes
from cutline.policy.record import REVIEW_AFTER
from cutline.present.document import NOTHING, Section
from cutline.present.wording.points import ranking_hint
from cutline.present.wording.ranges import middles
from cutline.results.answer import context_of
from cutline.results.policy import Policy, record_of
from cutline.results.recommendation import Recommendation, RuleContext


def headline(context: RuleContext, description: str = "") -> str:
    """Give the `description` of a what-if's policy, or of the answer's own, as the advice."""
    description = description or context.description
    return f"For live use: {description}" if context.live else description


def live_remarks(live: Policy | None) -> list[str]:
    """Say how a live rule will fit its capacity."""
    return live_notes(record_of(live)) if live else []


def how_to_save(*, on_page: bool = False) -> str:
    """Say how to keep the rule, and when to look at it again. A page shows its own command."""
    how = "with --save policy.json" if speaks_flags.get() else "with .policy.save(path)"
    day = datetime.date.today() + REVIEW_AFTER
    return f"Once agreed, save it {'as a policy' if on_page else how}, and review it by {day}."


def ranking_advice(answer: Recommendation[Any]) -> list[str]:
    """Say what ranking by expected loss would save or, of a stream, that it is worth a try."""
    context = context_of(answer)
    if context.ranking_is_untried:
        cure = option("rank_by", "expected-loss")
        return [f"Costs vary by row, so ranking by expected loss may save more: try {cure}."]
    return ranking_hint(answer.expected_loss_saving, context.money)


def log_section(answer: Recommendation[Any]) -> Section:
    """Say what a holdout and an audit draw, what that costs, and when they can be judged."""
    samples, write = answer.samples.values(), context_of(answer).money.rough
    if not samples:
        return NOTHING
    drawn = f"On as many rows, about {rough(sum(each.rows for each in samples))} are drawn"
    if cost := answer.holdout_cost:
        drawn += f", which adds {with_range(cost, write)} to the cost"
    lines = [f"{drawn}."]
    rows, days = max(each.rows_needed for each in samples), answer.days_needed
    if math.isfinite(rows):
        span = f"{counted(days, 'day')} of log" if days else f"{rows:,.0f} rows"
        lines.append(f"A review can judge every action after about {span}.")
    return Section("How does it keep learning?", lines, leads=True)


def regret(answer: Recommendation[Any], *, is_least: bool = False) -> list[str]:
    """Say what rough costs can lose, and whether that `is_least` of any threshold's."""
    at_middles = middles(context_of(answer))
    if (worst := answer.worst_regret) is None:
        return at_middles
    claim = (
        f"Wherever in their ranges the true costs lie, this should cost at most {excess(worst)} "
        "more than the best rule for them."
    )
    if is_least:
        claim += " No other threshold can promise less."
    return [" ".join([claim, *at_middles])]


def yearly_sentences(year: Yearly | None, money: Money, against: str = "") -> list[str]:
    """Say what the cost and the saving come to in a year."""
    if year is None:
        return []
    write = money.rough
    text = f"a cost of {with_any_range(year.cost, write)}"
    if year.saving and year.saving.value >= 0:
        text += f" and a saving of {with_any_range(year.saving, write)}{against}"
    elif year.saving:
        text += f" and a loss of {with_any_range(year.saving.times(-1), write)}{against}"
    return [f"A year at the pace of these rows comes to {text}."]
