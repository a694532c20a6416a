"""A record as one short line, for a notebook or a prompt."""

import dataclasses
from collections.abc import Mapping
from typing import Any

#: The most characters of fields. Any further field is left out, and "..." says so.
_LONGEST = 160
#: A list or a mapping of more items than this is only counted.
_MOST_ITEMS = 4


def short_repr(name: str, fields: Mapping[str, Any]) -> str:
    """Write the fields that are set, as far as they fit.

    >>> short_repr("Point", {"threshold": 1 / 7, "recall": 1 / 7, "cost": None, "at": [1] * 9})
    'Point(threshold=0.14285714285714285, recall=0.142857, at=<9 items>)'
    """
    parts: list[str] = []
    for key, value in fields.items():
        if value is None or (isinstance(value, tuple | list | Mapping) and not value):
            continue
        # A threshold that is copied from here must flag the same rows.
        part = f"{key}={value!r}" if key == "threshold" else f"{key}={_brief(value)}"
        if parts and len(", ".join([*parts, part])) > _LONGEST:
            parts.append("...")
            break
        parts.append(part)
    return f"{name}({', '.join(parts)})"


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(f"{value:.6g}") if abs(value) < 1e4 else round(float(value), 2))
    if isinstance(value, tuple | list | Mapping) and len(value) > _MOST_ITEMS:
        return f"<{len(value)} items>"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_brief, value))})"
    if dataclasses.is_dataclass(value) and len(dataclasses.fields(value)) > _MOST_ITEMS:
        return f"{type(value).__name__}(...)"
    return repr(value)
