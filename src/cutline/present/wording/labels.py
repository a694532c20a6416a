"""What an answer says of labels that come late, or never."""

import math
from collections.abc import Mapping
from typing import Any

from cutline.assessment.monitoring.periods import YOUNG
from cutline.core.messages.numbers import percent, rough
from cutline.core.messages.wording import counted, listing, quote
from cutline.metrics.completeness import Completeness
from cutline.present.document import Section


def is_young(period: Mapping[str, Any]) -> bool:
    """Whether a row of a table of periods has too few of its labels to be judged alone."""
    return bool(period["complete"] < YOUNG)


def left_out(periods: int, per: str) -> str:
    """Return the end of a caption, which says so if young periods are not drawn."""
    return f" Left out: {counted(periods, per)} with too few labels in." if periods else ""


def labels_section(labels: Completeness | None) -> Section:
    """Say how complete the labels are, and what was done about the rest."""
    return Section("How complete are the labels?", sentences(labels), leads=True)


def sentences(labels: Completeness | None) -> list[str]:
    """Say how complete the labels are, in sentences."""
    if labels is None:
        return []
    lines = []
    if labels.median_delay_days:
        share = f"about {percent(labels.complete)}" if labels.complete < 0.99 else "nearly all"
        lines.append(
            f"By {labels.as_of:%Y-%m-%d}, {share} of the positives had been reported. "
            f"{_delays(labels)}"
        )
        if labels.delays and (paces := labels.delays.paces):
            when = "later" if paces[0].is_rising else "sooner"
            lines.append(f"Dear misses are reported {when} than cheap ones, which is allowed for.")
    elif labels.as_of and not math.isnan(labels.complete):
        lines.append(f"The rows that were old enough on {labels.as_of:%Y-%m-%d} count as complete.")
    if labels.set_aside:
        lines.append(f"{counted(labels.set_aside, 'row was', 'rows were')} set aside as too young.")
    if labels.blocked and labels.estimable:
        lines.append(
            f"{counted(labels.let_through, 'sampled row stands', 'sampled rows stand')} for "
            f"{rough(labels.blocked)} that have no outcome."
        )
    return [*lines, *estimate_remark(labels)]


def _delays(labels: Completeness) -> str:
    medians = {name: _within(days) for name, days in labels.median_delay_days.items()}
    if "all" in medians:
        return f"Half are reported {medians['all']}."
    kinds = {
        "checked": "the riskiest rows",
        "let through": "those let through",
        "others": "the others",
    }
    parts = [f"{delay} for {kinds.get(name) or quote(name)}" for name, delay in medians.items()]
    return f"Half are reported {listing(reversed(parts))}."


def _within(days: float) -> str:
    if days < 1 / 24:
        return "at once"
    return f"within {counted(max(round(days), 1), 'day')}"


def estimate_remark(labels: Completeness | None) -> list[str]:
    """Say so if the figures are estimates, because some labels are not in."""
    if labels is None or labels.missing_evidence:
        return []
    if not labels.estimated_positives >= labels.known_positives + 0.5:
        return []
    return [
        f"Figures are estimated as if every label were in: {rough(labels.known_positives)} "
        f"known positives stand for {rough(labels.estimated_positives)}."
    ]
