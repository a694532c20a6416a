"""The sentences and tables of each kind of result."""

from importlib import import_module
from typing import Any

from cutline.metrics.points import Estimate, OperatingPoint
from cutline.present.document import Section
from cutline.present.wording import points


def sections(result: Any) -> list[Section]:
    """Return what a result says. Each kind of answer has a module here, named as its class."""
    if isinstance(result, OperatingPoint):
        return points.point_sections(result)
    if isinstance(result, Estimate):
        return points.estimate_sections(result)
    found: list[Section] = import_module(f"{__name__}.{type(result).__name__.lower()}").sections(
        result
    )
    return found
