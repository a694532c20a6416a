"""What a backtest says."""

import math
from functools import partial

from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import counted, listing, option
from cutline.fitting.goal import LIMITS
from cutline.metrics.estimate import ranged
from cutline.metrics.registry import METRICS
from cutline.present.document import Card, Document, Section, Table
from cutline.present.figures.backtest import charts
from cutline.present.wording import points
from cutline.present.wording.labels import estimate_remark, labels_section
from cutline.present.wording.names import count, part_writer, writer, writers
from cutline.present.wording.periods import period_keys, period_marks, period_name, periods_section
from cutline.present.wording.ranges import middles
from cutline.present.wording.rules import thresholds_of
from cutline.results.answer import context_of
from cutline.results.backtest import Backtest

_OTHER = {"frozen": "retuned", "retuned": "frozen"}
_WAYS = {"frozen": "frozen", "retuned": "retuned", "hindsight": "with hindsight"}


def document(backtest: Backtest) -> Document:
    """Open on whether retuning pays, and on the three totals."""
    context = context_of(backtest)
    every = context.plan.every
    hindsight = f"Hindsight is each {every}'s own best rule, which nobody could have known."
    return Document(
        title="Backtest",
        headline=_headline(backtest),
        summary=[_finding(backtest), *middles(context)],
        exhibits=[Section(None, [_totals(backtest), hindsight])],
        remarks=[*estimate_remark(context_of(backtest).labels), *_rules(backtest)],
        next_steps=[
            f"To try another pace or memory, change {option('every')} or {option('window')}."
        ],
        notes=backtest.notes,
        details=lambda: [
            _periods(backtest),
            labels_section(context_of(backtest).labels),
            Section(None, [points.data_sentence(context)]),
        ],
        more=f"each {every}",
        cards=lambda: [_card(backtest, way) for way in _WAYS],
        charts=partial(charts, backtest),
    )


def _card(backtest: Backtest, way: str) -> Card:
    point, measure, context = getattr(backtest, way), backtest.saving_in, context_of(backtest)
    meanings = {
        "frozen": "The first rule, kept throughout",
        "retuned": f"Fitted again before each {context.plan.every}",
        "hindsight": f"Each {context.plan.every}’s own best: out of reach",
    }
    if context.never_retuned:
        meanings["retuned"] = "The first rule too, as no other could be fitted"
    better = {"retune": "retuned", "freeze": "frozen"}.get(backtest.verdict)
    return Card(
        way,
        _WAYS[way].capitalize(),
        "total cost" if measure == "cost" else measure,
        (context.money.rough if measure == "cost" else percent)(getattr(point, measure)),
        f"{counted(round(point.alerts), 'alert')} catch {percent(point.recall)} of real cases",
        verdict=meanings[way],
        status="met" if way == better else "none",
    )


def _headline(backtest: Backtest) -> str:
    """Say whether retuning pays."""
    retuning = f"Retuning every {context_of(backtest).plan.every}"
    if way := context_of(backtest).nearer_the_limits:
        own, other = (backtest.limits[each] for each in (way, _OTHER[way]))
        names = [name for name, check in other.items() if check.broken]
        subject = retuning if way == "retuned" else "The frozen rule"
        verb = "comes nearer to" if any(own[name].broken for name in names) else "keeps"
        broken = listing(f"the {LIMITS[name].label}" for name in names)
        return f"{subject} {verb} {broken}, which the {_OTHER[way]} rule breaks"
    if context_of(backtest).never_retuned == "labels":
        return "There are too few labels to tell whether retuning pays"
    if context_of(backtest).never_retuned == "limits":
        return "No later rule meets the limits, so there is no telling whether retuning pays"
    if math.isnan(backtest.saving.low):
        return "There are too few periods to tell whether retuning pays"
    if backtest.verdict == "unclear" and backtest.saving.low > 0:
        return f"{retuning} beats a first rule that had too few labels, which proves little"
    endings = {"retune": "pays", "freeze": "does harm", "unclear": "does not clearly pay"}
    return f"{retuning} {endings[backtest.verdict]}"


def _finding(backtest: Backtest) -> str:
    """Say by how much, with the interval."""
    saving, measure = backtest.saving, backtest.saving_in
    span = counted(backtest.periods.height, context_of(backtest).plan.every)
    if backtest.periods["refitted"].sum() == 1:
        return f"Over {span} only the first rule could be fitted, so there is no saving to measure."
    write = writer(measure, context_of(backtest).money)
    verbs = ("saved", "cost an extra") if measure == "cost" else ("gained", "lost")
    if saving.value < 0:
        saving = saving.times(-1)
    size = (
        write(saving.value) if measure == "cost" else f"a mean {write(saving.value)} of {measure}"
    )
    interval = "" if math.isnan(saving.low) else f" (95% interval: {ranged(saving, write)})"
    verb = verbs[backtest.saving.value < 0]
    start = "The limits aside, over" if context_of(backtest).nearer_the_limits else "Over"
    subject = "retuning" if context_of(backtest).nearer_the_limits else "it"
    return (
        f"{start} {span} {subject} would have {verb} {size}{interval}, against keeping the first "
        "rule."
    )


def _rules(backtest: Backtest) -> list[str]:
    """Say the first rule and the last."""
    plan = context_of(backtest).plan
    past = "all the past" if plan.window is None else f"the last {counted(plan.window, plan.every)}"
    context = context_of(backtest)
    first, last = context.describe(context.first_rule), context.describe(context.last_rule)
    if context.never_retuned:
        return [f"The frozen rule: {first}."]
    return [f"The frozen rule: {first}.", f"The last rule, retuned on {past}: {last}."]


def _totals(backtest: Backtest) -> Table:
    measures = ["precision", "recall", "alerts"]
    if backtest.retuned.cost is not None:
        measures.insert(0, "cost")
    rows = [
        [label, *(_figure(backtest, m, getattr(getattr(backtest, way), m)) for m in measures)]
        for way, label in _WAYS.items()
    ]
    return Table(["", *measures], rows)


def _figure(backtest: Backtest, measure: str, value: float) -> str:
    if measure == "cost":
        return writers(context_of(backtest))[1](value)
    return (writer(measure) if context_of(backtest).is_estimated else METRICS[measure].write)(value)


def _periods(backtest: Backtest) -> Section:
    every, measure = context_of(backtest).plan.every, backtest.saving_in
    cuts = backtest.periods["threshold"].is_not_nan().any()
    text = thresholds_of(context_of(backtest), backtest.periods["threshold"].to_list())
    write = writer(measure, context_of(backtest).money)
    if measure == "cost":
        write = part_writer(context_of(backtest), write)
    rows = [
        [
            period_name(row["period"], every),
            *([text.get(row["threshold"], "")] if cuts else []),
            count(row["alerts"]),
            *(
                write(row[column])
                for column in (f"frozen_{measure}", measure, f"hindsight_{measure}")
            ),
            period_marks(row) + ("" if row["refitted"] else "k"),
        ]
        for row in backtest.periods.iter_rows(named=True)
    ]
    keys = period_keys(rows, every)
    if any("k" in row[-1] for row in rows):
        keys.append("k: no rule could be fitted, so the last one was kept.")
    header = ["", *(["threshold"] if cuts else []), "alerts", *_WAYS, ""]
    return periods_section(f"{measure.title()}, {every} by {every}", Table(header, rows), keys)
