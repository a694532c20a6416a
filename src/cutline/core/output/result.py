"""Immutable records, and their JSON: nested, or flat for experiment trackers."""

import dataclasses
import datetime
import math
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np

from cutline.core.output.short_repr import short_repr

#: Marks a field that is there for cutline's other packages, and is left out of JSON.
INTERNAL = {"internal": True}
#: The lists whose items are worth tracking, with the keys that name an item.
_NAMED_BY = {"at": ("threshold",), "top_k": ("k",), "differences": ("a", "b")}
#: MLflow takes names of up to 250 characters.
_LONGEST = 240


class _ByKind:
    """Tells Pydantic, without importing it, that a union's members differ in their `kind`."""

    def __get_pydantic_core_schema__(self, union: Any, handler: Any) -> Any:
        from pydantic import Field

        return handler.generate_schema(Annotated[union, Field(discriminator="kind")])


BY_KIND = _ByKind()


def plain(value: Any) -> Any:
    """Turn a value into strict JSON's types, with `None` for an undefined or infinite number."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "to_dicts"):  # A Polars frame.
        return plain(value.to_dicts())
    if isinstance(value, datetime.date):
        return value.isoformat()
    return plain(public_fields(value)) if dataclasses.is_dataclass(value) else value


def public_fields(record: Any) -> dict[str, Any]:
    """Return the fields of a dataclass that belong in its JSON."""
    return {
        field.name: getattr(record, field.name)
        for field in dataclasses.fields(record)
        if field.metadata != INTERNAL and not field.name.startswith("_")
    }


def tidy(count: Any) -> float:
    """Return a count as an `int` if it is whole. Weights and ties can make it fractional."""
    number = float(count)
    whole = math.isfinite(number) and math.isclose(number, round(number), rel_tol=1e-11)
    return round(number) if whole else number


class Result:
    """An immutable record, which prints as one short line."""

    #: The properties that its JSON holds beside its fields. A subclass adds to those of its bases.
    _in_json: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # `dataclass` writes a `repr` of every field, unless the class itself already has one.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return short_repr(type(self).__name__, public_fields(self))

    def to_dict(self) -> dict[str, Any]:
        """Return the result in strict JSON's types, as `--json` prints it."""
        more = [name for kind in type(self).__mro__ for name in vars(kind).get("_in_json", ())]
        figures = public_fields(self) | {name: getattr(self, name) for name in more}
        return {name: plain(value) for name, value in figures.items()}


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
