"""The step that every public function starts with."""

from cutline.core.tallied import TalliedSource
from cutline.fitting.folds import divisible
from cutline.metrics.scored import ScoredData
from cutline.sources.inputs import LoadedRows


def tally(loaded: LoadedRows, *, coarse: bool = False) -> ScoredData:
    """Validate and tally the rows."""
    source = loaded.source.map(divisible) if "count" in loaded.origin.columns else loaded.source
    tallied = TalliedSource(source, coarse=coarse)
    return ScoredData(tallied, loaded.origin, loaded.origin.direction, loaded.notes)
