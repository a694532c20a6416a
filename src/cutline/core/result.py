"""What every result can do: print itself, become JSON, and draw itself."""

import dataclasses
import datetime
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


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
    if isinstance(value, datetime.date):
        return value.isoformat()
    return plain(public_fields(value)) if dataclasses.is_dataclass(value) else value


def public_fields(record: Any) -> dict[str, Any]:
    """Return a dataclass's fields, without those whose names start with an underscore."""
    names = (field.name for field in dataclasses.fields(record))
    return {name: getattr(record, name) for name in names if not name.startswith("_")}


def tidy(count: Any) -> float:
    """Return a count as an `int` if it is whole. Weights and ties can make it fractional."""
    number = float(count)
    return round(number) if math.isclose(number, round(number), rel_tol=1e-13) else number


class Result:
    """An immutable record."""

    def to_dict(self) -> dict[str, Any]:
        """Return the result in strict JSON's types, as `--json` prints it."""
        return {name: plain(value) for name, value in public_fields(self).items()}


class Answer(Result):
    """A command's whole result. Presenters are imported on use, and only from here."""

    def __repr__(self) -> str:
        from cutline.present.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from cutline.present.report import inline

        return inline(self)

    def figures(self) -> dict[str, "Figure"]:
        """Return the result's Plotly figures, by name."""
        from cutline.present.figures import figures

        return figures(self)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the result as one HTML page that needs no network, and return its path."""
        from cutline.present.report import write

        write(self, path)
        return Path(path)
