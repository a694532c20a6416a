"""What a rule with several actions says."""

import math
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from typing import Any

from cutline.core.messages.numbers import percent, rough, typed
from cutline.core.messages.wording import counted, listing, option, quote
from cutline.fitting.goal import LIMITS
from cutline.metrics.estimate import Estimate, ranged, with_range
from cutline.present.controls.actions import MOST_ACTIONS, action_controls
from cutline.present.document import NOTHING, Card, Document, Live, Section, Table
from cutline.present.figures.triage import charts
from cutline.present.wording import points, recommendation, volume
from cutline.present.wording.calibration import calibration_section
from cutline.present.wording.cards import PARTIES, card_texts
from cutline.present.wording.grid import grid_section
from cutline.present.wording.holdout import holdout_advice
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import is_negligible, part_writer, saves, why_fractions, writers
from cutline.present.wording.ranges import middles
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.triage import Triage, to_be_saved

_COSTS = "That costs {here} here. On as many new rows, expect {later}."


def document(triage: Triage) -> Document:
    """Open on the rule and what it will cost. Its rivals take more fits, so they are details."""
    context, saved = context_of(triage), to_be_saved(triage)
    rule, alerts = context.rule, f"where all but {quote(context.rule.default)} is an alert"
    rivals = ["fewer actions"] if len(rule.actions) > 2 else []
    if rule.capacity:
        rivals.append("more places")
    return Document(
        title="Triage",
        headline=recommendation.headline(context),
        summary=[
            volume.sentence(context.volume, context.money) if context.volume else _outlook(saved),
            *recommendation.live_remarks(context.live),
            *recommendation.regret(triage),
        ],
        exhibits=[
            points.segments_section(saved.segments, alerts, context),
            Section(None, [_actions(saved)]),
        ],
        remarks=[
            *estimate_remark(context_of(triage).labels),
            *_unused(saved),
            *why_fractions(context, saved.outcome),
        ],
        next_steps=[*_ranking_advice(triage), *holdout_advice(triage)],
        how_to_save=recommendation.how_to_save(),
        notes=triage.notes,
        details=partial(_details, triage),
        more=f"what {listing(rivals, 'or')} would cost" if rivals else "the rest",
        page_remarks=[recommendation.how_to_save(on_page=True)],
        cards=partial(_cards, saved),
        charts=partial(charts, triage),
        controls=partial(_controls, triage) if len(rule.actions) <= MOST_ACTIONS else None,
    )


def _controls(triage: Triage) -> Live:
    return action_controls(triage, _what_if, card_texts(_cards(to_be_saved(triage))))


def _details(triage: Triage) -> list[Section]:
    context = context_of(triage)
    year = None if triage.volume else triage.yearly
    asides = recommendation.yearly_sentences(year, context.money, " against two actions")
    if (cost := triage.most_probable_cost) is not None:
        asides.append(f"Taking the most probable class would cost {_figure(triage, cost)} here.")
    of_the_queue = [
        "The rivals, capacities, limits and year here are of the queue, and not its live rule."
    ]
    return [
        Section(None, of_the_queue if context.live else []),
        volume.section(triage.volume, context.money, rival="the best rule with two actions"),
        _pairs(triage),
        _by_segment(triage),
        *(_capacity(triage, action) for action in triage.capacity_worth),
        _limits(triage),
        grid_section(to_be_saved(triage)),
        Section(None, asides),
        recommendation.log_section(triage),
        labels_section(context_of(triage).labels),
        calibration_section(triage.calibration),
    ]


def _outlook(triage: Triage) -> str:
    """Say what the rule costs, and will cost."""
    forecast, write = triage.forecast_cost or triage.expected_cost, context_of(triage).money.rough
    return _COSTS.format(here=_figure(triage, triage.cost), later=_later(forecast, write))


def _later(forecast: Estimate, write: Callable[[float], str]) -> str:
    if math.isnan(forecast.low):
        return f"about {write(forecast.value)}: there are too few periods for a range"
    return with_range(forecast, write)


def _what_if(triage: Triage) -> dict[str, Any]:
    """Return what a page shows for another triage than its own, whose money it may round."""
    context, saved = context_of(triage), to_be_saved(triage)
    outlook = _outlook(saved)
    if context.money_unit:
        write, forecast = context.money.rough, saved.forecast_cost or saved.expected_cost
        later = _later(_rounded(triage, forecast), write)
        outlook = _COSTS.format(here=part_writer(context, write)(saved.cost), later=later)
    *shares, cost = _cards(saved)
    cost = replace(cost, value=part_writer(context, writers(context)[1])(saved.cost))
    saving = triage.saving and _against_two(triage, triage.saving, _rounded(triage, triage.saving))
    lead = [outlook, *recommendation.live_remarks(context.live), saving, *middles(context)]
    return {
        "headline": recommendation.headline(context),
        "lead": list(filter(None, lead)),
        "cards": card_texts([*shares, cost]),
    }


def _rounded(triage: Triage, money: Estimate) -> Estimate:
    return Estimate(*context_of(triage).rounded(astuple(money)).tolist())


def _against_two(triage: Triage, saving: Estimate, shown: Estimate) -> str:
    """Say whether the rule beats the best one with two actions, by a saving that is `shown`."""
    pair, write = listing(map(quote, triage.pairs[0].actions)), context_of(triage).money.rough
    others = [quote(name) for name in triage.actions if name not in triage.pairs[0].actions]
    choice = (
        f"That is still the one that would be saved: to use two, leave {listing(others)} out of "
        "the costs."
    )
    if saving.high < 0:
        return (
            f"Two actions, {pair}, do better: the rule with all of them "
            f"{saves(shown, write, ('saves', 'costs'))}. {choice}"
        )
    if is_negligible(saving, triage.cost):
        return (
            f"Two actions, {pair}, do as well: the rule with all of them is not clearly cheaper. "
            f"{choice}"
        )
    rival = f"the best rule with two actions, {pair}"
    subject = "That queue" if context_of(triage).live else "It"
    if saving.low > 0:
        return f"{subject} saves {with_range(shown, write)} against {rival}."
    return f"{subject} is not clearly cheaper than {rival}."


def _by_segment(triage: Triage) -> Section:
    """Say whether a calibration for each segment beats one for all."""
    lines = []
    if saving := triage.segment_saving:
        if is_negligible(saving, triage.cost):
            lines.append(
                "One calibration for all does as well as one for each segment: leave out "
                f"{option('per_segment')}."
            )
        doubt = "" if saving.low > 0 else ", which may be chance"
        effect = saves(saving, context_of(triage).money.rough)
        lines.append(f"To go by segment would {effect}{doubt}.")
    return Section("Is it worth going by segment?", lines, leads=True)


def _unused(triage: Triage) -> list[str]:
    """Say which actions are never worth taking."""
    write = context_of(triage).money.rough
    return [
        f"{quote(action)} is never worth taking: its cost must fall by {write(fall)} a row."
        if fall
        else f"{quote(action)} is never taken: no band that it has room for does better with it."
        for action, fall in triage.unused.items()
    ]


def _worth(triage: Triage, action: str) -> str:
    """Say what one more place is worth."""
    saving, per = triage.capacity_worth[action].next_saving, context_of(triage).rule.needs.per
    place = f"One more place for {quote(action)}" + (f" each {per}" if per else "")
    span = f"over all these {per}s" if per else "on these rows"
    if saving <= 0:
        return f"{place} would save nothing {span}."
    (low, high), write = triage.capacity_worth[action].between, context_of(triage).money.rough
    return (
        f"{place} would save about {write(saving)} {span}, as the mean from "
        f"{low:,} places to {high:,}."
    )


def _figure(triage: Triage, value: float) -> str:
    text = writers(context_of(triage))[1](value)
    return f"about {text}" if context_of(triage).is_estimated else text


def _actions(triage: Triage) -> Table:
    """Return the rows that got each action. The rule itself says which scores those are."""
    write, money = writers(context_of(triage))
    classes = context_of(triage).rule.needs.classes
    rows = [
        [name, write(got.rows), *(write(got.counts[label]) for label in classes), money(got.cost)]
        for name, got in triage.actions.items()
    ]
    return Table(["", "rows", *classes, "cost"], rows)


def _ranking_advice(triage: Triage) -> list[str]:
    costs = context_of(triage).origin.costs
    if triage.rank_by == "score" and costs and costs.roles:
        hint = option("rank_by", "expected-loss")
        return [f"Costs vary by row, so {hint} may cost less."]
    return []


def _limits(triage: Triage) -> Section:
    lines = []
    for name, value in context_of(triage).goal.every_limit.items():
        price = triage.limit_prices.get(name)
        kind = "slack_rule" if price is None else "binds_cost" if price else "binds_free"
        figure = context_of(triage).money.rough(price or 0)
        lines.append(
            SENTENCES[kind].format(limit=LIMITS[name].label, value=typed(value), price=figure)
        )
    return Section("What do the limits do?", lines)


def _pairs(triage: Triage) -> Section:
    if triage.saving is None:
        return NOTHING
    money = context_of(triage).money
    rows = [
        [" and ".join(pair.actions), money.amount(pair.cost), money.rough(pair.expected_cost)]
        for pair in triage.pairs
    ]
    every = ["all the actions", money.amount(triage.cost), money.rough(triage.expected_cost.value)]
    table = Table(["", "on these rows", "on new data"], [every, *rows])
    verdict = _against_two(triage, triage.saving, triage.saving)
    return Section("What would two actions cost?", [verdict, table], leads=True)


def _capacity(triage: Triage, action: str) -> Section:
    curve, now = triage.capacity_worth[action], context_of(triage).rule.sizes[action]
    exact = context_of(triage).money.amount
    other = part_writer(context_of(triage), exact)
    rows = [
        [f"{size:,} (now)", exact(cost)] if size == now else [f"{size:,}", other(cost)]
        for size, cost in zip(curve.capacities, curve.costs, strict=True)
    ]
    title = f"What is more capacity for {quote(action)} worth?"
    return Section(title, [_worth(triage, action), Table(["capacity", "cost"], rows, names=())])


def _cards(triage: Triage) -> list[Card]:
    point, default, classes = (
        triage.outcome,
        quote(context_of(triage).rule.default),
        context_of(triage).rule.needs.classes,
    )
    cases = "real cases" if len(classes) == 2 else f"rows that are not {quote(classes[0])}"
    (_, money), write = writers(context_of(triage)), context_of(triage).money.rough
    later = triage.expected_cost
    return [
        Card(
            "precision",
            PARTIES["precision"][0],
            f"rows get something other than {default}",
            rough(point.alerts),
            f"{percent(point.precision)} of them are {cases}",
        ),
        Card(
            "recall",
            PARTIES["recall"][0],
            f"of {cases} are among them",
            percent(point.recall),
            f"{counted(round(point.fn), 'other gets', 'others get')} {default}",
        ),
        Card(
            "cost",
            *PARTIES["cost"],
            money(triage.cost),
            interval="" if math.isnan(later.low) else f"In the long run: {ranged(later, write)}",
        ),
    ]
