"""What a review says."""

import math
from dataclasses import astuple

from cutline.assessment.change import CAUSES
from cutline.assessment.verdict import LimitCheck
from cutline.core.numbers import amount, percent, rough, share, typed
from cutline.fitting.limits import LIMITS
from cutline.metrics.estimate import Estimate, ranged
from cutline.present.document import Section, Table
from cutline.present.wording import points
from cutline.present.wording.names import NAMES, writer
from cutline.present.wording.queue import abridged, period_name
from cutline.results.review import Review

CAUSE_NAMES = {
    "volume": "the number of rows",
    "prevalence": "the share of positives",
    "model": "how well the model and its rule catch them",
    "costs": "what each error costs",
}


def sections(review: Review) -> list[Section]:
    """Return the verdict, promised against delivered, the limits, and why the cost changed."""
    lines = [f"{review.verdict.title()} the policy.", *review.reasons]
    if review.verdict == "keep":
        lines.append("No limit is clearly broken, and no clear and material saving is in reach.")
    checks = [_limit(name, check) for name, check in review.limits.items()]
    return [
        Section(None, lines),
        _promised(review),
        Section("Do the limits still hold?", checks),
        _fresh(review),
        _change(review),
        _periods(review),
    ]


def _promised(review: Review) -> Section:
    then, now = review.reviewed.baseline, review.now
    rows = [
        [
            "entities" if "entity" in review.reviewed.rule.needs.roles else "rows",
            rough(then.rows),
            "",
            rough(now.rows),
        ],
        ["positive", percent(then.prevalence), "", percent(now.prevalence)],
    ]
    for name, promise in review.promised.items():
        write = writer(name)
        delivered = getattr(review.delivered, name)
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
            f"{rule}: {points.catch(review.delivered)}.",
            Table(["", "promised", "95% interval", "delivered"], rows),
            *points.why_undefined([review.delivered] * math.isnan(review.delivered.lift)),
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


def _fresh(review: Review) -> Section:
    fresh, saving = review.fresh, review.saving
    if fresh is None or saving is None:
        return Section(None, [])

    def write_threshold(threshold: float) -> str:
        return typed(fresh.context.shortened([threshold]).get(threshold, threshold))

    lines = [f"{fresh.rule.describe(fresh.context.origin.columns, write_threshold)}."]
    measure = review.saving_in
    write = writer(measure)
    gain = "The saving" if measure == "cost" else f"The gain in {measure}"
    interval = "" if math.isnan(saving.low) else f" (98% interval: {ranged(saving, write)})"
    lines.append(f"{gain}, judged out of sample, is {write(saving.value)}{interval}.")
    return Section("What would a fresh decision do?", [*lines, *fresh.remarks])


def _change(review: Review) -> Section:
    change = review.change
    if change is None:
        return Section(None, [])
    rows = [[cause, _signed(getattr(change, cause))] for cause in (*CAUSES, "total")]
    cause = change.largest
    effect = "raised" if getattr(change, cause) > 0 else "lowered"
    largest = f"The largest part, which {effect} it, is {cause}: {CAUSE_NAMES[cause]}."
    return Section("Why did the cost change?", [largest, Table(["", "change in cost"], rows)])


def _signed(value: float) -> str:
    value = round(value, 6)
    return f"+{rough(value)}" if value > 0 else rough(value)


def _periods(review: Review) -> Section:
    if review.periods is None:
        return Section(None, [])
    priced, per = review.delivered.cost is not None, review.per or "day"
    rows, remarks = abridged(
        [
            [
                period_name(row["period"], per),
                amount(row["alerts"]),
                share(row["precision"]),
                share(row["recall"]),
                *[amount(row["cost"])] * priced,
            ]
            for row in review.periods.iter_rows(named=True)
        ]
    )
    if any("undefined" in row for row in rows):
        remarks.append("Precision is undefined with no alerts, and recall with no positives.")
    header = ["", "alerts", "precision", "recall", *["cost"] * priced]
    return Section(f"{per.title()} by {per}", [Table(header, rows), *remarks])
