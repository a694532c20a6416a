"""What a review says."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cutline.assessment.monitoring.change import clear_causes
from cutline.assessment.monitoring.limits import LimitCheck
from cutline.assessment.monitoring.load import CAPACITY
from cutline.assessment.monitoring.periods import YOUNG
from cutline.core.messages.numbers import percent, rough, share, typed
from cutline.core.messages.wording import counted, listing, speaks_flags
from cutline.fitting.goal import LIMITS
from cutline.metrics.estimate import ranged
from cutline.present.document import NOTHING, Card, Document, Section, Table
from cutline.present.figures.review import charts
from cutline.present.wording import done, periods, points
from cutline.present.wording.cards import PARTIES, party_of
from cutline.present.wording.labels import estimate_remark, is_young, labels_section
from cutline.present.wording.names import (
    CAUSE_NAMES,
    count,
    in_cells,
    part_writer,
    percents,
    signed,
    why_fractions,
    writer,
    writers,
)
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.points import OperatingPoint
from cutline.results.review import Review

_UNKNOWN = "not known"


def document(review: Review) -> Document:
    """Open on the verdict, the rule to go on with, any alarms, and what was delivered."""
    context, rules = context_of(review), _rules(review)
    cost = done.cost(review)
    to_keep = [card for card in rules if card.status == "met"]
    if cost and review.verdict != "revise":  # The rule's own outcome would only repeat that.
        to_keep = [replace(card, detail="") for card in to_keep]
    if review.verdict != "revise" and context.segment_alarms:  # Their table needs the room.
        to_keep = []
    note = f"The policy’s note: {context.policy.note}" if context.policy.note else ""
    segments = review.segments if context.is_known else ()
    alarmed = context.segment_alarms.values()
    judged = "the old rule" if review.verdict == "revise" else "this policy"
    saves = review.verdict == "keep" or (review.verdict == "revise" and review.fresh is not None)
    return Document(
        title="Review",
        headline=_headline(review),
        summary=[*_grounds(review), *cost, *map(str, to_keep), *_price_of_revising(review)],
        alarms=_alarms(review),
        exhibits=[
            points.segments_section(segments, f"under {judged}", context, alarmed),
            _promised(review),
        ],
        remarks=[
            *(str(card) for card in rules[:1] if card.status != "met" or not to_keep),
            *done.load(review),
            *_main_cause(review),
            *estimate_remark(context_of(review).labels),
            *why_fractions(context, review.delivered if context.is_known else None),
        ],
        next_steps=[] if saves else [_next_step(review)],
        how_to_save=_next_step(review) if saves else "",
        notes=review.notes,
        details=partial(_details, review, rules),
        more=f"each {review.per} and the rest" if review.per and context.is_known else "the rest",
        page_remarks=[*_worst_periods(review), note, _next_step(review)],
        rules=rules,
        cards=lambda: [
            _rate_card(review, "precision"),
            _rate_card(review, "recall"),
            _cost_card(review),
        ],
        charts=partial(charts, review),
    )


def _alarms(review: Review) -> list[str]:
    """Return the first alarm, and next those that name a segment, as they say where to look."""
    named = [review.alarms[at] for at in context_of(review).segment_alarms]
    return list(dict.fromkeys([*review.alarms[:1], *named, *review.alarms]))


def _details(review: Review, rules: Sequence[Card]) -> list[Section]:
    checks = [_limit(name, check) for name, check in _goal_limits(review).items()]
    checks += done.load(review)
    rows = [*done.beyond_the_estimate(review), points.data_sentence(context_of(review))]
    promises = [
        [name, *in_cells(promise, writer(name, context_of(review).money))]
        for name, promise in review.promised.items()
    ]
    return [
        Section(None, [*map(str, rules), *rows]),
        Section("What was promised?", [Table(["", "for as many rows", "95% interval"], promises)]),
        done.policies_section(review),
        labels_section(context_of(review).labels),
        Section("Do the limits still hold?", checks),
        _fresh(review),
        _change(review),
        _periods(review),
    ]


def _headline(review: Review) -> str:
    """Say the verdict."""
    if review.verdict == "wait":
        until = f" until {review.wait_until}" if review.wait_until else ""
        return f"Wait{until}: there is not enough evidence yet"
    if review.verdict == "keep" and review.alarms:
        return "Keep the policy, but look into what has changed"
    return f"{review.verdict.title()} the policy"


def _grounds(review: Review) -> list[str]:
    """Say why."""
    if review.reasons:
        return list(review.reasons)
    lines = [f"No limit is clearly broken, and {_why_keep(review)}."]
    if review.alarms and review.saving:
        lines.append("No other threshold mends what the alarms say.")
    return lines


def _next_step(review: Review) -> str:
    """Say what to do next, and by when."""
    day = review.next_review
    save = "run this again with --save new.json" if speaks_flags.get() else "save its .policy"
    if review.verdict == "wait":
        return "Keep the policy running meanwhile" + (f", and review it on {day}." if day else ".")
    if review.verdict == "keep":
        return f"To renew it until its next review on {day}, {save}."
    if review.fresh is None:
        return "Ease a limit or mend the model, and decide anew."
    return f"To adopt the new rule, {save}. Review that by {day}."


def _why_keep(review: Review) -> str:
    saving, least = review.saving, context_of(review).material_saving or 0
    write = writer(review.saving_in, context_of(review).money)
    if saving is None:
        return "there is no fresh decision to compare it with"
    if saving.value <= 0:
        return "on new data a fresh decision would do no better"
    gain = f"a fresh decision would {_gain(review, saving.value)}"
    if saving.value < least:
        return f"{gain}, under the {write(least)} that would be worth a change"
    if saving.low > 0:
        return f"though {gain}, that was so when the policy was made"
    return f"though {gain}, that may be chance"


def _gain(review: Review, saving: float) -> str:
    size = writer(review.saving_in, context_of(review).money)(abs(saving))
    if review.saving_in == "cost":
        return f"save about {size}" if saving >= 0 else f"cost about {size} more"
    return f"{'raise' if saving >= 0 else 'lower'} {review.saving_in} by about {size}"


def _fresh_verdict(review: Review) -> str:
    """Say in a few words what deciding anew would gain, if that is known."""
    if review.saving is None:
        return ""
    if review.verdict == "keep" and review.saving.value <= 0:
        return "On new data, deciding anew would do no better"
    doubt = (
        ", but that may be chance" if review.saving.value > 0 and not review.saving.low > 0 else ""
    )
    return f"Deciding anew would {_gain(review, review.saving.value)}{doubt}"


def _rules(review: Review) -> list[Card]:
    """Return the policy's rule, and beside it the one that these rows would give, if another."""
    context, revise = context_of(review), review.verdict == "revise"

    def outcome(point: OperatingPoint) -> str:
        if not context.is_known:
            return f"On these rows, that gives {counted(round(point.alerts), 'alert')}."
        caught = points.catch(point, context.is_estimated)
        if point.cost is not None and not math.isnan(point.cost):
            caught += f", at a cost of {writers(context)[1](point.cost)}"
        return f"On these rows, {caught}."

    old = context.policy
    in_use = Card(
        "old",
        "The old rule" if revise else "The rule in use",
        "",
        context.rule_in_use,
        outcome((context.is_logged and context.replayed) or review.delivered),
        status="none" if revise else "met",
    )
    fresh, (rule, point) = review.fresh, context.fresh_rule or (old.rule, review.delivered)
    if fresh is None or rule == old.rule:
        return [in_use]
    words = context_of(fresh).describe(rule)
    if rule.needs.costs and rule.describe({}) == old.rule.describe({}):
        words += ". Its chances are fitted anew"
    name = "The new rule" if revise else "A fresh rule, not adopted"
    new = Card("new", name, "", words, outcome(point), status="met" if revise else "none")
    return [in_use, new] if revise or new.detail != in_use.detail else [in_use]


def _worst_periods(review: Review) -> list[str]:
    """Name the dearest periods with enough of their labels in, or those with the most misses."""
    if review.periods is None or not context_of(review).is_known:
        return []
    cases, exact = writers(context_of(review))
    money = part_writer(context_of(review), exact)
    by, write = ("fn", cases) if review.delivered.cost is None else ("cost", money)
    judged = review.periods.filter(review.periods["complete"] >= YOUNG)
    return periods.worst(judged["period"].to_list(), judged[by], review.per or "day", by, write)


def _main_cause(review: Review) -> list[str]:
    """Say what moved the cost most, if anything clearly did."""
    if not (parts := review.change_intervals):
        return []
    causes = clear_causes(parts, review.promised["cost"].value)
    effects = {cause: "raised" if parts[cause].value > 0 else "lowered" for cause in causes[:1]}
    return [f"What {effects[cause]} the cost most is {CAUSE_NAMES[cause]}." for cause in effects]


def _promised(review: Review) -> Section:
    context = context_of(review)
    rate = percent(context.positives / context.rows) if context.is_known else _UNKNOWN
    rows = [["positive", percent(context.policy.baseline.prevalence), rate]]
    for name, promise in review.promised.items():
        write, delivered = writer(name, context.money), getattr(review.delivered, name)
        figure = write(delivered) if context.is_known or name == "alerts" else _UNKNOWN
        rows.append([name, write(promise.value), figure])
    heading = "old rule gave" if review.verdict == "revise" else "delivered"
    table = Table(["", "promised for as many", heading], rows)
    is_undefined = context.is_known and math.isnan(review.delivered.lift)
    return Section(None, [table, *points.why_undefined([review.delivered] if is_undefined else [])])


def _goal_limits(review: Review) -> dict[str, LimitCheck]:
    return {name: each for name, each in review.limits.items() if not name.startswith(CAPACITY)}


def _limit(name: str, check: LimitCheck) -> str:
    write = rough if LIMITS[name].metric.is_amount else share
    limit = rough(check.limit) if LIMITS[name].metric.is_amount else typed(check.limit)
    subject, value = f"The {LIMITS[name].label} of {limit}", write(check.delivered.value)
    if math.isnan(check.delivered.value):
        return f"{subject} cannot be judged: its measure is undefined on these rows."
    if check.met or check.broken:
        return f"{subject} {'holds' if check.met else 'is broken'}, at {value}."
    return f"{subject} is missed, at {value}, but by too little to tell from noise or to matter."


def _price_of_revising(review: Review) -> list[str]:
    """Say what a revision is worth, where limits call for it and its saving is not the reason."""
    is_forced = review.verdict == "revise" and review.saving and not review.saving.low > 0
    return _fresh(review).opening[:1] if is_forced and context_of(review).is_known else []


def _fresh(review: Review) -> Section:
    fresh, saving = review.fresh, review.saving
    if fresh is None or saving is None:
        return NOTHING
    size = saving if saving.value >= 0 else saving.times(-1)
    write = writer(review.saving_in, context_of(review).money)
    interval = "" if math.isnan(size.low) else f" (98% interval: {ranged(size, write)})"
    gain = f"a fresh rule would {_gain(review, saving.value)}{interval}"
    is_price = saving.value < 0 and review.verdict == "revise"
    lines = [f"To keep the limits, {gain}." if is_price else f"Judged out of sample, {gain}."]
    if (best := getattr(fresh, "best_capacity", None)) is not None:
        lines.append(f"On these rows, capacity stops paying past {counted(best, 'case')}.")
    return Section("What would a fresh decision do?", lines)


def _change(review: Review) -> Section:
    parts, write = review.change_intervals, partial(signed, context_of(review).money)
    rows = [[cause, *in_cells(parts[cause], write)] for cause in (*CAUSE_NAMES, "total") if parts]
    table = Table(["", "change in cost", "95% interval"], rows)
    cause = _main_cause(review) or ["Nothing clearly changed."]
    return Section("Why did the cost change?", [*cause, table] if rows else [])


def _periods(review: Review) -> Section:
    if review.periods is None or not context_of(review).is_known:
        return NOTHING
    priced, per = review.delivered.cost is not None, review.per or "day"
    money = part_writer(context_of(review), writers(context_of(review))[1])

    def cells(row: dict[str, Any]) -> list[str]:
        figures = [share(row["precision"]), share(row["recall"])]
        figures += [money(row["cost"])] if priced else []
        if is_young(row):
            figures = [""] * len(figures)
        return [
            periods.period_name(row["period"], per),
            count(row["alerts"]),
            *figures,
            periods.period_marks(row),
        ]

    rows = [cells(row) for row in review.periods.iter_rows(named=True)]
    table = Table(["", "alerts", "precision", "recall", *(["cost"] if priced else []), ""], rows)
    remarks = [*_worst_periods(review), *periods.period_keys(rows, per)]
    return periods.periods_section(f"{per.title()} by {per}", table, remarks)


def _card(review: Review, key: str) -> Card:
    write = context_of(review).money.rough if key == "cost" else percent
    _, money = writers(context_of(review))
    delivered, promise = getattr(review.delivered, key), review.promised.get(key)
    value = "–"
    if delivered is not None and not math.isnan(delivered):
        floors = [check.limit for name, check in review.limits.items() if name == f"min_{key}"]
        value = money(delivered) if key == "cost" else percents([delivered, *floors])[0]
    party, meaning = PARTIES[key]
    if review.verdict == "revise":
        meaning += " under the old rule"
    if key == "cost" and review.holdout_cost:
        meaning += ", before its sample"
    card = Card(key, party, meaning, value)
    if promise is None or math.isnan(promise.value):
        return card
    likely = "" if math.isnan(promise.low) else f", and likely {ranged(promise, write)}"
    size = " for as many rows" if key == "cost" else ""
    return replace(card, detail=f"Promised {write(promise.value)}{size}{likely}")


def _rate_card(review: Review, key: str) -> Card:
    card = _card(review, key)
    checks = {name: check for name, check in _goal_limits(review).items() if party_of(name) == key}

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
    card = _card(review, "cost")
    if review.delivered.cost is None:
        return replace(card, verdict=SENTENCES["needs_costs"])
    if review.verdict == "wait":
        return replace(card, verdict="Not judged yet")
    if review.saving_in == "cost":
        return replace(card, verdict=_fresh_verdict(review))
    return card
