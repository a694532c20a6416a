"""What a review says."""

import math
from dataclasses import astuple

from cutline.core.errors import counted
from cutline.decisions.decision import Decision
from cutline.decisions.review.change import CAUSES, prevalence_of, rows_of
from cutline.decisions.review.result import LimitCheck, Review
from cutline.metrics.points import Estimate
from cutline.present.document import Section, Table
from cutline.present.numbers import amount, percent, ranged, rough, share, typed, writer
from cutline.present.wording import points
from cutline.present.wording.points import NAMES
from cutline.present.wording.policy import policy_rule
from cutline.present.wording.queue import abridged, period_name, rule_sentence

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
    then, now = review._policy._document.baseline, review._trial.summary
    rows = [
        [
            "entities" if review._policy._document.columns.entity else "rows",
            rough(rows_of(then)),
            "",
            rough(rows_of(now)),
        ],
        ["positive", percent(prevalence_of(then)), "", percent(prevalence_of(now))],
    ]
    for name, promise in review.promised.items():
        write = writer(name)
        delivered = getattr(review.delivered, name)
        rows.append([name, write(promise.value), ranged(promise, write), write(delivered)])
        if name == "cost" and not math.isclose(rows_of(then), rows_of(now)):
            each = Estimate(*(1000 * end / rows_of(then) for end in astuple(promise)))
            delivered *= 1000 / rows_of(now)
            rows.append(
                ["cost for 1,000", rough(each.value), ranged(each, rough), rough(delivered)]
            )
    return Section(
        "Promised against delivered",
        [
            f"{policy_rule(review._policy)}: {points.catch(review.delivered)}.",
            Table(["", "promised", "95% interval", "delivered"], rows),
            *points.why_undefined([review.delivered] * math.isnan(review.delivered.lift)),
            points.data_sentence(review._evidence),
        ],
    )


def _limit(name: str, check: LimitCheck) -> str:
    write = rough if name == "max_alerts" else share
    limit = rough(check.limit) if name == "max_alerts" else typed(check.limit)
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
    if isinstance(fresh, Decision):
        text = points.thresholds_of(fresh._evidence, [fresh.threshold])
        scores = "scores" if fresh.rank_by == "score" else "expected savings"
        lines = [f"{points.rule(fresh.threshold, text, scores)}."]
    else:
        lines = [f"{rule_sentence(fresh._rule, fresh._evidence.origin.columns.get('entity'))}."]
    measure = review.saving_in
    write = writer(measure)
    gain = "The saving" if measure == "cost" else f"The gain in {measure}"
    interval = "" if math.isnan(saving.low) else f" (98% interval: {ranged(saving, write)})"
    lines.append(f"{gain}, judged out of sample, is {write(saving.value)}{interval}.")
    if not isinstance(fresh, Decision) and fresh.best_capacity is not None:
        lines.append(
            f"On these rows, capacity stops paying past {counted(fresh.best_capacity, 'case')}."
        )
    return Section("What would a fresh decision do?", lines)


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
    priced, per = review.delivered.cost is not None, review._evidence.origin.per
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
