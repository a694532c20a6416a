"""An answer's JSON as one flat dictionary of numbers, for experiment trackers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

#: The lists whose items are worth tracking, with the keys that name an item.
_NAMED_BY = {"at": ("threshold",), "top_k": ("k",), "differences": ("a", "b")}
#: MLflow takes names of up to 250 characters.
_LONGEST = 240


def flattened(document: Mapping[str, Any]) -> dict[str, float]:
    """Return each number under the path of its keys. An estimate's value takes its own name.

    >>> flattened({"cost": {"value": 5, "low": 4, "high": None}, "at": [{"threshold": 1, "tp": 2}]})
    {'cost': 5.0, 'cost_low': 4.0, 'at_1_threshold': 1.0, 'at_1_tp': 2.0}
    """
    flat: dict[str, float] = {}
    for path, number in _numbers((), document):
        name = re.sub(r"[^\w.-]", "_", "_".join(path))
        name = name if len(name) <= _LONGEST else name[: _LONGEST // 2] + name[-_LONGEST // 2 :]
        flat[f"{name}_{len(flat)}" if name in flat else name] = number
    return flat


def _numbers(path: tuple[str, ...], value: Any) -> Iterator[tuple[tuple[str, ...], float]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _numbers(path if key == "value" and "low" in value else (*path, key), item)
    elif isinstance(value, list) and path[-1] in _NAMED_BY:
        for item in value:
            yield from _numbers((*path, *(str(item[key]) for key in _NAMED_BY[path[-1]])), item)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield path, float(value)
