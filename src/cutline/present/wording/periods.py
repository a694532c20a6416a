"""What the answers that go period by period say of their periods."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.assessment.monitoring.periods import YOUNG
from cutline.core.messages.numbers import UNDEFINED
from cutline.core.messages.wording import listing
from cutline.present.document import Section, Table
from cutline.present.wording.labels import is_young

_MOST_NAMED = 3


def period_name(start: datetime.date, per: str) -> str:
    """Write the start of a period."""
    if per == "quarter":
        return f"{start.year} Q{(start.month + 2) // 3}"
    styles = {"hour": "%Y-%m-%d %H:00", "month": "%Y-%m", "year": "%Y"}
    return start.strftime(styles.get(per, "%Y-%m-%d"))


def period_marks(row: Mapping[str, Any]) -> str:
    """Mark a period that is partial, or that has too few of its labels to be judged alone."""
    return ("*" if row["partial"] else "") + ("?" if is_young(row) else "")


def period_keys(rows: Sequence[Sequence[str]], per: str) -> list[str]:
    """Explain the marks at the ends of a table's rows."""
    keys = {
        "*": f"*: the rows cover only part of this {per}.",
        "?": f"?: under {YOUNG:.0%} of this {per}'s labels are in, too few to judge it alone.",
    }
    return [meaning for mark, meaning in keys.items() if any(mark in row[-1] for row in rows)]


def worst(
    starts: Sequence[datetime.date], values: Any, per: str, by: str, write: Callable[[float], str]
) -> list[str]:
    """Name the periods with the most cost or misses, if there are enough for any to stand out."""
    values = np.asarray(values, dtype=float)
    top = [at for at in np.argsort(-values, kind="stable")[:_MOST_NAMED] if values[at] > 0]
    if len(values) <= _MOST_NAMED or not top:
        return []
    named = listing(f"{period_name(starts[at], per)} ({write(values[at])})" for at in top)
    subject = f"{per}s were" if len(top) > 1 else f"{per} was"
    return [f"By {'cost' if by == 'cost' else 'cases missed'}, the worst {subject} {named}."]


def periods_section(title: str, table: Table, remarks: Sequence[str]) -> Section:
    """Return a table of periods, with the reason for any figure that is undefined."""
    if any(UNDEFINED in row for row in table.rows):
        remarks = [*remarks, "Precision is undefined with no alerts, and recall with no positives."]
    return Section(title, [replace(table, names=()), *remarks])
