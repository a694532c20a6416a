"""The step that every public function starts with."""

from collections.abc import Mapping
from typing import Any

from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.ledger import Ledger
from cutline.decisions.evidence import Evidence
from cutline.sources.groups import Calendar
from cutline.sources.inputs import Inputs, load


def gather(
    roles: Mapping[str, Any],
    costs: Costs | None,
    inputs: Inputs,
    *,
    calendar: Calendar | None = None,
    coarse: bool = False,
) -> Evidence:
    """Read, validate and tally the rows."""
    loaded = load(roles, costs, inputs, calendar)
    return Evidence(Ledger(loaded.source, coarse=coarse), loaded.origin, loaded.notes)


def optional_share(name: str, value: float | None) -> float | None:
    """Return a checked floor or ceiling from 0 to 1, if one was given."""
    return None if value is None else checks.share(name, value)
