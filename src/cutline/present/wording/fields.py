"""The tables that a clinic, a lender and a budget each expect."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from cutline.assessment.tables.cutoffs import Cutoff
from cutline.assessment.tables.parity import LEAST_REFERENCE
from cutline.core.messages.numbers import UNDEFINED, amount, percent, rough, share, typed
from cutline.core.messages.wording import option, quote
from cutline.core.money.costs import how_to_give_costs
from cutline.metrics.disclosure import hidden_groups
from cutline.metrics.estimate import ranged, with_range
from cutline.metrics.registry import METRICS
from cutline.present.document import NOTHING, Section, Table
from cutline.present.wording import points
from cutline.present.wording.calibration import reliability_sentence, reliability_table
from cutline.present.wording.names import about, part_writer
from cutline.present.wording.rules import Thresholds, thresholds_of
from cutline.results.answer import context_of
from cutline.results.context import Context
from cutline.results.decision import Decision
from cutline.results.evaluation import Evaluation
from cutline.results.fields import fields_of
from cutline.results.points import OperatingPoint, Segment

Shown = Evaluation | Decision

_CLINICAL = {"recall": "sensitivity", "precision": "PPV"}
_RISKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


def field_sections(answer: Shown, point: OperatingPoint | None) -> list[Section]:
    """Return the tables of the fields that were asked for. `point` is the answer's own rule."""
    fields: dict[str, Callable[[], list[Section]]] = {
        "clinic": lambda: [_diagnostics(answer), _net_benefit(answer), _reliability(answer)],
        "lending": lambda: [_cutoffs(answer), _groups(answer)],
        "budget": lambda: [_money(answer, point)],
    }
    shown = fields_of(answer).shown
    found = [replace(each, asked=f"the {name} tables") for name in shown for each in fields[name]()]
    if "reference" in context_of(answer).origin.options and "lending" not in shown:
        found.append(replace(_groups(answer), asked="the groups"))
    return found


def _diagnostics(answer: Shown) -> Section:
    is_by_score = isinstance(answer, Evaluation) or context_of(answer).rule.is_one_threshold
    text = (
        _thresholds(answer, [each.threshold for each in answer.diagnostics]) if is_by_score else {}
    )
    blocks: list[str | Table] = []
    today = fields_of(answer).today
    for found in answer.diagnostics:
        rows = []
        for name, estimate in found.measures.items():
            write = partial(share, digits=METRICS[name].digits)
            label = _CLINICAL.get(name, METRICS[name].label)
            before = [write(getattr(today, name))] if today else []
            rows.append([label, write(estimate.value), ranged(estimate, write), *before])
        place = f"at {text[found.threshold]}" if found.threshold in text else ""
        value = "on new data" if isinstance(answer, Decision) else "value"
        header = [place, value, "95% interval"]
        blocks.append(Table([*header, "today, here"] if today else header, rows))
        if any(row[1] == UNDEFINED for row in rows):
            blocks.append("A measure is undefined where it would divide by nothing.")
    if not blocks:
        return NOTHING
    if isinstance(answer, Evaluation) and not context_of(answer).reported.at:
        why = "the first rule asked about" if fields_of(answer).marked else "the highest Youden's J"
        blocks.append(
            f"This threshold is {why}. It was picked on these rows, so the figures flatter it. "
            f"For what to expect, use decide. For another, add {option('threshold')}."
        )
    context = context_of(answer)
    blocks.append(
        f"PPV and NPV hold where {percent(context.positives / context.rows)} are positive. "
        f"For another rate, give {option('prevalence')}."
    )
    return Section("How accurate is the test?", blocks)


def _net_benefit(answer: Shown) -> Section:
    title = "Does using the scores beat treating all, or none?"
    if why := fields_of(answer).why_no_decision_curve:
        return Section(title, [why])
    own = [threshold for threshold in fields_of(answer).marked if 0 < threshold < 1]
    risks = fields_of(answer).shown_risks([*_RISKS, *own])
    text = {risk: typed(risk) for risk in risks} | dict(_thresholds(answer, own))
    rows = [
        [text[at.threshold], *(share(n, 5) for n in (at.net_benefit, at.treat_all, at.treat_none))]
        for at in answer.decision_curve(risks)
    ]
    meaning = (
        "Net benefit is the hits for each row, less the false alarms weighed by the odds of the "
        "threshold: the risk at which treating is just worth it. The highest in a row is best."
    )
    return Section(
        title,
        [Table(["threshold", "the scores", "treat all", "treat none"], rows, names=()), meaning],
    )


def _reliability(answer: Shown) -> Section:
    if (found := answer.reliability) is None:
        return NOTHING
    blocks: list[str | Table] = [reliability_sentence(found), reliability_table(found)]
    return Section("Are the predicted risks right?", blocks)


def _cutoffs(answer: Shown) -> Section:
    context, table = context_of(answer), fields_of(answer).shown_cutoffs(answer.cutoffs)
    text = _thresholds(answer, [row.threshold for row in table])
    marks = dict.fromkeys(fields_of(answer).marked, " *")
    if today := fields_of(answer).today:
        marks[today.threshold] = " (today)"

    def cost_of(row: Cutoff) -> str:
        cost = row.cost or 0
        return context.money.rough(cost) if row.threshold in marks else about(context, cost)

    rows = [
        [
            text[row.threshold] + marks.get(row.threshold, ""),
            _rate(row.approval_rate),
            _rate(row.bad_rate),
            *([cost_of(row)] if row.cost is not None else []),
            rough(row.band_rows) if row.band_rows else "",
            _rate(row.band_bad_rate) if row.band_rows else "",
        ]
        for row in table
    ]
    cost = ["cost"] if context.prices else []
    header = ["cut-off", "approved", "bad rate", *cost, "band's rows", "band's bad rate"]
    side = "lower" if context.direction.lower_is_positive else "higher"
    legend = (
        f"The cut-off and {side} scores are declined, and the bad rate is "
        "among the approved. A band runs from one cut-off to the one before."
    )
    marked = [at for at, row in enumerate(table) if row.threshold in marks] or [0]
    nearest = sorted(range(len(rows)), key=lambda at: min(abs(at - each) for each in marked))
    blocks: list[str | Table] = [Table(header, rows, nearest, names=()), legend]
    if " *" in marks.values():
        blocks.append("*: a threshold of this answer.")
    if isinstance(answer, Evaluation):
        blocks.insert(0, f"KS is {share(answer.ks)}, and Gini {share(answer.gini)}.")
    return Section("What does each cut-off approve?", blocks)


def _groups(answer: Shown) -> Section:
    if not answer.groups:
        return NOTHING
    sizes = {each.group: each.rows for each in answer.groups}
    title, hidden = "How often is each group flagged?", hidden_groups(sizes)
    top = next(group for group in answer.groups if group.reference)
    if top.group in hidden:
        return Section(title, ["The reference is too small to show without giving away its rows."])
    rates, gaps = [], []
    for group in (each for each in answer.groups if each.group not in hidden):
        name = group.group or "(blank)"
        passed = "reference" if group.reference else with_range(group.pass_ratio, _ratio)
        rates.append([name, rough(group.rows), with_range(group.alert_rate, _rate), passed])
        if not group.reference:
            gaps.append(
                [name, *(with_range(g, _points) for g in (group.recall_gap, group.fpr_gap))]
            )
    why = f", which is passed most among those of {LEAST_REFERENCE} rows or more"
    if top.rows < LEAST_REFERENCE or "reference" in context_of(answer).origin.options:
        why = ", which has too few rows to go by" if top.rows < LEAST_REFERENCE else ""
    meaning = (
        f"The reference is {quote(top.group)}{why}. The pass ratio is a group's pass rate over the "
        "reference's, and a gap is its rate less the reference's, in points. Intervals are 95%. "
        "These are facts about the rows, and no legal finding."
    )
    tables = [Table(["", "rows", "alert rate", "pass ratio"], rates)]
    if gaps:
        tables.append(Table(["", "gap in recall", "gap in false positives"], gaps))
    return Section(title, [*tables, meaning, *points.left_out(len(hidden))])


def _points(gap: float) -> str:
    return UNDEFINED if math.isnan(gap) else f"{100 * gap:+.{1 if abs(gap) > 0.01 else 2}f}"


def _money(answer: Shown, point: OperatingPoint | None) -> Section:
    title, money = "Where does the money go?", context_of(answer).money
    if point is None or point.cost is None:
        return Section(title, [f"That depends on your costs. Add {how_to_give_costs()}."])
    caught = f"{percent(point.recall)} of the cases"
    if has_value := not math.isnan(point.value_recall):
        caught += f", and {percent(point.value_recall)} of what missing them all would cost"
    blocks: list[str | Table] = [
        f"On these rows the rule costs {money.amount(point.cost)}. It catches {caught}."
    ]
    if has_value and isinstance(answer, Decision) and (later := answer.expected_value_recall):
        blocks.append(
            f"On new data, expect it to catch {percent(later.value)} of that money "
            f"({ranged(later, percent)})."
        )
    hidden = points.hidden_segments(answer.segments)
    if segments := [each for each in answer.segments if each.segment not in hidden]:
        blocks.append(_segment_money(segments, context_of(answer)))
    return Section(title, [*blocks, *points.left_out(len(hidden))])


def _segment_money(segments: Sequence[Segment], context: Context) -> Table:
    money = context.money
    write = part_writer(context, money.rough)
    rows = [
        [
            segment.segment or "(blank)",
            write(segment.cost or 0),
            money.rough(1000 * float(context.rounded(segment.cost or 0)) / segment.rows),
            amount(segment.fn),
            percent(segment.value_recall),
        ]
        for segment in sorted(segments, key=lambda segment: -(segment.cost or 0))
    ]
    return Table(["", "cost", "for 1,000 rows", "misses", "money caught"], rows)


def _thresholds(answer: Shown, thresholds: Sequence[float]) -> Thresholds:
    return thresholds_of(fields_of(answer).by_score, thresholds)


def _rate(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:.1%}" if value >= 0.0995 else f"{value:.2%}"


def _ratio(value: float) -> str:
    return share(value, 3)
