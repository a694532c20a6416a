"""The steps that the public functions start with."""

from collections.abc import Mapping
from typing import Any

from cutline.core import checks
from cutline.core.origin import Origin
from cutline.core.tallied import TalliedSource
from cutline.fitting.limits import LIMITS
from cutline.metrics.scored import ScoredData
from cutline.rules.rankings import RANKINGS, AnyRanking
from cutline.sources.inputs import LoadedRows


def tally(loaded: LoadedRows, *, coarse: bool = False) -> ScoredData:
    """Validate and tally the rows."""
    tallied = TalliedSource(loaded.source, coarse=coarse)
    return ScoredData(tallied, loaded.origin, loaded.origin.direction, loaded.notes)


def checked_limits(given: Mapping[str, Any]) -> dict[str, float]:
    """Return the limits among a function's arguments that were set."""
    return {
        name: limit.checked(given[name])
        for name, limit in LIMITS.items()
        if given.get(name) is not None
    }


def ranking_named(rank_by: str, origin: Origin) -> AnyRanking:
    """Return the ranking that a user asked for."""
    checks.choice("rank_by", rank_by, tuple(RANKINGS))
    return RANKINGS[rank_by].for_rows(origin)
