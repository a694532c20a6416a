"""Applying a policy to one row of plain values, with no table made of it.

This reads only what is plainly sound. Anything else is left to the reader of tables, which
converts it or says what is wrong.
"""

import sys
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from cutline.core.costs import TWO_CLASSES
from cutline.core.expressions import LARGEST
from cutline.policy.record import PolicyRecord
from cutline.rules.row import Row
from cutline.rules.segments import ROLE
from cutline.sources.validation import CLASS_ROUNDING, OTHER_SCORE

_FLOATS, _WHOLE = (float, np.float64, np.float32), (int, np.int64, np.int32)
#: Past this, a float64 no longer tells whole numbers apart.
_LARGEST_WHOLE = 2**53


class RowReader:
    """Finds the values that a policy's rule needs. What was never named goes by its usual name."""

    def __init__(self, policy: PolicyRecord) -> None:
        needs, columns = policy.rule.needs, policy.columns
        self._classes = () if needs.classes == TWO_CLASSES else needs.classes
        self._scores = [columns.get(OTHER_SCORE + name, name) for name in self._classes]
        self._scores = self._scores or [columns.get("score", "score")]
        self._segment = columns.get(ROLE, "segment") if ROLE in needs.roles else None
        self._amounts = needs.costs.roles if needs.costs else {}
        self._has_names = all(name in columns.values() for name in self._scores)
        self._has_segment = self._segment is None or ROLE in columns
        most = max((abs(t.times) for *_, cost in needs.costs or () for t in cost.terms), default=1)
        self._largest_amount = LARGEST / (most or 1)

    def read(self, row: Any) -> Row | None:
        """Read a score, or a row's values by name."""
        if not isinstance(row, Mapping):
            return self._row([row], [None] * len(self._amounts), None)
        scores = [row.get(name) for name in self._scores]
        return self._row(
            scores, [row.get(n) for n in self._amounts.values()], row.get(self._segment)
        )

    def read_listed(self, scores: Any, data: Mapping[Any, Any], segment: Any) -> Row | None:
        """Read the arguments of `apply`, if each is a list or an array of one value."""
        if scores is None and self._has_names:
            given = [_only(data.get(name)) for name in self._scores]
        elif self._classes:
            each = _only(scores)
            given = list(each) if type(each) in (list, tuple, np.ndarray) else []
        else:
            given = [_only(data.get(scores) if isinstance(scores, str) else scores)]
        if segment is None and self._has_segment:
            segment = self._segment
        elif self._segment is None:
            return None
        segment = _only(data.get(segment) if isinstance(segment, str) else segment)
        return self._row(given, [_only(data.get(n)) for n in self._amounts.values()], segment)

    def listed(self, row: Any) -> tuple[Any, dict[str, list[Any]] | None, str | None]:
        """Return a row as the `scores`, `data` and `segment` of `apply`."""
        if not isinstance(row, Mapping):
            return [row], None, None
        by_class = dict(zip(self._classes, self._scores, strict=False))
        return by_class or self._scores[0], {k: [v] for k, v in row.items()}, self._segment

    def _row(self, given: list[Any], values: list[Any], segment: Any) -> Row | None:
        scores = _numbers(given, sys.float_info.max)
        amounts = _numbers(values, self._largest_amount)
        if scores is None or amounts is None or len(scores) != len(self._scores):
            return None
        if self._classes and (
            min(scores) < 0 or abs(sum(scores) - 1) > CLASS_ROUNDING * len(scores)
        ):
            return None
        if self._segment is not None:
            if type(segment) not in (str, int, np.str_) or not str(segment).isprintable():
                return None
            segment = unicodedata.normalize("NFC", " ".join(str(segment).split()))
        return Row(scores, dict(zip(self._amounts, amounts, strict=True)), segment)


def _only(values: Any) -> Any:
    """Return the item of a list or an array that has just one."""
    is_listed = type(values) in (list, tuple) or (type(values) is np.ndarray and values.ndim)
    return values[0] if is_listed and len(values) == 1 else None


def _numbers(values: list[Any], largest: float) -> list[float] | None:
    numbers = []
    for value in values:
        kind = type(value)
        if kind not in _FLOATS and not (kind in _WHOLE and abs(int(value)) <= _LARGEST_WHOLE):
            return None
        numbers.append(number := float(value))
        if not abs(number) <= largest:
            return None
    return numbers
