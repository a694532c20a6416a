"""What a review says."""

import math
from dataclasses import astuple
from typing import Any

from cutline.assessment.change import CAUSES
from cutline.assessment.verdict import LimitCheck
from cutline.core.numbers import amount, percent, rough, share, typed
from cutline.fitting.limits import LIMITS
from cutline.metrics.estimate import Estimate, ranged
from cutline.present.document import Section, Table
from cutline.present.wording import points
from cutline.present.wording.labels import is_young, labels_section
from cutline.present.wording.names import NAMES, writer
from cutline.present.wording.queue import abridged, period_keys, period_marks, period_name
from cutline.results.fitted import FittedAnswer
from cutline.results.review import Review

_UNKNOWN = "not known"
CAUSE_NAMES = {
    "volume": "the number of rows",
    "prevalence": "the share of positives",
    "model": "how well the model and its rule catch them",
    "costs": "what each error costs",
}


def sections(review: Review) -> list[Section]:
    """Return any alarms, the verdict, promised against delivered, and why the cost changed."""
    checks = [_limit(name, check) for name, check in review.limits.items()]
    return [
        Section(None, [f"Alarm: {alarm}" for alarm in review.alarms]),
        Section(None, [f"{headline(review)}.", *grounds(review)]),
        labels_section(review.labels),
        _promised(review),
        Section("Do the limits still hold?", checks),
        _fresh(review),
        _change(review),
        points.segments_section(review.segments, "under this policy"),
        _periods(review),
    ]


def headline(review: Review) -> str:
    """Say the verdict."""
    if review.verdict == "wait":
        return "Wait: there is not enough evidence yet"
    if review.verdict == "keep" and review.alarms:
        return "Keep the policy, but look into what has changed"
    return f"{review.verdict.title()} the policy"


def grounds(review: Review) -> list[str]:
    """Say why."""
    if review.reasons:
        return list(review.reasons)
    saving, least, write = review.saving, review.material_saving, writer(review.saving_in)
    if saving is None:
        return ["No limit is clearly broken, and there is no fresh decision to compare it with."]
    if least and saving.low > 0 and saving.value < least:
        why = (
            f"a fresh decision gains {write(saving.value)}, under the {write(least)} that would be "
            "worth a change"
        )
    else:
        why = "no clear and material saving is in reach"
    lines = [f"No limit is clearly broken, and {why}."]
    if review.alarms:
        lines.append("No other threshold mends what the alarms say.")
    return lines


def cause_sentence(review: Review) -> str:
    """Name the largest part of the change in cost, if any part clearly changed."""

    def part(cause: str) -> str:
        effect = "raised" if review.change_intervals[cause].value > 0 else "lowered"
        return f"which {effect} it, is {cause}: {CAUSE_NAMES[cause]}."

    if not (causes := review.clear_causes):
        return "Nothing clearly changed."
    largest = f"The largest part, {part(causes[0])}"
    if causes[0] != "volume":
        return largest
    if len(causes) > 1:
        return f"{largest} The next, {part(causes[1])}"
    return f"{largest} No other part is clear."


def _promised(review: Review) -> Section:
    then, now = review.reviewed.baseline, review.now
    rows = [
        [
            "entities" if "entity" in review.reviewed.rule.needs.roles else "rows",
            rough(then.rows),
            "",
            rough(now.rows),
        ],
        [
            "positive",
            percent(then.prevalence),
            "",
            percent(now.prevalence) if review.is_estimable else _UNKNOWN,
        ],
    ]
    for name, promise in review.promised.items():
        write, delivered = writer(name), getattr(review.delivered, name)
        if name != "alerts" and not review.is_estimable:
            rows.append([name, write(promise.value), ranged(promise, write), _UNKNOWN])
            continue
        rows.append([name, write(promise.value), ranged(promise, write), write(delivered)])
        if name == "cost" and not math.isclose(then.rows, now.rows):
            each = Estimate(*(1000 * end / then.rows for end in astuple(promise)))
            delivered *= 1000 / now.rows
            rows.append(
                ["cost for 1,000", rough(each.value), ranged(each, rough), rough(delivered)]
            )
    rule = review.reviewed.rule.describe(review.reviewed.columns)
    return Section(
        "Promised against delivered",
        [
            f"{rule}: {points.catch(review.delivered, review.context.is_estimated)}.",
            Table(["", "promised", "95% interval", "delivered"], rows),
            *points.why_undefined([review.delivered] if math.isnan(review.delivered.lift) else []),
            points.data_sentence(review.context),
        ],
    )


def _limit(name: str, check: LimitCheck) -> str:
    write = rough if LIMITS[name].metric.is_amount else share
    limit = rough(check.limit) if LIMITS[name].metric.is_amount else typed(check.limit)
    subject, value = f"The {NAMES[name]} of {limit}", write(check.delivered.value)
    if math.isnan(check.delivered.value):
        return f"{subject} cannot be judged: its measure is undefined on these rows."
    if check.met or check.broken:
        return f"{subject} {'holds' if check.met else 'is broken'}, at {value}."
    return f"{subject} is missed, at {value}, but by too little to tell from noise or to matter."


def fresh_rule(fresh: FittedAnswer) -> str:
    """Say the fresh rule, with as few digits as flag the same rows."""

    def write(threshold: float) -> str:
        return typed(fresh.context.shortened([threshold]).get(threshold, threshold))

    return fresh.rule.describe(fresh.context.origin.columns, write)


def _fresh(review: Review) -> Section:
    fresh, saving = review.fresh, review.saving
    if fresh is None or saving is None:
        return Section(None, [])
    lines = [f"{fresh_rule(fresh)}."]
    if fresh.rule.needs.costs:
        lines.append("It goes by today's costs, and by a new check of the calibration.")
    measure = review.saving_in
    write = writer(measure)
    gain = "The saving" if measure == "cost" else f"The gain in {measure}"
    interval = "" if math.isnan(saving.low) else f" (98% interval: {ranged(saving, write)})"
    lines.append(f"{gain}, judged out of sample, is {write(saving.value)}{interval}.")
    return Section("What would a fresh decision do?", [*lines, *fresh.remarks])


def _change(review: Review) -> Section:
    parts = review.change_intervals
    if not parts:
        return Section(None, [])
    rows = [
        [
            cause,
            _signed(parts[cause].value),
            "" if cause == "volume" else ranged(parts[cause], _signed),
        ]
        for cause in (*CAUSES, "total")
    ]
    table = Table(["", "change in cost", "95% interval"], rows)
    return Section("Why did the cost change?", [cause_sentence(review), table])


def _signed(value: float) -> str:
    value = round(value, 6)
    return f"+{rough(value)}" if value > 0 else rough(value)


def _periods(review: Review) -> Section:
    if review.periods is None:
        return Section(None, [])
    priced, per = review.delivered.cost is not None, review.per or "day"
    money = rough if review.context.is_estimated else amount

    def cells(row: dict[str, Any]) -> list[str]:
        figures = [share(row["precision"]), share(row["recall"])]
        figures += [money(row["cost"])] if priced else []
        if is_young(row):
            figures = [""] * len(figures)
        return [period_name(row["period"], per), amount(row["alerts"]), *figures, period_marks(row)]

    rows, remarks = abridged([cells(row) for row in review.periods.iter_rows(named=True)])
    if any("undefined" in row for row in rows):
        remarks.append("Precision is undefined with no alerts, and recall with no positives.")
    header = ["", "alerts", "precision", "recall", *["cost"] * priced, ""]
    return Section(
        f"{per.title()} by {per}", [Table(header, rows), *period_keys(rows, per), *remarks]
    )
