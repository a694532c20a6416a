"""Applying a policy to one row of plain values, with no table made of it.

This reads only what is plainly sound. Anything else is left to the reader of tables, which
converts it or says what is wrong.
"""

import sys
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from cutline.core.money.costs import TWO_CLASSES
from cutline.core.money.expressions import LARGEST
from cutline.core.rows.origin import OTHER_SCORE
from cutline.policy.record import PolicyRecord
from cutline.rules.row import Row
from cutline.rules.rule import OVERRIDE
from cutline.sources.keys import spelling
from cutline.sources.validation import CLASS_ROUNDING

_FLOATS, _WHOLE = (float, np.float64, np.float32), (int, np.int64, np.int32)
#: Past this, a float64 no longer tells whole numbers apart.
_LARGEST_WHOLE = 2**53


class RowReader:
    """Finds the values that a policy's rule needs. What was never named goes by its usual name."""

    def __init__(self, policy: PolicyRecord) -> None:
        needs, columns = policy.running.needs, policy.columns
        self._classes = () if needs.classes == TWO_CLASSES else needs.classes
        self._scores = [columns.get(OTHER_SCORE + name, name) for name in self._classes]
        self._scores = self._scores or [columns.get("score", "score")]
        #: The name of each column of text that it reads, by its argument.
        self.texts = {
            r.removeprefix("per_"): columns.get(r, r.removeprefix("per_")) for r in needs.roles
        }
        self._amounts, self._actions = needs.amounts, needs.actions
        self._has_names = all(name in columns.values() for name in self._scores)
        self._has_texts = all(role in columns for role in needs.roles)
        most = max((abs(t.times) for *_, cost in needs.costs or () for t in cost.terms), default=1)
        self._largest_amount = LARGEST / (most or 1)

    def read(self, row: Any) -> Row | None:
        """Read a score, or a row's values by name."""
        if not isinstance(row, Mapping):
            return self._row([row], [None] * len(self._amounts), dict.fromkeys(self.texts))
        texts = {role: row.get(name) for role, name in self.texts.items()}
        scores = [row.get(name) for name in self._scores]
        return self._row(scores, [row.get(n) for n in self._amounts.values()], texts)

    def read_listed(self, scores: Any, data: Mapping[Any, Any], segment: Any) -> Row | None:
        """Read the arguments of `apply`, if each is a list or an array of one value."""
        if scores is None and self._has_names:
            given = [_only(data.get(name)) for name in self._scores]
        elif self._classes:
            each = _only(scores)
            given = list(each) if type(each) in (list, tuple, np.ndarray) else []
        else:
            given = [_only(data.get(scores) if isinstance(scores, str) else scores)]
        if OVERRIDE in self.texts or (segment is not None and "segment" not in self.texts):
            return None
        columns = self.texts if self._has_texts else dict.fromkeys(self.texts)
        texts = {
            role: _only(data.get(each) if isinstance(each, str) else each)
            for role, each in (
                columns if segment is None else {**columns, "segment": segment}
            ).items()
        }
        return self._row(given, [_only(data.get(n)) for n in self._amounts.values()], texts)

    def listed(self, row: Any) -> dict[str, Any]:
        """Return a row as the arguments of `apply`. Without an override's cell, none is forced."""
        if not isinstance(row, Mapping):
            return {"scores": [row]}
        by_class = dict(zip(self._classes, self._scores, strict=False))
        data = {self.texts[OVERRIDE]: [None]} if OVERRIDE in self.texts else {}
        data |= {name: [value] for name, value in row.items()}
        return {"scores": by_class or self._scores[0], "data": data, **self.texts}

    def _row(self, given: list[Any], values: list[Any], texts: dict[str, Any]) -> Row | None:
        scores = _numbers(given, sys.float_info.max)
        amounts = _numbers(values, self._largest_amount)
        if scores is None or amounts is None or len(scores) != len(self._scores):
            return None
        if self._classes and (
            min(scores) < 0 or abs(sum(scores) - 1) > CLASS_ROUNDING * len(scores)
        ):
            return None
        forced = texts.pop(OVERRIDE, None)
        key = spelling(texts.pop("key")) if "key" in texts else None
        if "key" in self.texts and not key:
            return None
        for role, text in texts.items():
            if type(text) not in (str, int, np.str_) or not str(text).isprintable():
                return None
            texts[role] = unicodedata.normalize("NFC", " ".join(str(text).split()))
        is_plain = forced is None or (type(forced) is str and forced in ("", *self._actions))
        if not is_plain:
            return None
        by_role = dict(zip(self._amounts, amounts, strict=True))
        return Row(scores, by_role, **texts, key=key or "", forced=forced)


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
