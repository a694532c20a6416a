"""Thresholds that flag the same rows whether float32 scores come as such or as their decimals.

The float32 that prints as 0.3 is 0.30000001, so a threshold there would miss a CSV's 0.3. Each is
moved to its shortest decimal where that flags more, and no other float32 lies in between.
"""

import operator
from typing import Any

import numpy as np

from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.rules.kinds import AnyRule


def reaching_decimals(rule: AnyRule, rows: Source) -> AnyRule:
    """Return the rule to store, given the rows that it was fitted to."""
    moved = at_decimals(rule)
    return moved if moved == rule or rows.fold(_are_float32, operator.and_) else rule


def at_decimals(rule: AnyRule) -> AnyRule:
    """Return the rule with each threshold moved that is a float32."""
    if rule.ranking.kind != "score":
        return rule
    further = max if rule.ranking.lower_is_positive else min

    def move(threshold: float | None) -> float | None:
        if threshold is None or float(narrow := _narrowed(threshold)) != threshold:
            return threshold
        return further(threshold, float(str(narrow)))

    return rule.with_thresholds(move)


def _narrowed(values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.float32(values)


def _are_float32(rows: Sample) -> bool:
    return bool(np.all(_narrowed(rows.scores) == rows.scores))
