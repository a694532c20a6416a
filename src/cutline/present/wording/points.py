"""Wording that the answers share: operating points, their rows, and segments."""

import math
from collections.abc import Iterable, Mapping, Sequence

from cutline.core.errors import counted, listing, option, quote
from cutline.decisions.evidence import Evidence
from cutline.metrics.points import Estimate, OperatingPoint, TopK, Total
from cutline.metrics.segments import FEW_POSITIVES, Segment
from cutline.present.document import Section, Table
from cutline.present.numbers import amount, percent, ranged, rough, share, typed

#: The text of each threshold in an answer, rounded down as far as flags the same rows.
Thresholds = Mapping[float, str]

NAMES = {
    "roc_auc": "ROC-AUC",
    "average_precision": "average precision",
    "pr_auc": "PR-AUC (trapezoid)",
    "fpr": "false positive rate",
    "min_precision": "precision floor",
    "min_recall": "recall floor",
    "max_fpr": "ceiling on the false positive rate",
    "max_alerts": "ceiling on alerts",
}
_OUTCOMES = {"fn": "a miss", "fp": "a false alarm", "tp": "a hit", "tn": "a correct pass"}


def thresholds_of(evidence: Evidence, thresholds: Iterable[float]) -> Thresholds:
    """Return the text of each threshold."""
    short = evidence.shortened(t for t in thresholds if math.isfinite(t))
    return {math.inf: "none", -math.inf: "-inf"} | {t: typed(v) for t, v in short.items()}


def rule(threshold: float, text: Thresholds, scores: str = "scores") -> str:
    """Say what to flag."""
    return (
        "Flag nothing" if threshold == math.inf else f"Flag {scores} of {text[threshold]} or more"
    )


def catch(point: OperatingPoint) -> str:
    """Say what the alerts catch."""
    verb = "catches" if point.alerts == 1 else "catch"
    cases = counted(point.tp + point.fn, "case")
    return f"{counted(point.alerts, 'alert')} {verb} {amount(point.tp)} of {cases}"


def data_sentence(evidence: Evidence) -> str:
    """Say what the rows and the costs are."""
    rows, positives, observations = evidence.rows, evidence.positives, sum(evidence.observed)
    weighted = "" if rows == observations else f" ({observations:,} before weighting)"
    return (
        f"{counted(rows, 'row')}{weighted}, {amount(positives)} positive "
        f"({percent(positives / rows)}). {costs_sentence(evidence)}"
    ).strip()


def costs_sentence(evidence: Evidence) -> str:
    """Say what each outcome costs, or nothing if there are no costs."""
    parts = []
    for cell, outcome in _OUTCOMES.items():
        price = evidence.prices.get(cell, 0)  # type: ignore[call-overload]
        column = evidence.origin.columns.get(cell)
        if price is None:
            factor = evidence.origin.multipliers.get(cell)
            times = "" if factor is None else f"{typed(factor)} times "
            parts.append(f"{outcome} costs {times}its {quote(column) if column else 'own amount'}")
        elif price or (evidence.prices and cell in ("fn", "fp")):
            parts.append(f"{outcome} {'gains' if price < 0 else 'costs'} {amount(abs(price))}")
    return f"{sentence(listing(parts))}." if parts else ""


def sentence(text: str) -> str:
    """Start text with a capital, leaving the rest as it is."""
    return text[:1].upper() + text[1:]


def matrix(point: OperatingPoint) -> Table:
    """Return the confusion matrix."""
    return Table(
        ["", "flagged", "not flagged"],
        [
            ["positive", f"TP {amount(point.tp)}", f"FN {amount(point.fn)}"],
            ["negative", f"FP {amount(point.fp)}", f"TN {amount(point.tn)}"],
        ],
    )


def measures(point: OperatingPoint) -> list[str | Table]:
    """Return every ratio of a point and its cost, with the reason for any that is undefined."""
    figures = {
        "precision": share(point.precision),
        "recall": share(point.recall),
        "FPR": share(point.fpr),
        "F1": share(point.f1),
        "MCC": share(point.mcc),
        "lift": share(point.lift, 2),
    } | ({} if point.cost is None else {"cost": amount(point.cost)})
    return [Table(["", *figures], [["", *figures.values()]]), *why_undefined([point])]


def why_undefined(points: Iterable[OperatingPoint]) -> list[str]:
    """Say why any ratio of these points has no value."""
    reasons = {
        "Precision, lift and MCC are undefined where nothing is flagged.": lambda p: p.alerts,
        "Recall, lift and MCC are undefined with no positives.": lambda p: p.tp + p.fn,
        "FPR and MCC are undefined with no negatives.": lambda p: p.fp + p.tn,
        "MCC is undefined where everything is flagged.": lambda p: p.fn + p.tn,
    }
    points = list(points)
    return [reason for reason, size in reasons.items() if not all(map(size, points))]


def points_table(named: Sequence[tuple[str, OperatingPoint]], text: Thresholds) -> Table:
    """Return several points side by side."""
    priced = named[0][1].cost is not None
    return Table(
        ["", "threshold", *["cost"] * priced, "FP", "FN", "precision", "recall"],
        [
            [
                name,
                text[point.threshold],
                *[amount(point.cost)] * priced,
                amount(point.fp),
                amount(point.fn),
                share(point.precision),
                share(point.recall),
            ]
            for name, point in named
        ],
    )


def top_k_remarks(top: TopK) -> list[str]:
    """Say where k was capped, or where a tie makes the figures a mean."""
    remarks = []
    if top.capped:
        remarks.append(
            f"There are only {counted(top.alerts, 'row')}, so the top {amount(top.k)} is capped "
            "at all of them."
        )
    if top.tp_best != top.tp_worst:
        remarks.append(
            f"Scores tie across rank {amount(top.k)}, so the figures are the mean over the tie's "
            f"orders: {amount(top.tp_worst)} hits at worst, {amount(top.tp_best)} at best."
        )
    return remarks


def segments_section(segments: Sequence[Segment], rule_text: str) -> Section:
    """Return the table of how one rule does in each segment."""
    if not segments:
        return Section(None, [])
    priced = segments[0].cost is not None

    def marks(segment: Segment) -> str:
        missed = {"min_precision": "P", "min_recall": "R"}
        return "".join(missed[floor] for floor in segment.missed_floors) + "?" * segment.too_small

    rows = [
        [
            segment.segment or "(blank)",
            rough(segment.positives),
            rough(segment.alerts),
            share(segment.precision),
            share(segment.recall),
            *[rough(segment.cost or 0)] * priced,
            marks(segment),
        ]
        for segment in segments
    ]
    legend = {
        "P": "P: under the precision floor.",
        "R": "R: under the recall floor.",
        "?": f"?: too small to judge, with fewer than {FEW_POSITIVES} positives.",
    }
    used = "".join(row[-1] for row in rows)
    header = ["", "positives", "alerts", "precision", "recall", *["cost"] * priced, ""]
    keys = [meaning for mark, meaning in legend.items() if mark in used]
    if any(math.isnan(s.precision) or math.isnan(s.recall) for s in segments):
        keys.append("Precision is undefined with no alerts, and recall with no positives.")
    return Section(f"By segment, {rule_text}", [Table(header, rows), *keys])


def ranking_hint(saving: float | None, command: str = "") -> list[str]:
    """Say what ranking by expected loss would save."""
    if saving is None:
        return []
    if saving <= 0:
        return ["Costs vary by row, but ranking by expected loss would save nothing here."]
    return [
        f"Costs vary by row, and ranking by expected loss would save {rough(saving)}: "
        f"{f'use {command} with' if command else 'add'} {option('rank_by', 'expected-loss')}."
    ]


def point_sections(point: OperatingPoint) -> list[Section]:
    """Describe one operating point on its own, with all of its threshold's digits."""
    if isinstance(point, TopK):
        opening = [f"In the top {amount(point.k)}, {catch(point)}.", *top_k_remarks(point)]
    elif isinstance(point, Total) or point.threshold == math.inf:
        opening = [f"{catch(point)}."]
    else:  # A point does not know whether its threshold is on scores or on expected savings.
        opening = [f"At a threshold of {typed(point.threshold)}, {catch(point)}."]
    return [Section(None, [*opening, matrix(point), *measures(point)])]


def estimate_sections(estimate: Estimate) -> list[Section]:
    """Describe one estimate on its own."""
    write = rough if abs(estimate.value) >= 100 else share
    return [Section(None, [f"{write(estimate.value)} ({ranged(estimate, write)})"])]
