"""What a queue says."""

import datetime
import math
from collections.abc import Mapping, Sequence
from typing import Any

from cutline.core.costs import how_to_give_costs
from cutline.core.errors import counted, speaks_flags
from cutline.core.numbers import amount, rough, share
from cutline.metrics.estimate import ranged
from cutline.present.document import Section, Table
from cutline.present.wording import points
from cutline.present.wording.calibration import calibration_section
from cutline.present.wording.labels import labels_section
from cutline.present.wording.names import writer
from cutline.results.queue import Queue

_MOST_PERIODS = 31
_YOUNG = 0.5


def sections(queue: Queue) -> list[Section]:
    """Return the totals, the periods, and what other capacities would do."""
    return [
        _headline(queue),
        labels_section(queue.labels),
        _periods(queue),
        _capacity(queue),
        calibration_section(queue.calibration),
        points.segments_section(queue.segments, "in this queue"),
    ]


def period_name(start: datetime.date, per: str) -> str:
    """Write the start of a period."""
    if per == "quarter":
        return f"{start.year} Q{(start.month + 2) // 3}"
    styles = {"hour": "%Y-%m-%d %H:00", "month": "%Y-%m", "year": "%Y"}
    return start.strftime(styles.get(per, "%Y-%m-%d"))


def period_marks(row: Mapping[str, Any]) -> str:
    """Mark a period that is partial, or that has too few of its labels to be judged alone."""
    return ("*" if row["partial"] else "") + ("?" if row["complete"] < _YOUNG else "")


def period_keys(rows: Sequence[Sequence[str]], per: str) -> list[str]:
    """Explain the marks at the ends of a table's rows."""
    keys = {
        "*": f"*: the rows cover only part of this {per}.",
        "?": f"?: under {_YOUNG:.0%} of this {per}'s labels are in, too few to judge it alone.",
    }
    return [meaning for mark, meaning in keys.items() if any(mark in row[-1] for row in rows)]


def abridged(rows: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """Keep the ends of a long table of periods, and say where the rest is."""
    if len(rows) <= _MOST_PERIODS:
        return rows, []
    where = "--json" if speaks_flags.get() else ".periods"
    gap = ["..."] + [""] * (len(rows[0]) - 1)
    return [*rows[:10], gap, *rows[-10:]], [f"All {len(rows):,} periods are in {where}."]


def _headline(queue: Queue) -> Section:
    total, rule, context = queue.total, queue.rule, queue.context
    lines = [
        f"{rule.describe(context.origin.columns)}.",
        f"Over {counted(len(queue.sweeps), rule.per)}, {points.catch(total, context.is_estimated)}"
        + ("." if total.cost is None else f", at a cost of {amount(total.cost)}."),
        f"Missed for want of capacity: {amount(queue.missed_for_capacity)}. "
        f"Unused capacity: {amount(queue.unused_capacity)}.",
        *points.ranking_hint(queue.expected_loss_saving),
    ]
    rows = [
        [name, writer(name)(estimate.value), ranged(estimate, writer(name))]
        for name, estimate in queue.intervals.items()
        if name != "alerts"
    ]
    units = "entities" if rule.by_entity else f"{rule.per}s"
    known = not math.isnan(queue.intervals["alerts"].low)
    basis = f"The intervals resample whole {units}." if known else f"Intervals need two {units}."
    table = Table(["", "total", "95% interval"], rows)
    return Section(None, [*lines, table, basis, points.data_sentence(context)])


def _periods(queue: Queue) -> Section:
    priced, per = queue.total.cost is not None, queue.rule.per
    rows, remarks = abridged(
        [
            [
                period_name(row["period"], per),
                *_figures(row, priced),
                amount(row["unused_capacity"]),
                amount(row["missed_for_capacity"]),
            ]
            for row in queue.periods.iter_rows(named=True)
        ]
    )
    header = ["", "alerts", "hits", "precision", "recall", *["cost"] * priced, "unused", "overflow"]
    remarks.append("Overflow is the positives missed for want of capacity.")
    if any("undefined" in row for row in rows):
        remarks.append("Precision is undefined with no alerts, and recall with no positives.")
    return Section(f"{per.title()} by {per}", [Table(header, rows), *remarks])


def _figures(row: dict[str, Any], priced: bool) -> list[str]:
    ratios = [share(row["precision"]), share(row["recall"])]
    return [amount(row["alerts"]), amount(row["tp"]), *ratios, *[amount(row["cost"])] * priced]


def _capacity(queue: Queue) -> Section:
    rule, priced, cheapest = queue.rule, queue.total.cost is not None, queue.best_capacity
    now = max(rule.capacities)
    table = {row["capacity"]: row for row in queue.capacity_table.iter_rows(named=True)}
    wanted = [now * factor for factor in (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2)] + [cheapest or now]
    sizes = sorted({min(table, key=lambda size: abs(size - want)) for want in wanted} - {0})
    rows = [
        [
            f"{size:,}{' (now)' * (size == now)}",
            *_figures(table[size], priced),
            *[amount(table[size]["next_saving"])] * priced,
        ]
        for size in sizes
    ]
    header = ["capacity", "alerts", "hits", "precision", "recall", *["cost", "next saves"] * priced]
    if not priced:
        lines = [f"To see where more capacity stops paying, add {how_to_give_costs()}."]
    else:
        saving = table[now]["next_saving"]
        effect = f"save {amount(saving)}" if saving >= 0 else f"add {amount(-saving)} to the cost"
        lines = [f"One more case each {rule.per} would {effect}, over all these {rule.per}s."]
        if cheapest is None:
            lines.append(
                f"More capacity still pays at {rough(queue.capacities.reach)}, the most looked at."
            )
        else:
            cost = amount(table[cheapest]["cost"])
            lines.append(f"Capacity stops paying past {cheapest:,}, where the cost is {cost}.")
    if not isinstance(rule.capacity, int):
        lines.append("Capacity here is the busiest weekday's; other working days move with it.")
    return Section("What is more capacity worth?", [*lines, Table(header, rows)])
