"""What a queue says."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cutline.core.messages.numbers import rough, share
from cutline.core.messages.wording import counted, listing, quote
from cutline.core.money.costs import how_to_give_costs
from cutline.fitting.goal import LIMITS
from cutline.metrics.estimate import with_range
from cutline.present.controls.capacity import capacity_controls
from cutline.present.document import Card, Document, Live, Section, Table
from cutline.present.figures.queue import charts
from cutline.present.wording import points, recommendation
from cutline.present.wording.calibration import calibration_section
from cutline.present.wording.cards import card_texts, counted_cards, party_cards, party_of
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import (
    about,
    count,
    in_cells,
    part_writer,
    why_fractions,
    writer,
    writers,
)
from cutline.present.wording.periods import period_name, periods_section, worst
from cutline.present.wording.ranges import middles
from cutline.results.answer import context_of
from cutline.results.points import OperatingPoint
from cutline.results.queue import Queue
from cutline.results.queue_context import Alternative, PlaceWorth, capacity_frame

#: A card names so many of the segments that miss a floor.
_MOST_NAMED = 4
#: The multiples of the capacity that are printed, besides the cheapest.
_MULTIPLES = (0.5, 1, 2)


def document(queue: Queue) -> Document:
    """Open on the rule, what it catches and will cost, and what other capacities would do."""
    context = context_of(queue)
    rule = context.rule
    now = Alternative(
        rule, queue.total, queue.unused_capacity, queue.place_worth, False, context.live
    )
    next_steps = recommendation.ranking_advice(queue)
    if queue.total.cost is None:
        next_steps.append(f"To see where more capacity stops paying, add {how_to_give_costs()}.")
    return Document(
        title="Queue",
        headline=recommendation.headline(context),
        summary=[
            *_live_remarks(now),
            _outcome(queue, queue.total),
            *_outlook(queue),
            *recommendation.regret(queue),
        ],
        exhibits=[
            points.segments_section(queue.segments, "in this queue", context),
            _capacities(queue),
        ],
        remarks=[
            *estimate_remark(context_of(queue).labels),
            *_worth(queue),
            *why_fractions(context, queue.total),
        ],
        next_steps=next_steps,
        how_to_save=recommendation.how_to_save(),
        notes=queue.notes,
        details=partial(_details, queue),
        more=f"each {rule.per} and the intervals",
        page_remarks=[recommendation.how_to_save(on_page=True)],
        cards=partial(_cards, queue, now),
        charts=partial(charts, queue),
        controls=partial(_controls, queue),
    )


def _details(queue: Queue) -> list[Section]:
    context = context_of(queue)
    rows = [
        [name, *in_cells(estimate, writer(name, context.money))]
        for name, estimate in queue.intervals.items()
        if name != "alerts"
    ]
    units = "entities" if context.rule.by_entity else f"{context.rule.per}s"
    known = not math.isnan(queue.intervals["alerts"].low)
    basis = f"The intervals resample whole {units}." if known else f"Intervals need two {units}."
    cases, _ = writers(context)
    totals: list[str | Table] = [
        points.data_sentence(context),
        f"Missed for want of capacity: {cases(queue.missed_for_capacity)}. "
        f"Unused capacity: {cases(queue.unused_capacity)}.",
        Table(["", "total", "95% interval"], rows),
        basis,
    ]
    year = recommendation.yearly_sentences(queue.yearly if known else None, context.money)
    return [
        Section(None, [*_worst_periods(queue), *year], leads=True),
        Section("In all", totals),
        recommendation.log_section(queue),
        labels_section(context_of(queue).labels),
        _periods(queue),
        calibration_section(queue.calibration),
    ]


def _controls(queue: Queue) -> Live:
    def view(at: Alternative) -> dict[str, Any]:
        context = context_of(queue)
        lead = [
            *_live_remarks(at),
            _outcome(queue, at.total, is_rounded=at.is_rounded),
            _against(queue, at),
        ]
        if at.worth:
            lead.append(_next_check(queue, at.worth))
        cards = card_texts(_cards(queue, at))
        headline = recommendation.headline(context, context.description_of(at))
        return {"headline": headline, "lead": [*lead, *middles(context)], "cards": cards}

    return capacity_controls(queue, view, partial(_worst_periods, queue))


def _live_remarks(at: Alternative) -> list[str]:
    remarks = recommendation.live_remarks(at.live)
    return [*remarks, "The other figures are of that queue."] if remarks else []


def _money_writer(queue: Queue, *, is_rounded: bool) -> Callable[[float], str]:
    """Return how to write the cost at some capacity, which in a page may be rounded."""
    return partial(about, context_of(queue)) if is_rounded else writers(context_of(queue))[1]


def _outcome(queue: Queue, total: OperatingPoint, *, is_rounded: bool = False) -> str:
    """Say what the queue catches and costs, at its own capacity or another."""
    context, money = context_of(queue), _money_writer(queue, is_rounded=is_rounded)
    cost = "" if total.cost is None else f", at a cost of {money(total.cost)}"
    return f"Over {_span(queue)}, {points.catch(total, context.is_estimated)}{cost}."


def _span(queue: Queue) -> str:
    """Say how many periods the totals are of."""
    return counted(queue.periods.height, context_of(queue).rule.per)


def _next_check(queue: Queue, worth: PlaceWorth) -> str:
    """Say what one more case in each period is worth."""
    write, per, saving = context_of(queue).money.rough, context_of(queue).rule.per, worth.saving
    size = f"about {write(abs(saving))}"
    effect = f"add {size} to the cost" if saving < 0 else f"save {size if saving else 'nothing'}"
    year = f", or {write(abs(worth.yearly))} a year" if worth.yearly else ""
    mean = "as the mean from a capacity of {:,} to {:,}".format(*worth.between)
    return f"One more check each {per} would {effect} over {_span(queue)}{year}, {mean}."


def _against(queue: Queue, other: Alternative) -> str:
    """Set another capacity beside the present one."""
    (cases, _), now = writers(context_of(queue)), queue.total
    money = _money_writer(queue, is_rounded=other.is_rounded)
    more = other.total.tp - now.tp
    text = f"catches {cases(abs(more))} {'more' if more >= 0 else 'fewer'}"
    if now.cost is not None and other.total.cost is not None:
        saved = now.cost - other.total.cost
        text += f" and costs {money(abs(saved))} {'less' if saved >= 0 else 'more'}"
    return f"Against a capacity of {context_of(queue).rule.size:,}, that {text}."


def _worst_periods(queue: Queue, values: Any = None) -> list[str]:
    """Name the dearest periods, or without costs those with the most misses: by these `values`."""
    cases, exact = writers(context_of(queue))
    money = part_writer(context_of(queue), exact)
    by, write = ("fn", cases) if queue.total.cost is None else ("cost", money)
    starts = queue.periods["period"].to_list()
    own = queue.periods[by] if values is None else values
    return worst(starts[-len(own) :], own, context_of(queue).rule.per, by, write)


def _outlook(queue: Queue) -> list[str]:
    """Say what as many new periods will cost or, without costs, what they will catch."""
    cost, recall = queue.forecast_cost, queue.intervals["recall"]
    if cost and not math.isnan(cost.low):
        return [points.forecast_sentence(cost, context_of(queue).money)]
    if cost:
        units = "entities" if context_of(queue).rule.by_entity else "periods"
        return [f"There are too few {units} for a range on the cost of new rows."]
    if not math.isnan(recall.low):
        return [f"That is a recall of {with_range(recall, share)}."]
    return []


def _worth(queue: Queue) -> list[str]:
    """Say what one more check is worth, and where more stop paying."""
    table, best = context_of(queue).capacities, queue.best_capacity
    if queue.place_worth is None:
        return []
    if best is None:
        end = f"Up to {rough(table.reach)}, the most looked at, the largest is cheapest."
    else:
        least = queue.capacity_table.filter(capacity=best)["cost"].item()
        cost = writers(context_of(queue))[1](least)
        end = f"Capacity stops paying past {best:,}, where the cost is {cost}."
        if context_of(queue).rule.skip_caught:
            tried = listing(f"{size:,.0f}" for size in table.sizes)
            end = f"Of {tried}, the cheapest capacity is {best:,}, where the cost is {cost}."
    return [_next_check(queue, queue.place_worth), end]


def _periods(queue: Queue) -> Section:
    per, (cases, exact) = context_of(queue).rule.per, writers(context_of(queue))
    money = part_writer(context_of(queue), exact)
    rows = [
        {
            "": period_name(row["period"], per),
            **_figures(queue, row, money),
            "unused": cases(row["unused_capacity"]),
            "overflow": cases(row["missed_for_capacity"]),
        }
        for row in queue.periods.iter_rows(named=True)
    ]
    key = "Overflow is the positives missed for want of capacity."
    return periods_section(f"{per.title()} by {per}", Table.of(rows), [key])


def _figures(
    queue: Queue, row: Mapping[str, Any], money: Callable[[float], str]
) -> dict[str, str | None]:
    cases, _ = writers(context_of(queue))
    return {
        "alerts": count(row["alerts"]),
        "hits": cases(row["tp"]),
        "precision": share(row["precision"]),
        "recall": share(row["recall"]),
        "cost": None if row["cost"] is None else money(row["cost"]),
    }


def _capacities(queue: Queue) -> Section:
    rule, table = context_of(queue).rule, context_of(queue).shown_capacities
    frame = capacity_frame(table).filter(table.sizes > 0)
    wanted = [*(rule.size * multiple for multiple in _MULTIPLES), queue.best_capacity or rule.size]
    nearest = {(frame["capacity"] - size).abs().arg_min() or 0 for size in wanted}
    rows = []
    for row in frame[sorted(nearest)].iter_rows(named=True):
        size = row["capacity"]
        money = _money_writer(queue, is_rounded=size in table.rounded)
        name = f"{size:,}" + {queue.best_capacity: " (cheapest)", rule.size: " (now)"}.get(size, "")
        rows.append({"capacity": name, **_figures(queue, row, money)})
    blocks: list[str | Table] = [Table.of(rows, names=())]
    if not isinstance(rule.given_capacity, int):
        blocks.append("Capacity here is the busiest weekday's; other working days move with it.")
    return Section(None, blocks)


def _cards(queue: Queue, at: Alternative) -> list[Card]:
    blank = party_cards(queue.intervals, "Allowing for chance", context_of(queue))
    workload, risk, cost = counted_cards(blank, at.total, context_of(queue))
    unused = f"{count(at.unused_capacity)} unused" if at.unused_capacity else "all of it used"
    workload = replace(workload, verdict=f"Within capacity, {unused}")
    if at.total.cost is not None:
        value = _money_writer(queue, is_rounded=at.is_rounded)(at.total.cost)
        cost = replace(cost, value=value, detail=f"Over {_span(queue)}")
    cards = [_against_floors(queue, at, workload), _against_floors(queue, at, risk), cost]
    return [replace(c, meaning=f"{c.meaning}, in the queue") for c in cards] if at.live else cards


def _against_floors(queue: Queue, at: Alternative, card: Card) -> Card:
    """Name the segments that miss this party's floor."""
    name = next((name for name in context_of(queue).floors if party_of(name) == card.key), None)
    if name is None:
        return card
    asks = LIMITS[name].asks(context_of(queue).floors[name])
    if at.rule != context_of(queue).rule:
        return replace(card, verdict=f"The command below says which segments have {asks}")
    missing = [each for each in queue.segments if name in each.missed_floors]
    if not missing:
        return replace(card, verdict=f"Met in every segment: {asks}", status="met")
    hidden = points.hidden_segments(queue.segments)
    named = [
        quote(each.segment) + (" (too small to judge)" if each.too_small else "")
        for each in missing
        if each.segment not in hidden
    ]
    if len(named) > _MOST_NAMED + 1:
        del named[_MOST_NAMED:]
    if others := len(missing) - len(named):
        named.append(f"{others:,} more" if named else counted(others, "small segment"))
    return replace(card, verdict=f"Not met in {listing(named)}: {asks}", status="missed")
